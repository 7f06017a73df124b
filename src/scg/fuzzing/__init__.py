"""FuzzEval: explore the reference, freeze a distribution of inputs, draw tests from it.

Where work counts no steps, CPU time decides, and code near one of these limits can vary:

- 0.5 s or more an input; 0.2 s in another language: whether the input is in the pool, with a
  warning.
- 2 s for a script's reference; 0.25 s for the first 150 inputs in another language: the size of the
  pool, with a warning.
- 0.06 s on a script's first test: which references guide and check the fuzzer.
- 1.5 s on a script's given tests: how many of them its reference must pass.
- 0.2 s a large input, or more with `--slow fail`: which large inputs are kept, and `slow`.
- 0.1 s an input, while shrinking: which counterexample is shown.
- `--time-limit`, or 4 times the reference's time in whole seconds: `timeout`.
"""
