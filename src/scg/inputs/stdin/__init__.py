"""Input text for whole programs, learned from examples and from the statement. Nothing runs here.

`search` finds the layouts that explain the examples, among the `options` at each line. `grammar`
learns what holds of each field of a layout (`numbers`, `words`, `tables`, with bounds from
`statement`), and `writer` makes new texts.
"""
