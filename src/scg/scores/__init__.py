"""Scores: how much to trust a task's first sample. They see a `Task`, and never a `Problem`."""
