"""The workflows. Each returns records and prints nothing."""
