"""Inputs on which to compare samples, made from the prompt alone. Each version has its own."""
