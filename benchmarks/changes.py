"""What `scg check` finds in real packages. Each check is a whole command, from a cold cache.

    python benchmarks/changes.py targets ROWS.jsonl --work DIR   real changes, given the target
    python benchmarks/changes.py releases --work DIR             whole releases, given nothing
    python benchmarks/changes.py same --work DIR                 copies that must not differ
    python benchmarks/changes.py faults --work DIR               beside own tests and CrossHair
    python benchmarks/changes.py large --work DIR                the time on a large package

DIR keeps the packages, which pip installs, and each result, so a run goes on where it stopped.
`same` needs ruff. `faults` needs pytest, and crosshair-tool in the Python that --peer names; those
two run the packages unconfined.
"""

import argparse
import ast
import io
import json
import os
import random
import re
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tokenize
from collections import Counter
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

RELEASES = [("humanize", "4.9.0", "4.10.0"), ("packaging", "23.1", "23.2")]
RELEASES += [("cachetools", "5.3.0", "5.5.2")]
# Each with the folder of its code, in its source distribution, and that of its tests.
PACKAGES = [
    ("inflection", "0.5.1", "inflection", "test_inflection.py"),
    ("cachetools", "5.5.2", "src/cachetools", "tests"),
    ("isodate", "0.7.2", "src/isodate", "tests"),
    ("semver", "3.0.4", "src/semver", "tests"),
    ("toolz", "0.12.1", "toolz", "toolz/tests"),
]
LARGE = ("python-stdnum", "1.20", "stdnum")
PAIRS = ["< <=", "> >=", "== !=", "+ -", "+= -=", "* //", "and or", "True False", "min max"]
PAIRS += ["any all", "break continue"]
SWAPS = {a: b for pair in map(str.split, PAIRS) for a, b in (pair, pair[::-1])} | {"not": ""}
VERDICTS = {0: "same", 1: "different"}
FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef


class Bench:
    def __init__(self, args):
        self.work, self.only, self.flags = args.work.resolve(), args.only, shlex.split(args.flags)
        name = "-".join([args.run.__name__, *([args.rows.stem] if "rows" in args else [])])
        self.file = self.work / f"{name}.results.jsonl"
        self.work.mkdir(parents=True, exist_ok=True)
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        self.done = dict(map(json.loads, lines))
        self.stale = {name for name in self.done if args.again and re.search(args.again, name)}

    def result(self, name, measure, *arguments):
        """Each is measured only once."""
        if name not in self.done or name in self.stale:
            self.stale.discard(name)
            self.done[name] = measure(*arguments)
            with self.file.open("a") as file:
                print(json.dumps([name, self.done[name]]), file=file)
        return self.done[name]

    def results(self, cases, measure):
        for name, case in cases.items():
            if re.search(self.only, name):
                yield name, case, self.result(name, measure, case)

    def installed(self, package, version, needs=()):
        folder = self.work / "+".join([f"{package}-{version}", *needs])
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=self.work) as partial:
                target = ["--no-compile", "--target", f"{partial}/site"]
                pip("install", *target, f"{package}=={version}", *needs)
                Path(partial, "site").rename(folder)
        return folder

    def sdist(self, package, version):
        folder = self.work / f"{package}-{version}-source"
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=self.work) as partial:
                pip("download", "--no-binary", package, "-d", partial, f"{package}=={version}")
                shutil.unpack_archive(next(Path(partial).iterdir()), f"{partial}/out")
                next(Path(partial, "out").iterdir()).rename(folder)
        return folder

    def check(self, old, new, *flags):
        with tempfile.TemporaryDirectory() as cache:
            command = ["scg", "check", old, new, "--json", *self.flags, *flags]
            ended, wall, cpu = python(command, SCG_CACHE_DIR=cache)
        found = json.loads(ended.stdout)["functions"] if ended.stdout.strip() else []
        is_crash = ended.returncode == 1 and not found
        return {
            "verdict": "crashed" if is_crash else VERDICTS.get(ended.returncode, "not checked"),
            "wall": wall,
            "cpu": cpu,
            "functions": found,
            "error": ended.stderr[-400:].strip(),
        }


def pip(*arguments):
    command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps"]
    subprocess.run([*command, "--quiet"], check=True)


def python(command, *, cwd=None, seconds=1800, start=(sys.executable,), **variables):
    """Run a module. Returns how it ended, and its wall and CPU seconds."""

    def clocks():
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = clocks()
    ended = subprocess.run(
        ["timeout", "--kill-after=5", str(seconds), *start, "-m", *map(str, command)],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    return ended, *(round(after - before, 1) for before, after in zip(began, clocks(), strict=True))


@contextmanager
def copy_of(folder):
    with tempfile.TemporaryDirectory() as parent:
        yield shutil.copytree(folder, Path(parent, folder.name))


def sources(folder):
    return sorted(path for path in folder.rglob("*.py") if "tests" not in path.parts)


def times(result):
    return f"{result['wall']} s ({result['cpu']} s of CPU)"


def tally(result):
    same = Counter(finding["same"] for finding in result["functions"])
    checked = same[True] + same[False]
    return f"{same.total()} reached, {checked} checked, {same[False]} different, {times(result)}"


def details(result, *wanted):
    for finding in result["functions"]:
        if finding["same"] in wanted:
            shown = finding.get("counterexample") or finding.get("reason")
            print(f"    {finding['function']}: {shown!s:.400}")
    if not result["functions"] and result["error"]:
        print(f"    {result['error']}")


def targets(bench, args):
    def measure(row):
        old, new = (bench.installed(row["package"], row[v], row["needs"]) for v in ("old", "new"))
        return bench.check(old, new, "--function", row["target"])

    rows = map(json.loads, args.rows.read_text().splitlines())
    cases = {f"{row['target']} {row['old']}..{row['new']}": row for row in rows}
    counts = {True: Counter(), False: Counter()}
    for name, row, result in bench.results(cases, measure):
        counts[row["differs"]][result["verdict"]] += 1
        is_right = result["verdict"] == VERDICTS[row["differs"]]
        print(f"{'ok  ' if is_right else 'MISS'} {name}: {result['verdict']}, {times(result)}")
        details(result, False, None)
    for differs, title in (True, "changes"), (False, "refactorings"):
        print(f"{counts[differs].total()} {title}: {dict(counts[differs])}")


def releases(bench, _):
    def measure(release):
        package, *versions = release
        return bench.check(*(bench.installed(package, version) for version in versions))

    for name, _, result in bench.results({" ".join(each): each for each in RELEASES}, measure):
        print(f"{name}: {tally(result)}")
        details(result, False, None)


def same(bench, _):
    def measure(case):
        package, version, kind = case
        old = bench.installed(package, version)
        with copy_of(old) as new:
            if kind != "itself":
                print(f"{package}: {rename_private(sources(new))} private names renamed")
                ruff = ["ruff", "format", "--isolated", "--no-cache", "--line-length=60", new]
                python(ruff)[0].check_returncode()
            if kind == "touched":  # or else nothing would need to be run
                for path in sources(new):
                    path.write_text(touched(path.read_text(), lambda _: True))
            return bench.check(old, new)

    kinds = ["itself", "reformatted", "touched"]
    cases = {f"{p[0]} {kind}": (*p[:2], kind) for kind in kinds for p in PACKAGES}
    for name, _, result in bench.results(cases, measure):
        print(f"{name}: {result['verdict']}; {tally(result)}")
        details(result, False)


def tokens(source):
    return list(tokenize.generate_tokens(io.StringIO(source).readline))


def replaced(source, texts):
    """`texts` gives the new spelling of some tokens."""
    lines = io.StringIO(source).readlines()
    for token in sorted(texts, key=lambda token: token.start, reverse=True):
        (row, start), (_, end) = token.start, token.end
        lines[row - 1] = lines[row - 1][:start] + texts[token] + lines[row - 1][end:]
    return "".join(lines)


def rename_private(paths):
    """Rename the private functions, variables and attributes that no string or signature names."""
    defined, kept = set(), {path.stem for path in paths}
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, FUNCTION):
                defined.add(node.name)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                defined.add(node.id if isinstance(node, ast.Name) else node.attr)
            elif isinstance(node, ast.arg):
                kept.add(node.arg)
        for token in tokens(path.read_text()):
            if token.type == tokenize.STRING and '"""' not in token.string:
                kept.update(re.findall(r"\w+", token.string))
    names = {name for name in defined - kept if re.fullmatch(r"_\w*[^\W_]", name)}
    for path in paths:
        source = path.read_text()
        texts = {t: f"{t.string}_renamed" for t in tokens(source) if t.string in names}
        path.write_text(replaced(source, texts))
    return len(names)


def functions(source):
    """Top-level functions and methods, by qualified name."""
    found = {}
    for node in ast.parse(source).body:
        inside = node.body if isinstance(node, ast.ClassDef) else []
        found |= {f"{node.name}.{each.name}": each for each in inside if isinstance(each, FUNCTION)}
        found |= {node.name: node} if isinstance(node, FUNCTION) else {}
    return found


def touched(source, is_chosen):
    """Add a statement that does nothing to the chosen functions."""
    lines = io.StringIO(source).readlines()
    chosen = [node for name, node in functions(source).items() if is_chosen(name)]
    for node in sorted(chosen, key=lambda node: -node.lineno):
        first = node.body[min(len(node.body) - 1, ast.get_docstring(node) is not None)]
        row = min(each.lineno for each in (first, *getattr(first, "decorator_list", ()))) - 1
        if not lines[row][: first.col_offset].strip():
            lines.insert(row, " " * first.col_offset + "unused_variable = None\n")
    return "".join(lines)


def mutants(folder, rng):
    """One-token faults in the bodies of functions, in random order: file, function and source."""
    places = []
    for path in sources(folder):
        source = path.read_text()
        every = tokens(source)
        for name, node in functions(source).items():
            body = range(node.body[0].lineno, node.end_lineno + 1)
            places += [(path, name, t) for t in every if t.start[0] in body and swap(t) is not None]
    rng.shuffle(places)
    for path, name, token in places:
        try:
            source = replaced(path.read_text(), {token: swap(token)})
            compile(source, path.name, "exec")
        except SyntaxError:
            continue
        yield path, name, source, f"{token.start[0]}:{token.start[1]} {token.string}"


def swap(token):
    return str(int(token.string) + 1) if token.string.isdigit() else SWAPS.get(token.string)


class Fault(NamedTuple):
    project: Path
    root: str  # its folder on the import path
    tests: str
    path: Path
    function: str
    source: str

    @contextmanager
    def applied(self):
        with copy_of(self.project) as copy:
            (copy / self.path).write_text(self.source)
            yield copy


def seeded_faults(bench):
    """The packages take turns, so that a run cut short is still a fair sample."""

    def of(package, version, code, tests):
        old = bench.sdist(package, version)
        for path, function, source, place in mutants(old / code, random.Random(package)):
            file = path.relative_to(old)
            yield (
                f"{file}:{place}",
                Fault(old, str(Path(code).parent), tests, file, function, source),
            )

    return filter(None, chain.from_iterable(zip_longest(*(of(*each) for each in PACKAGES))))


def faults(bench, args):
    def scg(fault, *flags):
        with fault.applied() as new:
            return bench.check(fault.project, new, *flags)

    def seeded(name, fault):
        """As a user would: only where the plain command found nothing."""
        plain = bench.result(f"scg {name}", scg, fault)
        return plain if plain["verdict"] == "different" else scg(fault, "--from-tests", fault.tests)

    def own_tests(_, fault):
        known = bench.result(f"{fault.project.name} failures", failing_tests, fault.project, fault)
        with fault.applied() as new:
            skipped = [f"--deselect={test}" for test in known]
            return {"verdict": VERDICTS[bool(failing_tests(new, fault, "-x", *skipped))]}

    def peer(name, fault):
        seconds = bench.result(f"scg {name}", scg, fault)["cpu"]  # it uses one core
        if not crosshair(fault, seconds, args.peer):
            return {"verdict": "same"}
        # It may tell a function from its exact copy, which is no finding.
        unchanged = fault._replace(source=(fault.project / fault.path).read_text())
        is_false = crosshair(unchanged, seconds, args.peer)
        return {"verdict": "differs from itself too" if is_false else "different"}

    tools = {
        "scg": lambda _, fault: scg(fault),
        "from-tests": seeded,
        "own-tests": own_tests,
        "crosshair": peer,
    }
    rows = []
    for name, fault in islice(seeded_faults(bench), args.count):
        if re.search(bench.only, name):
            rows.append({t: bench.result(f"{t} {name}", tools[t], name, fault) for t in args.tools})
            verdicts = "; ".join(f"{tool}: {each['verdict']}" for tool, each in rows[-1].items())
            print(f"{name} in {fault.function}: {verdicts}")
    for tool in args.tools if rows else ():
        counts = Counter(row[tool]["verdict"] for row in rows)
        cpu = sum(row[tool].get("cpu", 0) for row in rows) / len(rows)
        mean = f"; {cpu:.1f} s of CPU each" if cpu else ""
        print(f"{tool}: found {counts['different'] / len(rows):.1%}; {dict(counts)}{mean}")
    # Some faults change nothing that a caller can see.
    found = sum(any(each["verdict"] == "different" for each in row.values()) for row in rows)
    print(f"Any of them: {found} of {len(rows)}")


def failing_tests(folder, fault, *more):
    flags = ["-q", "-rfE", "--tb=no", "-o", "addopts=", "-p", "no:cacheprovider", *more]
    ended, *_ = python(
        ["pytest", *flags, fault.tests],
        cwd=folder,
        seconds=120,
        start=["prlimit", "--cpu=20", f"--as={2 << 30}", sys.executable],  # for endless loops
        PYTHONPATH=fault.root,
        PYTHONDONTWRITEBYTECODE="1",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )
    failed = sorted(set(re.findall(r"(?m)^(?:FAILED|ERROR) (\S+)", ended.stdout)))
    return failed if ended.returncode in (0, 1) else [f"exit {ended.returncode}"]


def crosshair(fault, seconds, peer):
    """Whether `diffbehavior` tells a function from its faulty form, which is put beside it.

    It gets more than scg does: the name of the function, even of a private one.
    """
    folder, root, _, path, function, source = fault
    module = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    node = functions(source)[function]
    start = min(each.lineno for each in (node, *node.decorator_list)) - 1
    twin = "".join(io.StringIO(source).readlines()[start : node.end_lineno])
    twin = twin.replace(f"def {node.name}(", f"def {node.name}_twin__(", 1)
    with copy_of(folder) as both:
        lines = io.StringIO((both / path).read_text()).readlines()
        lines.insert(node.end_lineno, f"\n{twin}\n")
        (both / path).write_text("".join(lines))
        command = ["crosshair", "diffbehavior", f"--per_condition_timeout={seconds}"]
        command += ["--max_uninteresting_iterations=1000000"]
        command += [f"{module}.{function}", f"{module}.{function}_twin__"]
        ended, *_ = python(command, cwd=both, seconds=seconds + 10, start=[peer], PYTHONPATH=root)
    if "No module named crosshair" in ended.stderr:
        sys.exit(f"Install the peer: {peer} -m pip install crosshair-tool")
    return "Given:" in ended.stdout


def large(bench, _):
    package, version, code = LARGE
    old = bench.installed(package, version)
    paths = sources(old / code)
    print(f"{package} {version}: {sum(p.read_text().count(chr(10)) for p in paths):,} lines")

    def measure(case):
        count, is_harmless = case
        with copy_of(old) as new:
            chosen = {}
            for path, function, source, _ in mutants(new / code, random.Random(0)):
                if len(chosen) == count:
                    break
                harmless = touched(path.read_text(), function.__eq__)
                chosen.setdefault(path, harmless if is_harmless else source)
            for path, source in chosen.items():
                path.write_text(source)
            return bench.check(old, new)

    # A harmless edit is the slower kind, since no difference ends the search.
    kinds = {"with a fault": False, "edited harmlessly": True}
    cases = {f"{n} {kind}": (n, harmless) for n in (1, 10) for kind, harmless in kinds.items()}
    for name, _, result in bench.results(cases, measure):
        print(f"{name}: {result['verdict']}; {tally(result)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for run in targets, releases, same, faults, large:
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        command.add_argument("--work", type=Path, required=True)
        command.add_argument("--only", default="", help="a regular expression for cases' names")
        command.add_argument("--again", help="a regular expression for results to measure anew")
        command.add_argument("--flags", default="", help="more flags for scg check")
    commands.choices["targets"].add_argument("rows", type=Path)
    tools = ["scg", "from-tests", "own-tests", "crosshair"]
    commands.choices["faults"].add_argument("--count", type=int, default=200)
    commands.choices["faults"].add_argument("--tools", nargs="+", choices=tools, default=tools)
    commands.choices["faults"].add_argument("--peer", default=sys.executable)
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    args.run(Bench(args), args)


if __name__ == "__main__":
    main()
