"""Making inputs: their shapes, their rules, and mutation. Nothing here runs a program."""
