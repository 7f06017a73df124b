"""Function tests in one sandboxed process, against a process for each test. Compiling is left out.

    python benchmarks/languages.py [--tests 600] [--sample 30] [--repeats 5] [LANGUAGE ...]

The peer starts the same build for one test at a time, with no sandbox. It is timed on a sample of
the tests and scaled up. The two sides take turns, and each one's median is given.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from scg.execution import languages
from scg.execution.languages import kits, wire
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.execution.sandbox.launching import GIVEN, Launcher
from scg.execution.startup import open_runner
from scg.values.encoding import encode

TARGET = 20
SOURCES = {
    "cpp": """std::vector<int> above(std::vector<int> items, int least) {
        std::vector<int> kept;
        for (int item : items) if (item > least) kept.push_back(item);
        return kept;
    }""",
    "java": """import java.util.*;
    class Solution { List<Integer> above(List<Integer> items, int least) {
        List<Integer> kept = new ArrayList<>();
        for (int item : items) if (item > least) kept.add(item);
        return kept;
    } }""",
    "javascript": "const above = (items, least) => items.filter((item) => item > least)",
    "perl": "sub above { my ($items, $least) = @_; [grep { $_ > $least } @$items] }",
}


def alone(arguments: list[str], variables: dict[str, str], packed: bytes) -> bytes:
    """One test's outcome, from a process of its own."""
    Path("request").write_bytes(wire.request(packed))
    descriptors = [
        (os.POSIX_SPAWN_OPEN, 3, "request", os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 4, "result", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
    ]
    os.waitpid(os.posix_spawn(arguments[0], arguments, variables, file_actions=descriptors), 0)
    return wire.outcome(Path("result").read_bytes().splitlines()[-1])


def measure(runner: Runner, name: str, tests: int, sample: int, repeats: int) -> list[float]:
    """The seconds that all the tests take together, and apart."""
    rng = random.Random(0)
    cases = [
        ([rng.randint(-99, 99) for _ in range(rng.randint(0, 12))], rng.randint(-50, 50))
        for _ in range(tests)
    ]
    packed = pack(map(encode, cases))
    expected = [encode([item for item in items if item > least]) for items, least in cases]
    program = Program(SOURCES[name], "above", language=name)
    runner.run(program, packed[:1])

    language, kit = languages.load(name), kits.kit(name)
    files = language.build(program, kit, Launcher(runner.backend, [*language.readable, str(kit)]))
    command = language.command(program, kit, runner.memory_limit, 0)
    together, apart = [], []
    with tempfile.TemporaryDirectory() as folder, chdir(tempfile.mkdtemp(dir=folder)):
        os.mkdir(GIVEN)
        for file, content in files.items():
            Path(GIVEN, file).write_bytes(content)
            Path(GIVEN, file).chmod(0o700)
        for _ in range(repeats):
            start = time.perf_counter()
            ours = runner.run(program, packed).outcomes
            middle = time.perf_counter()
            theirs = [alone(command.arguments, dict(command.variables), x) for x in packed[:sample]]
            together.append(middle - start)
            apart.append((time.perf_counter() - middle) * tests / len(theirs))
            if ours != expected or theirs != expected[:sample]:
                raise SystemExit(f"{name} gave a wrong result")
    return [statistics.median(together), statistics.median(apart)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(SOURCES))
    parser.add_argument("--tests", type=int, default=600)
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    runner = open_runner()
    print(f"{given.tests} tests; a process for each was timed on {given.sample} and scaled up\n")
    print(f"| Language | One process | A process for each test | Ratio (target 1/{TARGET}) |")
    print("|---|---|---|---|")
    for name in given.languages:
        together, apart = measure(runner, name, given.tests, given.sample, given.repeats)
        ratio = f"1/{apart / together:.0f}" + ", missed" * (apart < TARGET * together)
        version = languages.load(name).version
        print(f"| {version} | {together * 1000:.0f} ms | {apart:.2f} s | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
