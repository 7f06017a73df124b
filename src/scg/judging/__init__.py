"""Candidate + tests -> verdict. This file imports nothing."""
