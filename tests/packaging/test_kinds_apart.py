"""What depends on the kind of program belongs in `targets`, or with the readers of text."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

import scg

pytestmark = pytest.mark.slow

KNOWING = ("targets", "datasets", "prompts", "replies", "source", "files", "probes")
RUNNING = ("execution", "values")  # the toolchains, and each language's way with values
KIND = re.compile(r"\.(script|takes_text)\b|\b(task|program)\.owner\b|language (==|!=|in) ['(]")


def branches(path):
    for node in ast.walk(ast.parse(path.read_text())):
        tests = [node.test] if isinstance(node, ast.If | ast.IfExp) else getattr(node, "ifs", [])
        yield from (test.lineno for test in tests if KIND.search(ast.unparse(test)))


def test_few_lines_elsewhere_branch_on_the_kind_of_program():
    root, lines = Path(scg.__file__).parent, Counter()
    for path in root.glob("*/**/*.py"):
        if (package := path.relative_to(root).parts[0]) not in KNOWING:
            lines["running" if package in RUNNING else "other"] += len(set(branches(path)))
    assert 0 < lines["running"] <= 17
    assert lines["other"] <= 7
