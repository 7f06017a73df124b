"""A harness that runs the examples in docstrings and in a README, and records their calls."""

from __future__ import annotations

import ast
import contextlib
import doctest
import io
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from scg.cases.inside import names
from scg.cases.inside.recording import Recorder
from scg.cases.inside.running import TRACER
from scg.values.encoding import encode

_STEPS = 200_000
_BLOCK = re.compile(
    r"(?m)^ *```+ *(?:py|python3?)? *\n((?:.*\n)*?) *```"  # Markdown
    r"|(?:::|code(?:-block)?:: *python) *\n\n((?: +.*\n|\n)+)"  # reStructuredText
)


def build(_loader: Any, _options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    def answer(request: tuple[Any, ...]) -> bytes:
        """`text` holds examples that may use the names of `module`, and its package's."""
        module, text = request
        scope = _scope(module)
        recorder = Recorder()
        with contextlib.redirect_stdout(io.StringIO()), recorder.recording():
            for source in _statements(text):
                TRACER.start(_STEPS)
                # The call matters and not its result, so an example that is out of date will do.
                with contextlib.suppress(BaseException):
                    _run(source, scope)
        TRACER.start()
        return encode(recorder.found())

    return answer


def _scope(module: str) -> dict[str, Any]:
    """Examples take for granted the names of their module and package, and the package itself."""
    package = module.partition(".")[0]
    top = names.resolve(f"{package}:")
    return {package: top, **vars(top), **vars(names.resolve(f"{module}:"))}


def _statements(text: str) -> Iterator[str]:
    with contextlib.suppress(ValueError):
        yield from (example.source for example in doctest.DocTestParser().get_examples(text))
    for found in _BLOCK.finditer(text + "\n"):
        with contextlib.suppress(SyntaxError, ValueError):
            yield from map(ast.unparse, ast.parse(textwrap.dedent(found[1] or found[2] or "")).body)


def _run(source: str, scope: dict[str, Any]) -> None:
    tree = ast.parse(source)
    if len(tree.body) == 1 and isinstance(statement := tree.body[0], ast.Expr):
        value = eval(compile(ast.Expression(statement.value), "<example>", "eval"), scope)
        if isinstance(value, Iterator):  # a generator's call is seen only once it starts
            next(value, None)
    else:
        exec(compile(tree, "<example>", "exec"), scope)
