"""Input text for whole programs, learned from examples and from the statement. Nothing runs here.

`search` finds the layouts that explain the examples. `grammar` learns what holds of each field of a
layout (`numbers`, `words`, `tables`, with bounds from `statement`), and `writer` makes new texts.

What it makes must not change. Suites build on it in `scg.fuzzing.stdin`.
"""
