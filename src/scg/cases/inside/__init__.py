"""The part that runs in the sandbox, on the user's interpreter: the standard library only."""
