"""A repository's commits as edits: the file before, the message, and the file after."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scg.errors import Unusable
from scg.records import Snapshot
from scg.repository import changes, git, layout, snapshots
from scg.repository.reach import GUESS
from scg.source.names import Definition, bound
from scg.source.syntax import parse

_TRAILER = re.compile(r"(?im)^([\w-]+-by|change-id): .*\n?")
_LEAST_WORDS, _MOST_CALLED = 3, 4


def edits(repository: Path, revisions: str) -> Iterator[tuple[str, dict[str, Any] | str]]:
    """Each commit, the oldest first, with its row of a problems file or the reason it has none."""
    for commit in git.log(repository, revisions):
        try:
            yield commit.name, _row(repository, commit)
        except Unusable as reason:
            yield commit.name, str(reason)


def _row(repository: Path, commit: git.Commit) -> dict[str, Any]:
    if len(commit.parents) != 1:
        raise Unusable("it is a merge" if commit.parents else "it has no parent")
    changed = {file: how for file, how in git.changed(repository, commit) if file.endswith(".py")}
    own = [file for file in changed if not layout.is_auxiliary(file[:-3].replace("/", "."))]
    if len(own) != 1:
        raise Unusable(
            "it changes several modules" if own else "it changes no module of the product"
        )
    if changed[file := own[0]] != "M":
        raise Unusable("it adds or removes a module")
    instruction = _TRAILER.sub("", commit.message).strip()
    if len(instruction.split()) < _LEAST_WORDS:
        raise Unusable(f"its message has fewer than {_LEAST_WORDS} words")
    before, after = (
        git.source(repository, name, file) for name in (commit.parents[0], commit.name)
    )
    trees = parse(before), parse(after)
    if trees[0] is None or trees[1] is None:
        raise Unusable("its module is not valid Python here")
    new = snapshots.of_commit(repository, commit.name)
    modules = layout.modules(new).items()
    if not (
        module := next((name for name, path in modules if f"/{path}".endswith(f"/{file}")), "")
    ):
        raise Unusable("its module cannot be imported")
    change = changes.compare(snapshots.overlaid(new, module, before), new)
    if not change.new.changed:
        raise Unusable("it changes only comments, layout or private names")
    # A reply cannot be held to a name that only the commit's author knew.
    unsaid = _names(trees[1]) - _names(trees[0]) - set(re.findall(r"\w+", instruction))
    tests = [
        f for f in changed if changed[f] != "D" and re.search(r"(^|/)test_[^/]*$|_test\.py$", f)
    ]
    tests = [f for f in tests if Path(new.folder, f).is_file() and not unsaid & _words(new, f)]
    called = [n for n in _reaching(change) if not unsaid.intersection(re.split("[:.]", n))]
    if not (called or tests):
        raise Unusable("no test or public function that the message could mean reaches its change")
    return {
        "task_id": commit.name[:12],
        "instruction": instruction,
        "before": before,
        "after": after,
        "repository": str(repository),
        "commit": commit.name,
        "time": commit.time,
        "module": module,
        "called": called[:_MOST_CALLED],
        "test_files": tests,
    }


def _names(tree: ast.Module) -> set[str]:
    """Of its globals, and of its classes' members."""
    members = (node.body for node in tree.body if isinstance(node, ast.ClassDef))
    own = (
        n for body in (tree.body, *members) for n in body if isinstance(n, Definition | ast.Assign)
    )
    return bound(own)


def _words(snapshot: Snapshot, file: str) -> set[str]:
    return set(re.findall(r"\w+", Path(snapshot.folder, file).read_text(errors="replace")))


def _reaching(change: changes.Change) -> list[str]:
    """The public functions and methods that surely reach the change, the nearest first."""
    side, found = change.new, dict[str, int]()
    for changed in side.changed:
        for name, distance in side.users(changed, most=GUESS - 1).items():
            module, _, qualname = name.partition(":")
            definition = side.module(module).definitions.get(qualname)
            is_public = not re.search(r"(^|\.)_(?!_\w+__$)", qualname)
            if (
                definition
                and definition.functions
                and is_public
                and not layout.is_auxiliary(module)
            ):
                found[name] = min(distance, found.get(name, distance))
    return sorted(found, key=lambda name: (found[name], name))
