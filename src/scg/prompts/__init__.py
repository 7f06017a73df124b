"""A prompt's text as a `Task`."""
