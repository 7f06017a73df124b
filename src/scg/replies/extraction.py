"""Taking the program out of a model's reply. The code that is judged is the code that is served."""

import re
from collections.abc import Sequence

from scg.files.limits import Limit
from scg.records import Candidate, Task
from scg.replies import functions, methods, scripts, tokens
from scg.replies import languages as foreign
from scg.source.blocks import Extracted

# A certificate is tied to this. Raise it when any reply would give other code or other tokens.
# Version 1 read every prompt with `function_task`, and the gates made then still do.
EXTRACTION_VERSION = 2
REPLY = Limit(2**22, "characters", "Remove it, or cut it short.")

_THINKING = re.compile(
    r"\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)"
    r"|.*?^</think>",  # some chat templates put the opening tag in the prompt
    re.DOTALL | re.MULTILINE,
)


def candidate_from_reply(
    task: Task,
    reply: str,
    *,
    task_id: str = "",
    entry_point: str | None = None,
    logprobs: Sequence[float] | None = None,
    token_lengths: Sequence[int] | None = None,
) -> Candidate:
    """Make a candidate of a chat reply, or of a completion that continues the prompt.

    `token_lengths` gives each token's share of the reply in UTF-8 bytes. With it, only the code's
    log-probabilities are kept. Without it, or if it does not add up to the reply, all are.
    """
    REPLY.check(len(reply), "the reply")
    code, spans = _extract(task, reply, entry_point or task.entry_point) or (None, [])
    kept = tokens.of_code(reply, spans, logprobs, token_lengths)
    return Candidate(task_id=task_id, code=code, logprobs=kept)


def _extract(task: Task, reply: str, name: str | None) -> Extracted | None:
    thinking = _THINKING.match(reply)
    start = thinking.end() if thinking else 0
    if task.language != "python":
        return foreign.extract(task, reply, start, name)
    if task.script:
        return scripts.extract(reply, start)
    if task.owner:
        return methods.extract(task, reply, start, name)
    return functions.extract(task, reply, start, name)
