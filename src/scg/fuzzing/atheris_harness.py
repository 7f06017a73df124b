"""Runs in the sandbox: libFuzzer on the reference, a batch of runs for each request.

`atheris.Fuzz` never returns, so it has a thread of its own, which waits between batches. A line is
the encoded pair: new inputs, each with how it ended; new corpus entries, each with its input.
"""

import os
import pickle
import random
import signal
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from scg.execution.sandbox.child import Loader, call, failure
from scg.fuzzing.generator_harness import Generator
from scg.fuzzing.provider import stand_in
from scg.fuzzing.steps import StepLimit
from scg.inputs.mutation import Mutator
from scg.inputs.rules import enforce, parse_rule
from scg.inputs.scalars import with_exact_floats
from scg.values.encoding import encode
from scg.values.parts import Arguments
from scg.values.rng import Rng

RETURNED, RAISED, INVALID, TOO_SLOW = range(4)
BATCH = 100

_MOST_STEPS = 400_000
_BATCH_STEPS = 100_000
_CORPUS = "corpus"
# No clock and no watch on memory may steer libFuzzer. The sandbox keeps the limits.
_FLAGS = "-reload=0 -timeout=0 -rss_limit_mb=0 -detect_leaks=0 -reduce_inputs=0 -len_control=0"


class ByteRandom(random.Random):
    """Draws that are read from the fuzzer's bytes, and past their end are seeded by them."""

    def feed(self, data: bytes) -> None:
        self._data, self._at = data, 0
        self.seed(data)

    @property
    def spent(self) -> bool:
        return self._at >= len(self._data)

    def random(self) -> float:
        return super().random() if self.spent else self.getrandbits(16) / 65536

    def getrandbits(self, k: int, /) -> int:
        start, self._at = self._at, self._at + (k + 7) // 8
        if self._at > len(self._data):
            return super().getrandbits(k)
        return int.from_bytes(self._data[start : self._at], "little") % (1 << k)


def _from_generator(generator: Generator, bare: bool) -> Callable[[bytes], Arguments | None]:
    rng = ByteRandom()

    def make(data: bytes) -> Arguments | None:
        rng.feed(data)
        random.seed(data)
        made = generator.make(rng, lambda: data)
        if made is None:
            return None
        return (made[1],) if bare or made[0] else made[1]

    return make


def _from_types(options: dict[str, Any]) -> Callable[[bytes], Arguments | None]:
    signature, constants, examples = pickle.loads(options["types"])  # pickles go in, never out
    rules = [parse_rule(text, signature) for text in options["rules"]]
    roots = [with_exact_floats(example) for example in examples]
    source, rng = ByteRandom(), Rng()
    rng.random = source.random
    mutator = Mutator(signature, constants, rng)

    def make(data: bytes) -> Arguments | None:
        source.feed(data)
        arguments = rng.pick(roots) if roots and rng.chance(0.6) else mutator.fresh()
        # More bytes mean more changes to the same input, which lets libFuzzer build on a find.
        while not source.spent:
            arguments = mutator.mutate(arguments)
        return enforce(rules, arguments, rng)

    return make


class _Reference:
    """The reference and its contract, instrumented by Atheris and stopped by a count of steps."""

    def __init__(self, loader: Loader, options: dict[str, Any], atheris: Any) -> None:
        self._step_limit = StepLimit(loader.namespace)
        loader.code = atheris.patch_code(loader.code, trace_dataflow=True)
        self.function, self._value = loader.load(), loader.value
        self._contract = options["contract"] and loader.helper(options["contract"], "contract")
        if self._contract:
            self._step_limit.scopes.append(atheris.instrument_func(self._contract).__globals__)
        self.steps, self._limit = 0, _MOST_STEPS

    def fit_limit(self, examples: list[bytes], least: int) -> None:
        costs = [0]
        for example in examples:
            self.steps = 0
            if self.run(example) == RETURNED:
                costs.append(self.steps)
        self.steps, self._limit = 0, min(max(least, 4 * max(costs)), _MOST_STEPS)

    def run(self, encoding: bytes) -> int:
        self._step_limit.grant(self._limit)
        ending = INVALID
        try:
            if self._contract:
                call(self._contract, self._value(encoding))
            ending = RAISED
            encode(call(self.function, self._value(encoding)))  # encoding drains an iterator
            ending = RETURNED
        except BaseException:  # anything that got through would end libFuzzer
            pass
        left = self._step_limit.left()
        self.steps += self._limit - left
        return ending if left else TOO_SLOW


class _Campaign:
    def __init__(self, make: Callable[[bytes], Arguments | None], reference: _Reference) -> None:
        self._make, self._reference = make, reference
        self._asked: SimpleQueue[None] = SimpleQueue()
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._inputs: dict[bytes, bytes] = {}
        self._seen: set[bytes] = set()
        self._new: list[tuple[bytes, int]] = []
        self._runs = self._batches = 0

    def run(self, fuzz: Callable[[], None]) -> None:
        self._asked.get()
        try:
            fuzz()
        except BaseException as error:
            while True:
                self._lines.put(failure(error))
                self._asked.get()

    def answer(self, request: Arguments) -> bytes:
        if request[0] != self._batches:  # begun again after a crash, which the same seed repeats
            return failure(RuntimeError("libFuzzer crashed"))
        self._batches += 1
        self._asked.put(None)
        return self._lines.get()

    def test_one_input(self, data: bytes) -> None:
        if self._runs == BATCH or self._reference.steps > _BATCH_STEPS:
            self._lines.put(encode((self._new, self._collect())))
            self._new, self._runs, self._reference.steps = [], 0, 0
            self._asked.get()
        self._runs += 1
        try:
            arguments = self._make(data)
            encoding = None if arguments is None else encode(arguments)
        except BaseException:
            return
        # An input that was run before has nothing new to show libFuzzer.
        if encoding is not None and encoding not in self._seen:
            self._seen.add(encoding)
            self._inputs[data] = encoding
            self._new.append((encoding, self._reference.run(encoding)))

    def _collect(self) -> list[tuple[bytes, bytes]]:
        """Take what libFuzzer added to its corpus, so that the scratch folder never fills."""
        entries = []
        for name in sorted(os.listdir(_CORPUS)):
            path = os.path.join(_CORPUS, name)
            with open(path, "rb") as file:
                entries.append(file.read())
            os.unlink(path)
        return [(data, self._inputs[data]) for data in entries if data in self._inputs]


def build(loader: Loader, options: dict[str, Any]) -> Callable[[Arguments], bytes]:
    import atheris

    setup, fuzz = atheris.Setup, atheris.Fuzz
    reference = _Reference(loader, options, atheris)
    reference.fit_limit(options["examples"], options["least_steps"])
    if options["form"]:
        generator = Generator(loader, reference.function, options["form"], stand_in(atheris))
        make = _from_generator(generator, options["bare"])
    else:
        make = _from_types(options)
    campaign = _Campaign(make, reference)
    os.makedirs(_CORPUS, exist_ok=True)
    for number, data in enumerate(options["corpus"]):
        with open(str(number), "wb") as file:
            file.write(data)
    # Listed by name, since the order of a folder's files differs between file systems.
    first = ",".join(map(str, range(len(options["corpus"]))))
    flags = [*_FLAGS.split(), *options["flags"], f"-seed_inputs={first}"]

    # Atheris sets a handler for its time-outs, which are off, and only the main thread may.
    vars(signal)["signal"] = lambda *_: None

    def start() -> None:
        setup(["scg", _CORPUS, *flags], campaign.test_one_input)
        fuzz()

    threading.Thread(target=campaign.run, args=(start,), daemon=True).start()
    return campaign.answer
