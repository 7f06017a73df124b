"""What a change did: the targets that it reaches, and a search for a case on which each differs."""
