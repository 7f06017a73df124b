"""Folders and git revisions as snapshots, and what a change between two of them can reach.

Nothing here runs the user's code.
"""
