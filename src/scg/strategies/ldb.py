"""LDB (arXiv 2402.16906): the model judges a failing run block by block, and then writes again.

While an example fails, a round costs two calls. A loop is cut to its first two and last two rounds,
the whole trace to its first and last ten steps, and a run is stopped after 5,000 blocks. Generators
are not traced.
"""

from contextlib import suppress

from scg.models import BadPrompt, Reply
from scg.strategies.attempts import WRITE_AGAIN, Search
from scg.strategies.tracing import render, trace

JUDGE = "For each block, say in one short line whether it is right, and if not, why."


def debug(search: Search, first: Reply) -> Reply:
    """The earliest reply that passes the most of the prompt's examples."""
    examples, prompt = search.table.examples, search.dialogue.prompt
    best = latest = search.attempt(first, examples)
    # A trace may not fit the model's context. That ends the search, and is no fault of the server.
    with suppress(BadPrompt):
        while (latest.code is None or latest.failed) and search.calls_left >= 2:
            complaint = search.complaint(latest)
            turns = [prompt, latest.turn, f"{complaint} {WRITE_AGAIN}"]
            if latest.code is not None and latest.failed:
                program, (test, _) = search.table.program(latest.code), latest.failed
                if steps := trace(program, test.input, search.table.runner):
                    turns[-1] = f"{complaint} This is how it ran:\n\n{render(steps)}\n\n{JUDGE}"
                    turns += [search.consult(*turns) or "I cannot tell.", WRITE_AGAIN]
            attempt = search.attempt(search.write(*turns), examples)
            if attempt.code is not None:
                latest = attempt
                if best.code is None or sum(attempt.passed) > sum(best.passed):
                    best = attempt
    return best.reply
