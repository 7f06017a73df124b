"""Asking a model about many tasks: the cache first, then one probe, then the rest at once."""

import threading
from collections.abc import Callable, Generator, Sequence
from multiprocessing.pool import ThreadPool

import msgspec

from scg.errors import DiskFault, EnvironmentFault
from scg.models import BadPrompt, Refused, Sampled, Unavailable, needs_proposals
from scg.pipeline.spending import Meter, NotTried
from scg.records import ModelSetup, Task
from scg.store import Store, key
from scg.store.shelf import ShelfMap

# How many tasks may fail in a row before the rest are left for another run.
_FAILED_PROBES = 3
_FAILURES = 8
_GRACE = 1.0  # seconds after Ctrl-C, for replies that have arrived to reach the cache


class Asking:
    def __init__(
        self, meter: Meter, setup: ModelSetup, store: Store, ask: Callable[..., Sampled]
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
        """Settle the tasks that `read_cache` left, yielding after each change."""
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

    def read_cache(self, tasks: Sequence[Task]) -> dict[Task, int]:
        """Settle what it can. Returns the others, each with how many first replies it lacks."""
        self._meter.stopped = "Only the cache is read."
        missing = {}
        for task in tasks:
            if isinstance(result := self._try(task), Sampled):
                self.done[task] = result
            elif not isinstance(result, NotTried):
                raise result
            elif self.setup.strategy:  # its requests cannot be told apart
                missing[task] = self.setup.n
            else:
                missing[task] = result.request.n if result.request.logprobs else 0
        self._meter.stopped = None
        return missing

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
        if isinstance(result, Unavailable):
            self._meter.stopped = str(result)
        elif self._in_a_row >= (_FAILED_PROBES if probing and not turned_down else _FAILURES):
            self._meter.stopped = f"{self._in_a_row} tasks in a row failed. The last: {result}"
