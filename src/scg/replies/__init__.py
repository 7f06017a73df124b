"""A model's reply as a `Candidate`."""
