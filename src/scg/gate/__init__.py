"""The gate: prompt -> replies -> score -> code, or "I don't know"."""
