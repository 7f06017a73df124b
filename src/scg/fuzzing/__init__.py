"""FuzzEval: explore the reference, freeze a distribution of inputs, draw tests from it."""
