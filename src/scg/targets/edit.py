"""A Python file after a change. It has no one entry point: its test program calls what it will."""

import ast
import re
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from scg.errors import InputError, Unusable
from scg.execution.runner import Runner
from scg.prompts.edits import instruction_of
from scg.records import Given, Snapshot
from scg.repository import snapshots
from scg.source.names import Definition, needed, used
from scg.source.syntax import parse
from scg.targets.live import Live

BLIND = "Its tests pass on the code before the change, so they cannot tell whether it was made."


class Edit(Live):
    @cached_property
    def snapshot(self) -> Snapshot:
        """For a commit: its tests and data, with the one module as it was before."""
        if (revision := self.problem.revision) is None:
            return super().snapshot
        try:
            whole = snapshots.of_commit(Path(revision.repository), revision.commit)
        except InputError as error:
            raise Unusable(f"its commit cannot be read: {error}".rstrip(".")) from None
        return snapshots.overlaid(whole, self.module, self.task.before or "")

    @cached_property
    def _unmentioned(self) -> tuple[list[ast.stmt], list[ast.stmt], list[str]]:
        """The statements before and after, and the shared names that the instruction leaves out."""
        sources = self.task.before or "", *self.problem.references[:1]
        before, after = (tree.body if (tree := parse(each)) else [] for each in sources)
        said, old = set(re.findall(r"\w+", instruction_of(self.task))), _public(before)
        shared = [name for name in _public(after) if name in old]
        return before, after, [name for name in shared if name.rpartition(".")[2] not in said]

    @property
    def kept_names(self) -> list[str]:
        """Not helpers, which a right edit may do without."""
        before, _, shared = self._unmentioned
        nodes = (node for each in before if isinstance(each, Definition) for node in ast.walk(each))
        helpers = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
        return [f"{self.module}:{n}" for n in shared if n.rpartition(".")[2] not in helpers]

    @property
    def untouched(self) -> list[str]:
        before, after, shared = self._unmentioned

        def is_same(name: str) -> bool:
            old, new = (needed(body, {name}) for body in (before, after))
            return list(map(ast.dump, old)) == list(map(ast.dump, new))

        kept = set(map(ast.dump, after))
        changed = [node for node in before if ast.dump(node) not in kept]
        free = set(shared) - used(changed)  # a right edit may change a helper of changed code
        tops = {name for name in free if "." not in name and is_same(name)}
        return [f"{self.module}:{name}" for name in shared if name.partition(".")[0] in tops]

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        given = super().own_tests(runner)
        before = self.task.before or ""
        if self.has_test_program and not self.failure_in_test_program(before, given, runner):
            return replace(given, warnings=(*given.warnings, BLIND))
        return given


def _public(body: list[ast.stmt]) -> list[str]:
    """The qualified names of functions, classes and methods."""
    tops = [node for node in body if isinstance(node, Definition) and node.name[0] != "_"]
    classes = [node for node in tops if isinstance(node, ast.ClassDef)]
    members = [f"{each.name}.{name}" for each in classes for name in _public(each.body)]
    return list(dict.fromkeys([*(node.name for node in tops), *members]))
