"""Running untrusted programs. This file imports nothing, because the sandbox loads it."""
