"""Cases for real Python code: sequences of calls, made from what the code says of itself.

Modules in `inside` run in the sandbox, where the code lives. The others run outside it.
"""
