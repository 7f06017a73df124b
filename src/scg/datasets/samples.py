"""Reading a model's answers, whatever wrote them, as candidates for known problems."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from scg.datasets.problems import ProblemSet
from scg.datasets.sample_files import TEXT_KEYS, is_batch, sample_rows, task_of, with_tasks
from scg.datasets.task_ids import task_key
from scg.errors import InputError
from scg.files.reading import FilePath, Row, read_records
from scg.records import Candidate, ModelSetup, Task
from scg.replies import tokens
from scg.replies.batch import batch_model, batch_samples
from scg.replies.completions import flaw_of
from scg.replies.extraction import EXTRACTION_VERSION, LONGEST_ANSWER, candidate_from_reply
from scg.source.fences import fences
from scg.source.languages.names import LANGUAGES, title
from scg.source.names import bound, used
from scg.source.syntax import parse
from scg.store.shelf import Shelf, ShelfMap

_SKIPPED = (Task(prompt=""), None)


class SampleSet(msgspec.Struct, frozen=True):
    candidates: Sequence[Candidate]  # in the file's order; those of skipped problems too
    failed: dict[str, str] = {}  # task -> why its request failed; only tasks left with no sample
    unknown: tuple[str, ...] = ()  # tasks that have samples and are not among the problems
    warnings: tuple[str, ...] = ()  # about the file itself
    models: tuple[str, ...] = ()  # those that a provider says have answered

    def left_out(self, path: FilePath) -> tuple[str, ...]:
        """Everything in the file that is not judged, in words."""
        return (
            *self.warnings,
            *(f"{path}: no problem for the samples of {task}" for task in self.unknown),
            *(f"{path}: no sample for {task}: {why}" for task, why in self.failed.items()),
        )


def read_samples(path: FilePath, problems: ProblemSet, *, as_served: bool = False) -> SampleSet:
    """Read JSON Lines samples, Batch output, EvalPlus results or bigcode generations.

    With `as_served`, code is found in a reply from the prompt alone, as a live gate must find it.
    """
    by_id = ShelfMap(
        (p.task_id, (p.task, None if as_served else p.entry_point)) for p in problems.problems
    )
    spellings = {task_key(task_id): task_id for task_id in [*by_id, *problems.skipped]}
    candidates = Shelf[Candidate]()
    answered: set[str] = set()
    failed: dict[str, str] = {}
    requests: dict[str, str | None] = {}  # id -> its task, if its last attempt failed
    unknown: dict[str, str] = {}  # task -> where it is first named
    telling: set[bool] = set()  # whether log-probabilities say anything, if there are any
    foreign: Counter[str] = Counter()
    warnings: list[str] = []
    models: set[str] = set()

    for written, row in with_tasks(sample_rows(path, problems, warnings), spellings):
        if (task_id := spellings.get(task_key(written))) is None:
            unknown.setdefault(written, row.where)
            continue
        task, entry = by_id.get(task_id, _SKIPPED)
        samples = batch_samples(row) if is_batch(row) else [row]
        if isinstance(samples, str):
            failed[task_id], requests[task_of(row)] = samples, task_id
            continue
        requests[task_of(row)] = None
        models.update([batch_model(row)] if is_batch(row) else ())
        for sample in samples:
            candidate = _sample(sample, task_id, task, entry, EXTRACTION_VERSION)
            candidates.add(candidate)
            answered.add(task_id)
            if candidate.logprobs:
                telling.add(tokens.is_informative(candidate.logprobs))
            foreign.update(_fenced_as(sample, candidate))
    if not candidates:
        raise _nothing_usable(path, next(iter(spellings.values()), ""), failed, unknown)
    in_python = all(task.language == "python" for task, _ in by_id.values())
    if in_python and not problems.language_is_stated and 2 * foreign.total() > len(candidates):
        language, count = foreign.most_common(1)[0]
        raise InputError(
            f"{path}: the code is {title(language)} in {count} of {len(candidates)} replies, and "
            f"would be judged as Python. Pass --language {language}, or --language python to "
            "count these replies as wrong."
        )
    if lost := [name for name, task in requests.items() if task in answered]:
        warnings.append(
            f"{path}: {len(lost):,} of the requests failed, such as {lost[0]}, so their problems "
            "have fewer samples. Send them again, and add their output to the file."
        )
    if telling == {False}:
        warnings.append(f"{path}: {tokens.UNINFORMATIVE}")
    failed = {task: why for task, why in failed.items() if task not in answered}
    return SampleSet(candidates, failed, tuple(unknown), tuple(warnings), (*sorted(models - {""}),))


def language_of_samples(path: FilePath) -> str | None:
    """What the first sample says. A pipe can be read only once, so it says nothing."""
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        return None
    first = next(read_records(path), None)
    return Row(*first).language() if first and isinstance(first[1], dict) else None


def candidate_from_row(
    task: Task, reply: str | Mapping[str, Any], where: str, version: int = EXTRACTION_VERSION
) -> Candidate:
    """Read a reply's text, or one row of a samples file, as `read_samples` would."""
    row = Row(where, {"response": reply} if isinstance(reply, str) else reply)
    if not any(key in row for key in TEXT_KEYS):
        raise row.error(f"no code found (keys: {row.listing()}). Put the reply under `response`.")
    return _sample(row, "", task, None, version)


def _fenced_as(row: Row, candidate: Candidate) -> list[str]:
    """The language that a reply with no Python in it names on a fence, if there is one."""
    if row.language() or candidate.flaw == "oversized":
        return []
    reply = row.require(_text_key(row), str)
    if (candidate.code and parse(candidate.code)) or any(fences(reply, "python")):
        return []
    return [name for name in LANGUAGES if any(fences(reply, name))][:1]


def _nothing_usable(
    path: FilePath, example: str, failed: dict[str, str], unknown: dict[str, str]
) -> InputError:
    for task_id, reason in failed.items():
        return InputError(
            f"{path}: no request succeeded. {task_id}: {reason}. Run the batch again."
        )
    for task_id, where in unknown.items():
        return InputError(
            f"{where}: no problem is called {task_id!r}, and no other sample matches one either. "
            f"The problems have names like {example!r}: check that the two files belong together. "
            f"In a Batch file, a `custom_id` is such a name, or one like {f'{example}#2'!r}."
        )
    return InputError(f"{path} holds no samples. Check that whatever wrote it has finished.")


def _text_key(row: Row) -> str:
    for key in TEXT_KEYS:
        if row.get(key) is not None:
            return key
    raise row.error(
        'the code is null. Write "" if the model gave no answer, or remove the line if the '
        "request failed."
    )


def _sample(row: Row, task_id: str, task: Task, entry: str | None, version: int) -> Candidate:
    if task.prompt and (language := row.language() or task.language) != task.language:
        raise row.error(
            f"this sample is in {title(language)}, and the others are taken to be in "
            f"{title(task.language)}. Keep one language to a file, and name it with --language."
        )
    score, verbal = row.get("score", float), row.get("verbal", float)
    if score is not None and not math.isfinite(score):
        raise row.error(f"`score` is {score}. Give a finite number.")
    if verbal is not None and not 0 <= verbal <= 1:
        raise row.error(f"`verbal` is {verbal}. Give a probability from 0 to 1.")
    return replace(
        _candidate(row, task, entry, version),
        task_id=task_id,
        score=score,
        verbal=verbal,
        proposed=row.get("proposed", tuple[str, ...]) or (),
        asserts=row.get("asserts", tuple[str, ...]) or (),
        setup=row.get("setup", ModelSetup),
    )


def _stands_alone(program: str, task: Task) -> bool:
    """Whether it parses, and needs none of the prompt's imports and helpers."""
    if not program.strip() or len(program) > LONGEST_ANSWER:
        return False
    if task.language != "python":
        return task.script and "```" not in program
    tree, preamble = parse(program), parse(task.preamble)
    offered = bound(preamble.body) if preamble else set()
    return tree is not None and not offered & (used([tree]) - bound(tree.body))


def _candidate(row: Row, task: Task, entry: str | None, version: int) -> Candidate:
    text = row.require(key := _text_key(row), str)
    logprobs, lengths = row.get("logprobs", list[Any]), row.get("tokens", list[int | str]) or None
    if lengths and all(isinstance(token, str) for token in lengths):
        lengths = tokens.align_tokens(text, lengths)
    elif lengths:
        lengths = row.get("tokens", list[int])
    flaw = flaw_of(str(row.get("finish_reason")))
    try:
        if key == "solution" and (flaw != "blocked" or version < 3) and _stands_alone(text, task):
            kept = tokens.of_code(text, [(0, len(text))], logprobs, lengths)
            return Candidate(task_id="", code=text, logprobs=kept, flaw=flaw)
        return candidate_from_reply(
            task,
            text,
            entry_point=entry,
            logprobs=logprobs,
            token_lengths=lengths,
            flaw=flaw,
            version=version,
        )
    except InputError as error:
        raise row.error(str(error)) from None
