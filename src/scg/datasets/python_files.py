"""A team's own code as problems: the signature and docstring ask, and the file answers."""

import ast
import copy
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from scg.datasets.neighbours import Finder, Neighbours
from scg.errors import InputError
from scg.files.folders import files_under
from scg.files.text import read_source
from scg.prompts.tasks import parse_task
from scg.records import Module, Problem
from scg.source.asserts import callee, comparison_of
from scg.source.names import Import, bound, needed, used
from scg.source.syntax import (
    NOT_LITERAL,
    Function,
    expression,
    functions,
    lines_of,
    literal,
    parse,
    parse_or_error,
    source_of,
    unparse_deep,
)

if TYPE_CHECKING:
    import doctest

_TEST_FILE = re.compile(r"test_.*|.*_test|tests?|conftest|setup")
_TEST_FOLDERS = ("tests", "test")


class PythonFile(msgspec.Struct, frozen=True):
    source: str
    modules: tuple[Module, ...]
    package: str
    functions: dict[str, Problem]


def read_python(path: str | os.PathLike[str]) -> PythonFile:
    """Read a file with a problem for every top-level function, documented or not."""
    file = Path(path)
    source, tree = _read(file)
    around = Finder(file.parent).neighbours(file, tree)
    problems = {
        name: _problem(f"{_label(Path(file.name))}::{name}", function, source, tree, around)
        for name, function in functions(tree).items()
    }
    return PythonFile(source, around.modules, around.package, problems)


def python_problems(path: Path) -> Iterator[tuple[str, Problem | str]]:
    """Yield each public, documented function as a problem, or with the reason it cannot be one."""
    finder = finder_for(path)
    for label, file, found in sources(path):
        if isinstance(found, str):
            yield label, found
        else:
            yield from function_problems(label, file, *found, finder)


def finder_for(path: Path) -> Finder:
    return Finder(path if os.path.isdir(path) else path.parent)


def sources(path: Path) -> Iterator[tuple[str, Path, tuple[str, ast.Module] | str]]:
    """Each file that may hold problems: its label, and its code or why that cannot be read."""
    if not os.path.isdir(path):
        yield _label(Path(path.name)), path, _read(path)
        return
    for file in files_under(path, _is_source, _TEST_FOLDERS):
        try:
            found: tuple[str, ast.Module] | str = _read(file)
        except InputError as error:
            found = str(error).rstrip(".")
        yield _label(file.relative_to(path)), file, found


def function_problems(
    label: str, file: Path, source: str, tree: ast.Module, finder: Finder
) -> Iterator[tuple[str, Problem | str]]:
    """Each stands on its own: a candidate is a whole program, beside the files that it imports."""
    try:
        around = finder.neighbours(file, tree)
    except InputError as error:
        yield label, str(error).rstrip(".")
        return
    for name, function in functions(tree).items():
        task_id = f"{label}::{name}"
        if name.startswith("_") or not ast.get_docstring(function):
            continue
        if isinstance(function, ast.AsyncFunctionDef):
            yield task_id, "async functions are not supported"
        elif around.importer:
            yield task_id, f"its file imports {around.importer}, which imports that file back"
        else:
            yield task_id, _problem(task_id, function, source, tree, around)


def _label(file: Path) -> str:
    """A file's name is bytes, and a task's is text, which must not depend on the locale."""
    return os.fsencode(file.as_posix()).decode("utf-8", "backslashreplace")


def _is_source(file: Path) -> bool:
    is_named = file.suffix.lower() == ".py" and not _TEST_FILE.fullmatch(file.stem)
    # Opening a pipe would wait for ever. A broken link stays in, to be reported.
    return is_named and (os.path.isfile(file) or not os.path.exists(file))


def _read(file: Path) -> tuple[str, ast.Module]:
    source = read_source(file)
    tree = parse_or_error(source)
    if isinstance(tree, SyntaxError):
        place = f"{file}, line {tree.lineno}" if tree.lineno else file
        raise InputError(f"{place}: not valid Python ({tree.msg}). Correct it.")
    return source, tree


def _problem(
    task_id: str, function: Function, source: str, tree: ast.Module, around: Neighbours
) -> Problem:
    test = _doctests(ast.get_docstring(function) or "")
    return Problem(
        task_id=task_id,
        task=parse_task(_prompt(function, lines_of(source), tree)),
        entry_point=function.name,
        references=(source,),
        tests=(test,) if test else (),
        comparison=comparison_of(filter(None, [parse(test)]), [function.name]),
        modules=around.modules,
        package=around.package,
    )


def _prompt(function: Function, lines: list[str], tree: ast.Module) -> str:
    docstring = ast.get_docstring(function)
    stub = copy.copy(function)
    stub.decorator_list = []
    if docstring is None:
        stub.body = [ast.Expr(ast.Constant(...))]
        text = unparse_deep(stub) or ""
    else:
        stub.body = function.body[:1]
        stub.end_lineno, stub.end_col_offset = stub.body[0].end_lineno, stub.body[0].end_col_offset
        text = source_of(lines, stub)
    names = used([stub]) | _quoted_names(stub)
    for example in _examples(docstring or ""):
        names |= used(filter(None, [parse(example.source), parse(example.want)]))
    # The prose may name a constant or a class. A word such as "time" is no call for an import.
    own = bound(node for node in tree.body if not isinstance(node, Import))
    names |= own & set(re.findall(r"\w+", docstring or ""))
    context = needed(_showable(tree), names)
    return "".join(f"{source_of(lines, node)}\n\n" for node in context) + text + "\n"


def _quoted_names(function: Function) -> set[str]:
    """Find the names in annotations that are written as strings."""
    annotations = [node.annotation for node in ast.walk(function.args) if isinstance(node, ast.arg)]
    return {
        name
        for annotation in filter(None, [*annotations, function.returns])
        for node in ast.walk(annotation)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for name in re.findall(r"\w+", node.value)
    }


def _showable(tree: ast.Module) -> list[ast.stmt]:
    """Leave out functions, whose bodies are answers, and the constants that are made with them."""
    hidden = {*functions(tree), "__name__"}
    shown: list[ast.stmt] = []
    for node in tree.body:
        has_function = any(isinstance(part, Function) for part in ast.walk(node))
        if isinstance(node, ast.ClassDef) or not (has_function or used([node]) & hidden):
            shown.append(node)
        else:
            hidden |= bound([node])
    return shown


def _examples(docstring: str) -> "list[doctest.Example]":
    import doctest  # it loads pdb and unittest, which other formats need not wait for

    try:
        examples = doctest.DocTestParser().get_examples(docstring)
    except ValueError:
        return []
    return [e for e in examples if e.exc_msg is None and not e.options.get(doctest.SKIP)]


def _doctests(docstring: str) -> str:
    statements = []
    for example in _examples(docstring):
        call, want = expression(example.source), expression(example.want)
        # `[1, ...]` is a literal to Python, and a pattern to doctest.
        is_pattern = want and any(getattr(n, "value", None) is ... for n in ast.walk(want))
        if call and callee(call) not in ("print", "pprint") and want and not is_pattern:
            claim = unparse_deep(ast.Assert(ast.Compare(call, [ast.Eq()], [want])))
            if claim and literal(want) is not NOT_LITERAL:
                statements.append(claim + "\n")
                continue
        if parse(example.source):
            statements.append(example.source)
    return "".join(statements)
