"""The workflow `generate`: a model's replies to every problem, as a samples file."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from scg.datasets.sample_files import FORMAT
from scg.errors import EnvironmentFault, InputError
from scg.execution import languages
from scg.execution.startup import open_runner
from scg.models import (
    Reply,
    Usage,
    default_setup,
    open_model,
    specs,
    template_for,
)
from scg.models.sampling import first_requests
from scg.pipeline.asking import Asking
from scg.pipeline.loading import load_problems
from scg.pipeline.output import make_folder, together, write_json, write_lines
from scg.pipeline.spending import Estimate, Meter, estimate
from scg.pipeline.workbench import Options
from scg.records import ModelSetup, Problem
from scg.replies import tokens
from scg.store import Store
from scg.store.shelf import Lazy
from scg.strategies.replies import get_replies
from scg.strategies.settings import require_suited, strategy_with

_BATCH_LINES, _BATCH_BYTES = 50_000, 200_000_000
_log = logging.getLogger(__name__)


class Generation(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    setup: ModelSetup  # as sent: a setting that the model refused is None
    tasks: int = 0  # that got their replies
    failed: dict[str, str] = {}  # task id to reason; these have no rows
    skipped: dict[str, str]  # the same, for problems that could not be read
    replies: int = 0
    cached: int = 0  # replies that an earlier run paid for
    truncated: int = 0  # replies cut off at max_tokens
    with_logprobs: int = 0
    usage: Usage = Usage()  # of this run
    calls: int | None = None  # what a strategy spent on all the tasks, from the cache or not
    blocked: int = 0  # replies that the provider withheld
    estimate: Estimate  # made before the first request


def generate(
    problems: str | os.PathLike[str],
    *,
    model: str,
    out: str | os.PathLike[str],
    n: int = specs.N,
    base_url: str | None = None,
    temperature: float | None = specs.TEMPERATURE,
    top_p: float | None = specs.TOP_P,
    max_tokens: int | None = None,
    template: str | None = None,
    system: str | None = None,
    reasoning_effort: str | None = None,
    thinking_budget: int | None = None,
    extra_body: Mapping[str, Any] | str | None = None,
    seed: int = 0,
    verbal: bool = False,
    asserts: bool = False,
    strategy: str | None = None,
    budget: int | None = None,
    language: str | None = None,
    reference: str | os.PathLike[str] | None = None,
    instruction: str = "descriptive",
    sandbox: str = "auto",
    python: str | os.PathLike[str] | None = None,
    time_limit: float = 1.0,
    memory_limit: int = 1024,
    concurrency: int = specs.CONCURRENCY,
    timeout: float = specs.TIMEOUT,
    max_calls: int | None = None,
    max_total_tokens: int | None = None,
    dry_run: bool = False,
    batch: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> Generation:
    """Write `out/samples.jsonl`, asking the model only for replies that the cache lacks.

    With no `template`, one is chosen that suits the problems. A `strategy` may spend `budget` model
    calls a problem, and runs code in the `sandbox`; the reply that it would serve comes first.
    Tasks whose requests failed are listed in `failed`. If all did, raises EnvironmentFault.
    `dry_run` only gives the `estimate`. `batch` writes `out/requests.jsonl`, and sends nothing.
    """
    if concurrency < 1:
        raise InputError(f"--concurrency must be 1 or more, not {concurrency}.")
    if budget is not None and strategy is None:
        raise InputError("--budget is what a strategy may spend. Give --strategy too, or drop it.")
    reading = Options(
        language=language, reference=reference, instruction=instruction, progress=progress
    )
    found = load_problems(problems, reading, runs_code=False)
    if not (every := found.problems):
        raise InputError(f"{problems} holds no problem that can be used.")
    tasks = list(dict.fromkeys(problem.task for problem in every))
    template = template_for(tasks) if template is None else template
    setup = default_setup(
        model,
        n=n,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        template=template,
        system=system,
        reasoning_effort=reasoning_effort,
        thinking_budget=thinking_budget,
        extra_body=extra_body,
    )
    if batch:
        if strategy or verbal or asserts or max_calls or max_total_tokens or dry_run:
            raise InputError(
                "--batch writes the first requests, and sends none. Drop --strategy, --verbal and "
                "--asserts, which ask about the replies, and the caps and --dry-run."
            )
        return _write_batch(every, found.skipped, setup, seed, Path(out))
    runner = None
    if strategy is not None:
        followed = strategy_with(
            strategy, n=n, budget=budget, time_limit=time_limit, memory_limit=memory_limit
        )
        require_suited(strategy, tasks)
        setup = msgspec.structs.replace(setup, strategy=followed)
        for needed in {task.language for task in tasks}:
            languages.require(needed)
        runner = open_runner(
            sandbox, time_limit=time_limit, memory_limit=memory_limit, python=python
        )
    meter = Meter(
        open_model(model, base_url=base_url, timeout=timeout), max_calls, max_total_tokens
    )
    if not dry_run:
        make_folder(Path(out))
    with Store.open(paid=True) as store:
        ask = partial(get_replies, runner=runner, seed=seed, verbal=verbal, asserts=asserts)
        run = Asking(meter, setup, store, ask)
        expected = estimate(run.setup, run.read_cache(tasks), verbal + asserts)
        if dry_run:
            return Generation(path="", setup=run.setup, skipped=found.skipped, estimate=expected)
        if expected.calls and not model.startswith("hf:"):
            _log.info("This will take %s.", expected)
        with closing(run.steps(tasks, concurrency)) as steps:  # while the store is still open
            for _ in steps:
                if progress:
                    progress("generate", len(run.done) + len(run.failed), len(tasks))
    if not run.done:
        raise EnvironmentFault(meter.stopped or next(iter(run.failed.values())))

    path = Path(out) / "samples.jsonl"
    answered = [at for at, problem in enumerate(every) if problem.task in run.done]
    done = Lazy(lambda p: (p.task_id, run.done[p.task]), Lazy(every.__getitem__, answered))
    stamp = {"setup": run.setup, "format": FORMAT}
    with together(Path(out)) as staged:
        rows = ({"task_id": t, **row, **stamp} for t, one in done for row in one.rows())
        write_lines(staged / path.name, rows)
    kinds = Counter(kind for _, one in done for reply in one.replies for kind in _kinds(reply))
    if kinds["logprobs"] and not kinds["informative"]:
        _log.warning("In these replies, %s", tokens.UNINFORMATIVE)
    return Generation(
        path=str(path),
        setup=run.setup,
        tasks=len(done),
        failed={p.task_id: run.failed[p.task] for p in every if p.task in run.failed},
        skipped=found.skipped,
        replies=len(done) * n,
        cached=sum(sampled.cached for _, sampled in done),
        truncated=kinds["truncated"],
        blocked=kinds["blocked"],
        with_logprobs=kinds["logprobs"],
        usage=meter.usage,
        estimate=expected,
        calls=sum(sampled.calls or 0 for sampled in run.done.values()) or None,
    )


def _write_batch(
    problems: Sequence[Problem], skipped: dict[str, str], setup: ModelSetup, seed: int, out: Path
) -> Generation:
    """The requests, and beside them the set-up that `run` needs to make a gate of their output."""
    from scg.models.openai_chat import request_body

    kind, _, name = setup.model.partition(":")
    if kind != "openai":
        raise InputError(f"--batch writes OpenAI's format. Give openai:NAME, not {setup.model}.")
    # A batch has no probe that would find what a thinking model refuses, and every line would fail.
    thinks = setup.reasoning_effort not in (msgspec.UNSET, "none")
    if thinks:
        setup = msgspec.structs.replace(setup, temperature=None, top_p=None)

    def lines() -> Iterator[dict[str, object]]:
        for problem in problems:
            for index, request in enumerate(first_requests(setup, problem.task, seed)):
                request = msgspec.structs.replace(request, logprobs=not thinks)
                yield {
                    "custom_id": f"{problem.task_id}#{index}",
                    "method": "POST",
                    "url": "/v1/chat/completions",
                    "body": request_body(name, request, "max_completion_tokens"),
                }

    make_folder(out)
    with together(out) as staged:
        write_lines(staged / "requests.jsonl", lines())
        write_json(staged / "setup.json", setup)
        size = (staged / "requests.jsonl").stat().st_size
    missing = Counter(problem.task for problem in problems for _ in range(setup.n))
    if missing.total() > _BATCH_LINES or size > _BATCH_BYTES:
        _log.warning(
            "OpenAI takes %s requests and %d MB in a batch. Split the file, and join the outputs.",
            *(f"{_BATCH_LINES:,}", _BATCH_BYTES // 10**6),
        )
    expected = estimate(setup, missing, None)
    return Generation(
        path=str(out / "requests.jsonl"), setup=setup, skipped=skipped, estimate=expected
    )


def _kinds(reply: Reply) -> list[str]:
    kinds = {"truncated": reply.truncated, "blocked": reply.blocked, "logprobs": reply.logprobs}
    kinds["informative"] = tokens.is_informative(reply.logprobs or ())
    return [kind for kind, holds in kinds.items() if holds]
