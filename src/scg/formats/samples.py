"""Reading a model's answers, whatever wrote them, as candidates for known problems."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from scg.errors import InputError
from scg.formats import limits, mercury, tokens
from scg.formats.batch import Reply, batch_replies
from scg.formats.files import FilePath, Row, read_records
from scg.formats.folders import shards
from scg.formats.json_stream import TornLine
from scg.formats.languages.fences import fences
from scg.formats.languages.names import LANGUAGES, title
from scg.formats.names import bound, used
from scg.formats.problems import ProblemSet
from scg.formats.replies import REPLY, candidate_from_reply
from scg.formats.syntax import parse
from scg.formats.task_ids import task_key
from scg.records import Candidate, ModelSetup, Task

_TEXT_KEYS = ("solution", "completion", "generation", "response")
_SKIPPED = (Task(prompt=""), None)


class SampleSet(msgspec.Struct, frozen=True):
    candidates: tuple[Candidate, ...]  # in the file's order; those of skipped problems too
    failed: dict[str, str] = {}  # task -> why its request failed; only tasks left with no sample
    unknown: tuple[str, ...] = ()  # tasks that have samples and are not among the problems
    warnings: tuple[str, ...] = ()  # about the file itself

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
    by_id = {p.task_id: (p.task, None if as_served else p.entry_point) for p in problems.problems}
    spellings = {task_key(task_id): task_id for task_id in [*by_id, *problems.skipped]}
    candidates: list[Candidate] = []
    failed: dict[str, str] = {}
    unknown: dict[str, Row] = {}
    foreign: Counter[str] = Counter()
    warnings: list[str] = []
    for row in _counted(path, _rows(path, problems), warnings):
        is_batch = _is_batch(row)
        written = _task_of(row)
        task_id = spellings.get(task_key(written))
        if task_id is None:
            unknown.setdefault(written, row)
        elif not is_batch:
            candidates.append(_sample(row, task_id, *by_id.get(task_id, _SKIPPED)))
            text = next(row.require(key, str) for key in _TEXT_KEYS if row.get(key) is not None)
            foreign.update([] if row.language() else _fenced_as(text, candidates[-1]))
        elif isinstance(replies := batch_replies(row), str):
            failed[task_id] = replies
        else:
            task, entry = by_id.get(task_id, _SKIPPED)
            for reply in replies:
                candidates.append(_candidate(row, task_id, task, entry, reply))
                foreign.update(_fenced_as(reply.text, candidates[-1]))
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
    for candidate in candidates:
        failed.pop(candidate.task_id, None)
    return SampleSet(tuple(candidates), failed, tuple(unknown), tuple(warnings))


def language_of_samples(path: FilePath) -> str | None:
    """What the first sample says. A pipe can be read only once, so it says nothing."""
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        return None
    first = next(read_records(path), None)
    return Row(*first).language() if first and isinstance(first[1], dict) else None


def candidate_from_row(task: Task, reply: str | Mapping[str, Any], where: str) -> Candidate:
    """Read a reply's text, or one row of a samples file, as `read_samples` would."""
    row = Row(where, {"response": reply} if isinstance(reply, str) else reply)
    if not any(key in row for key in _TEXT_KEYS):
        raise row.error(f"no code found (keys: {row.listing()}). Put the reply under `response`.")
    return _sample(row, "", task, None)


def _fenced_as(reply: str, candidate: Candidate) -> list[str]:
    """The language that a reply with no Python in it names on a fence, if there is one."""
    if (candidate.code and parse(candidate.code)) or any(fences(reply, "python")):
        return []
    return [name for name in LANGUAGES if any(fences(reply, name))][:1]


def _is_batch(row: Row) -> bool:
    return "custom_id" in row and not row.has("task_id") and ("response" in row or "error" in row)


def _task_of(row: Row) -> str:
    return row.identifier("custom_id" if _is_batch(row) else "task_id")


def _counted(path: FilePath, rows: Iterator[Row], warnings: list[str]) -> Iterator[Row]:
    """The rows within the limits. A torn last line after whole ones becomes a warning."""
    counts: Counter[str] = Counter()
    try:
        for number, row in enumerate(rows, 1):
            counts[task := task_key(_task_of(row))] += 1
            limits.SAMPLES.check(number, path)
            limits.SAMPLES_OF_TASK.check(counts[task], path)
            limits.PROBLEMS.check(len(counts), path)
            yield row
    except TornLine as torn:
        if not counts or torn.path != shards(path)[-1]:
            raise
        warnings.append(f"{torn.where} is cut off, so that sample is left out.")


def _nothing_usable(
    path: FilePath, example: str, failed: dict[str, str], unknown: dict[str, Row]
) -> InputError:
    for task_id, reason in failed.items():
        return InputError(
            f"{path}: no request succeeded. {task_id}: {reason}. Run the batch again."
        )
    for task_id, row in unknown.items():
        return row.error(
            f"no problem is called {task_id!r}, and no other sample matches one either. The "
            f"problems have names like {example!r}: check that the two files belong together."
        )
    return InputError(f"{path} holds no samples. Check that whatever wrote it has finished.")


def _rows(path: FilePath, problems: ProblemSet) -> Iterator[Row]:
    values = read_records(path)
    first = next(values, None)
    if first is None:
        return
    if isinstance(first[1], list):
        # One more than there are problems is enough to refuse it.
        most = len(problems.problems) + len(problems.skipped)
        yield from _bigcode_rows(path, [first, *islice(values, most)], problems)
        return
    for where, value in chain([first], values):
        row = Row(where, value)
        if "eval" in row and "task_id" not in row:
            yield from _evalplus_rows(path, row)
        elif mercury.is_result_file(value):
            yield from mercury.sample_rows(path, value)
        elif _is_batch(row) or any(key in row for key in _TEXT_KEYS):
            yield row
        elif "canonical_solution" in row or "test_list" in row:
            raise row.error("this is a problem, not a sample. Give the model's answers as samples.")
        elif "custom_id" in row:
            raise row.error("this is a Batch request. Give the batch's output file.")
        else:
            raise row.error(
                f"no code found (keys: {row.listing()}). A sample needs `task_id` and one of "
                f"{', '.join(_TEXT_KEYS)}."
            )


def _evalplus_rows(path: FilePath, results: Row) -> Iterator[Row]:
    for task_id, samples in results.require("eval", dict[str, list[dict[str, Any]]]).items():
        for index, sample in enumerate(samples, 1):
            yield Row(f"{path}, sample {index} of {task_id}", {"task_id": task_id} | sample)


def _bigcode_rows(
    path: FilePath, items: list[tuple[str, Any]], problems: ProblemSet
) -> Iterator[Row]:
    """Name the tasks of a file that holds only lists of programs, in the problems' order."""
    groups = [Row(where, {"item": item}).require("item", list[str]) for where, item in items]
    names = {problem.task_id: problem.entry_point for problem in problems.problems}
    order = problems.order or (*names, *problems.skipped)

    def matches(start: int) -> int:
        pairs = zip(order[start:], groups, strict=False)
        return sum(task in names and names[task] in "".join(group[:1]) for task, group in pairs)

    # The harness may have run a slice, as it does for MBPP. The functions' names show which.
    scores = [matches(start) for start in range(len(order) - len(groups) + 1)]
    best = max(scores, default=0)
    if len(scores) != 1 and (2 * best <= len(groups) or scores.count(best) > 1):
        amount = len(groups) if scores else f"over {len(order)}"
        raise InputError(
            f"{path} has generations for {amount} unnamed tasks, which cannot be lined up "
            f"with the {len(order)} problems. Give the problems that they were made from."
        )
    for task_id, (where, _), group in zip(order[scores.index(best) :], items, groups, strict=False):
        yield from (Row(where, {"task_id": task_id, "solution": code}) for code in group)


def _sample(row: Row, task_id: str, task: Task, entry: str | None) -> Candidate:
    if task.prompt and (language := row.language() or task.language) != task.language:
        raise row.error(
            f"this sample is in {title(language)}, and the others are taken to be in "
            f"{title(task.language)}. Keep one language to a file, and name it with --language."
        )
    key = next((key for key in _TEXT_KEYS if row.get(key) is not None), None)
    if key is None:
        raise row.error(
            'the code is null. Write "" if the model gave no answer, or remove the line if the '
            "request failed."
        )
    text = row.require(key, str)
    lengths = row.get("tokens", list[int | str])
    if lengths and all(isinstance(token, str) for token in lengths):
        lengths = tokens.align_tokens(text, lengths)
    elif lengths:
        lengths = row.get("tokens", list[int])
    reply = Reply(text, row.get("logprobs", list[Any]), lengths or None)
    score, verbal = row.get("score", float), row.get("verbal", float)
    if score is not None and not math.isfinite(score):
        raise row.error(f"`score` is {score}. Give a finite number.")
    if verbal is not None and not 0 <= verbal <= 1:
        raise row.error(f"`verbal` is {verbal}. Give a probability from 0 to 1.")
    return replace(
        _candidate(row, task_id, task, entry, reply, is_program=key == "solution"),
        score=score,
        verbal=verbal,
        proposed=row.get("proposed", tuple[str, ...]) or (),
        asserts=row.get("asserts", tuple[str, ...]) or (),
        setup=row.get("setup", ModelSetup),
    )


def _stands_alone(program: str, task: Task) -> bool:
    """Whether it parses, and needs none of the prompt's imports and helpers."""
    if task.language != "python":
        return task.script and "```" not in program
    tree, preamble = parse(program), parse(task.preamble)
    offered = bound(preamble.body) if preamble else set()
    return tree is not None and not offered & (used([tree]) - bound(tree.body))


def _candidate(
    row: Row, task_id: str, task: Task, entry: str | None, reply: Reply, *, is_program: bool = False
) -> Candidate:
    try:
        REPLY.check(len(reply.text), "the reply")
        if is_program and reply.text.strip() and _stands_alone(reply.text, task):
            spans = [(0, len(reply.text))]
            logprobs = tokens.of_code(reply.text, spans, reply.logprobs, reply.token_lengths)
            return Candidate(task_id=task_id, code=reply.text, logprobs=logprobs)
        return candidate_from_reply(
            task,
            reply.text,
            task_id=task_id,
            entry_point=entry,
            logprobs=reply.logprobs,
            token_lengths=reply.token_lengths,
        )
    except InputError as error:
        raise row.error(str(error)) from None
