"""Values that cross a process boundary: how they are written, compared and shown.

This file imports nothing, because the sandbox loads `encoding` and must stay small.
"""
