"""A user's files as text, records and rows."""
