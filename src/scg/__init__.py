"""Fuzzed tests for model-written code, and a gate with a proven bound on wrong answers."""
