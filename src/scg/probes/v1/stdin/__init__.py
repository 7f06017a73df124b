"""Input text for whole programs, learned from examples and from the statement. Nothing runs here.

`search` finds the layouts that explain the examples. `grammar` learns what holds of each field of a
layout (`numbers`, `words`, `tables`, with bounds from `statement`), and `writer` makes new texts.

Suites and new gates use this as it is. To improve it, first copy it to `scg.inputs`.
"""
