"""Taking the program out of a model's reply. The code that is judged is the code that is served."""

import re
from collections.abc import Sequence

from scg.files.limits import Limit
from scg.records import Candidate, Flaw, Task
from scg.replies import edits, functions, markers, methods, run_on, scripts, tokens
from scg.replies import languages as foreign
from scg.source.blocks import Extracted

# A certificate is tied to this. Raise it when any reply would give other code or other tokens, and
# keep the old reading for stored gates. Version 1 read every prompt with `function_task`. Version 3
# knows more markers, cuts off what runs on after the code, and passes over fragments of a script.
EXTRACTION_VERSION = 3
REPLY = Limit(2**22, "characters", "Remove it, or cut it short.")
# Characters after any thinking: ten times a long real answer. Parsing takes 400 times the text's
# size in memory, so a longer answer counts as having no code, under every version.
LONGEST_ANSWER = 200_000
_LONGEST_WITH_THINKING = 1_000_000

_THINKING_BEFORE_3 = re.compile(
    r"\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)"
    r"|.*?^</think>",  # some chat templates put the opening tag in the prompt
    re.DOTALL | re.MULTILINE,
)
_SOLVES = re.compile(r"\b(def|lambda|return|input|stdin|main)\b")
_MOST_ANSWERS = 4


class _Oversized(Exception):
    pass


def candidate_from_reply(
    task: Task,
    reply: str,
    *,
    task_id: str = "",
    entry_point: str | None = None,
    logprobs: Sequence[float] | None = None,
    token_lengths: Sequence[int] | None = None,
    flaw: Flaw | None = None,
    version: int = EXTRACTION_VERSION,
) -> Candidate:
    """Make a candidate of a chat reply, or of a completion that continues the prompt.

    `token_lengths` gives each token's share of the reply in UTF-8 bytes. With it, only the code's
    log-probabilities are kept. Without it, or if it does not add up to the reply, all are.
    """
    REPLY.check(len(reply), "the reply")
    name, found = entry_point or task.entry_point, None
    try:
        if len(reply) > _LONGEST_WITH_THINKING:
            raise _Oversized
        if version < 3:
            thinking = _THINKING_BEFORE_3.match(reply)
            start = thinking.end() if thinking else 0
            _check_size(len(reply) - start)
            found = _program(task, reply, start, name, version)
        elif flaw != "blocked":  # what a provider let through of such a reply is not to be served
            found = _last_answer(task, reply, name, version)
    except _Oversized:
        flaw = "oversized"
    except edits.DoesNotApply:
        flaw = flaw or "unapplied"
    code, spans = found or (None, [])
    kept = tokens.of_code(reply, spans, logprobs, token_lengths)
    return Candidate(task_id=task_id, code=code, logprobs=kept, flaw=flaw)


def _last_answer(task: Task, reply: str, name: str | None, version: int) -> Extracted | None:
    """The program in the last answer that has one. A later one may only show how to call it."""
    fallback = None
    for start, end in reversed(markers.answers(reply)[-_MOST_ANSWERS:]):
        _check_size(end - start)
        text, skipped = reply[start:end], 0
        if task.before is not None:  # what a file does as it loads is a part of it
            if found := edits.extract(task.before, text):
                return found[0], [(start + first, start + last) for first, last in found[1]]
            continue
        if task.language == "python":
            text, skipped = run_on.without_prose(text)
        if (found := _program(task, text, skipped, name, version)) is None:
            continue
        if task.language == "python" and not task.script:
            found = run_on.without_driver(found, text, task.owner or name)
        code, spans = found
        found = code, [(start + first, start + last) for first, last in spans]
        if any(_SOLVES.search(text, first, last) for first, last in spans):
            return found
        fallback = fallback or found
    return fallback


def _program(task: Task, text: str, start: int, name: str | None, version: int) -> Extracted | None:
    if task.language != "python":
        return foreign.extract(task, text, start, name)
    if task.script:
        return scripts.extract(text, start, version=version)
    if task.is_class:
        return methods.extract_class(task, text, start)
    if task.owner:
        return methods.extract(task, text, start, name)
    return functions.extract(task, text, start, name)


def _check_size(characters: int) -> None:
    if characters > LONGEST_ANSWER:
        raise _Oversized
