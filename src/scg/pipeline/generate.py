"""The workflow `generate`: a model's replies to every problem, as a samples file."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec

from scg.errors import DiskFault, EnvironmentFault, InputError
from scg.execution import languages
from scg.execution.startup import open_runner
from scg.formats.sample_files import FORMAT
from scg.models import (
    BadPrompt,
    Model,
    Refused,
    Request,
    Response,
    Sampled,
    Unusable,
    Usage,
    default_setup,
    needs_proposals,
    open_model,
    specs,
    template_for,
)
from scg.pipeline.loading import load_problems
from scg.pipeline.output import make_folder, write_lines
from scg.pipeline.workbench import Options
from scg.records import ModelSetup, Task
from scg.store import Store, key
from scg.store.shelf import Lazy, ShelfMap
from scg.strategies.replies import get_replies
from scg.strategies.settings import require_suited, strategy_with

CONCURRENCY = 8
# How many tasks may fail in a row before the rest are left for another run.
_FAILED_PROBES = 3
_FAILURES = 8
_GRACE = 1.0  # seconds after Ctrl-C, for replies that have arrived to reach the cache


class Generation(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    setup: ModelSetup  # as sent: a setting that the model refused is None
    tasks: int  # that got their replies
    failed: dict[str, str]  # task id to reason; these have no rows
    skipped: dict[str, str]  # the same, for problems that could not be read
    replies: int
    cached: int  # replies that an earlier run paid for
    truncated: int  # replies cut off at max_tokens
    with_logprobs: int
    usage: Usage  # of this run
    calls: int | None = None  # what a strategy spent on all the tasks, from the cache or not


def generate(
    problems: str | os.PathLike[str],
    *,
    model: str,
    out: str | os.PathLike[str],
    n: int = specs.N,
    base_url: str | None = None,
    temperature: float | None = specs.TEMPERATURE,
    top_p: float | None = specs.TOP_P,
    max_tokens: int = specs.MAX_TOKENS,
    template: str | None = None,
    seed: int = 0,
    verbal: bool = False,
    asserts: bool = False,
    strategy: str | None = None,
    budget: int | None = None,
    language: str | None = None,
    reference: str | os.PathLike[str] | None = None,
    sandbox: str = "auto",
    time_limit: float = 1.0,
    memory_limit: int = 1024,
    concurrency: int = CONCURRENCY,
    timeout: float = specs.TIMEOUT,
    progress: Callable[[str, int, int], None] | None = None,
) -> Generation:
    """Write `out/samples.jsonl`, asking the model only for replies that the cache lacks.

    With no `template`, one is chosen that suits the problems. A `strategy` may spend `budget` model
    calls a problem, and runs code in the `sandbox`; the reply that it would serve comes first.
    Tasks whose requests failed are listed in `failed`. If all did, raises EnvironmentFault.
    """
    if concurrency < 1:
        raise InputError(f"--concurrency must be 1 or more, not {concurrency}.")
    if budget is not None and strategy is None:
        raise InputError("--budget is what a strategy may spend. Give --strategy too, or drop it.")
    reading = Options(language=language, reference=reference, progress=progress)
    found = load_problems(problems, reading, runs_code=False)
    if not (every := found.problems):
        raise InputError(f"{problems} holds no problem that can be used.")
    tasks = list(dict.fromkeys(problem.task for problem in every))
    template = template_for(tasks) if template is None else template
    setup = default_setup(
        model, n=n, temperature=temperature, top_p=top_p, max_tokens=max_tokens, template=template
    )
    runner = None
    if strategy is not None:
        followed = strategy_with(
            strategy, n=n, budget=budget, time_limit=time_limit, memory_limit=memory_limit
        )
        require_suited(strategy, tasks)
        setup = msgspec.structs.replace(setup, strategy=followed)
        for needed in {task.language for task in tasks}:
            languages.require(needed)
        runner = open_runner(sandbox, time_limit=time_limit, memory_limit=memory_limit)
    meter = _Meter(open_model(model, base_url=base_url, timeout=timeout))
    make_folder(Path(out))
    with Store.open(paid=True) as store:
        ask = partial(get_replies, runner=runner, seed=seed, verbal=verbal, asserts=asserts)
        run = _Run(meter, setup, store, ask)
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
    write_lines(path, ({"task_id": t, **row, **stamp} for t, one in done for row in one.rows()))
    replies = [(r.truncated, r.logprobs is not None) for _, one in done for r in one.replies]
    return Generation(
        path=str(path),
        setup=run.setup,
        tasks=len(done),
        failed={p.task_id: run.failed[p.task] for p in every if p.task in run.failed},
        skipped=found.skipped,
        replies=len(replies),
        cached=sum(sampled.cached for _, sampled in done),
        truncated=sum(truncated for truncated, _ in replies),
        with_logprobs=sum(has for _, has in replies),
        usage=meter.usage,
        calls=sum(sampled.calls or 0 for sampled in run.done.values()) or None,
    )


class _Meter:
    """Counts what is spent, on tasks that later fail too, and lets nothing through once stopped."""

    def __init__(self, model: Model) -> None:
        self.identity = model.identity
        self.usage = Usage()
        self.stopped: str | None = None
        self._model = model
        self._lock = threading.Lock()

    def complete(self, request: Request) -> Response:
        if self.stopped is not None:
            raise _NotTried(f"Not tried. {self.stopped}")
        response = self._model.complete(request)
        with self._lock:
            self.usage += response.usage
        return response


class _NotTried(EnvironmentFault):
    pass


class _Run:
    def __init__(
        self, meter: _Meter, setup: ModelSetup, store: Store, ask: Callable[..., Sampled]
    ) -> None:
        self.done = ShelfMap[Task, Sampled]()
        self.failed: dict[Task, str] = {}
        self._meter, self._store, self._ask = meter, store, ask
        self._in_a_row = 0
        # What an earlier run found the model to refuse. Without it, a resumed run would look for
        # its replies under settings that were never sent.
        self._refusals = key("refusals", meter.identity, setup.temperature, setup.top_p)
        self._refused: tuple[str, ...] = store.get(self._refusals, tuple[str, ...]) or ()
        self.setup = msgspec.structs.replace(setup, **dict.fromkeys(self._refused))

    def steps(self, tasks: Sequence[Task], concurrency: int) -> Generator[None, None, None]:
        """Settle every task, yielding after each change."""
        self._read_cache(tasks)
        yield
        if not (pending := self._pending(tasks)):
            return
        # Its threads are daemons, so Ctrl-C does not wait for a server that hangs. The probe runs
        # there too, where Ctrl-C cannot come between a reply and the cache; but not one that loads
        # PyTorch, which is safe to interrupt only here.
        here = self.setup.model.startswith("hf:")
        with ThreadPool(min(concurrency, len(pending))) as pool:
            try:
                # The probe is a real task, so it costs nothing extra. The shortest is the least
                # likely to fail for a reason of its own.
                for task in sorted(pending, key=lambda task: len(task.prompt)):
                    result = self._probe(task) if here else pool.apply(self._probe, (task,))
                    self._settle(task, result, probing=True)
                    yield
                    if task in self.done or self._meter.stopped:
                        break
                rest = self._pending(pending)
                for task, result in pool.imap_unordered(lambda t: (t, self._try(t)), rest):
                    self._settle(task, result, probing=False)
                    yield
            except BaseException:
                self._meter.stopped = "The run was interrupted."
                pool.close()
                (joining := threading.Thread(target=pool.join, daemon=True)).start()
                joining.join(_GRACE)
                raise

    def _pending(self, tasks: Sequence[Task]) -> list[Task]:
        return [task for task in tasks if task not in self.done and task not in self.failed]

    def _read_cache(self, tasks: Sequence[Task]) -> None:
        self._meter.stopped = "Only the cache is read."
        for task in tasks:
            if isinstance(result := self._try(task), Sampled):
                self.done[task] = result
            elif not isinstance(result, _NotTried):
                raise result
        self._meter.stopped = None

    def _probe(self, task: Task) -> Sampled | EnvironmentFault:
        # Once any task has replies the set-up is fixed, because a file holds only one.
        while isinstance(result := self._try(task), Refused) and not self.done:
            self._refused += (result.setting,)
            self.setup = msgspec.structs.replace(self.setup, **{result.setting: None})
        if isinstance(result, Sampled) and self._refused:
            self._store.put(self._refusals, self._refused)
        return result

    def _try(self, task: Task) -> Sampled | EnvironmentFault:
        try:
            propose = needs_proposals(task)
            return self._ask(self._meter, self.setup, task, propose=propose, store=self._store)
        except DiskFault:
            raise
        except EnvironmentFault as fault:
            return fault

    def _settle(self, task: Task, result: Sampled | EnvironmentFault, *, probing: bool) -> None:
        if isinstance(result, Sampled):
            self.done[task] = result
            self._in_a_row = 0
            return
        self.failed[task] = str(result)
        # Once the model has answered, a prompt that it turns down says nothing about the next.
        turned_down = isinstance(result, BadPrompt)
        if self._meter.stopped or (turned_down and not probing):
            return
        self._in_a_row += 1
        if isinstance(result, Unusable):
            self._meter.stopped = str(result)
        elif self._in_a_row >= (_FAILED_PROBES if probing and not turned_down else _FAILURES):
            self._meter.stopped = f"{self._in_a_row} tasks in a row failed. The last: {result}"
