"""Source code, read without running it."""
