"""The text of a prompt for a Python function, as a `Task`."""

import ast
import re

from scg.prompts import examples, phrases
from scg.records import Example, Parameter, Task
from scg.source.blocks import bare_blocks, fenced_blocks
from scg.source.names import Definition, Import, bound, used
from scg.source.syntax import Function, functions, lines_of, parameters_of, parse, source_of

_Code = list[tuple[ast.stmt, str]]  # top-level statements, each with its source

_SIGNATURE = re.compile(
    r"(?:\bdef +|`|\b(?:function|signature|implement|write|called|named):? +)([A-Za-z_]\w*)\(",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"\bfunction,? (?:(?:(?:should|must) be )?(?:called|named) [`'\"]?|`)([A-Za-z_]\w*)"
)


def function_task(prompt: str) -> Task:
    """Read the entry point, signature, examples and preamble that a prompt shows."""
    tree = parse_stub(prompt)
    if tree and functions(tree):
        return _from_stub(prompt, tree)
    match tree:
        case ast.Module(body=[ast.Expr(value=ast.Constant(value=str()))]):
            # Escapes in a quoted assert are meant as written, so the string is not evaluated.
            return _from_text(prompt, re.sub("\"\"\"|'''", "\n", prompt))
    return _from_text(prompt, prompt)


def parse_stub(source: str) -> ast.Module | None:
    """Parse code whose last function may have no body yet."""
    return parse(source) or parse(source + "\n    pass") or parse(source + "\n\tpass")


def _from_stub(prompt: str, tree: ast.Module) -> Task:
    function = next(node for node in reversed(tree.body) if isinstance(node, Function))
    lines = lines_of(prompt + "\n    pass")
    preamble = _preamble([(node, source_of(lines, node)) for node in tree.body], function.name)
    written = prompt
    for node, source in preamble:
        if isinstance(node, Definition):
            written = written.replace(source, "")
    return _task(prompt, written, function.name, function, preamble)


def _from_text(prompt: str, text: str) -> Task:
    code: _Code = []
    for block in list(fenced_blocks(text)) or bare_blocks(text):
        if tree := parse_stub(block.code):
            lines = lines_of(block.code + "\n    pass")
            # Outside a fence, "n = 5" is more often part of an example than of the program.
            is_program = block.labelled or any(
                isinstance(n, Definition | Import) for n in tree.body
            )
            code += [(node, source_of(lines, node)) for node in tree.body if is_program]
    known = bound(node for node, _ in code)
    shown = _signatures(text) | {n.name: n for n, _ in code if isinstance(n, Function)}
    named = _NAMED.search(text)
    name = (
        examples.tested_name(text, known)
        or (named[1] if named else None)
        or next((node.name for node, _ in reversed(code) if isinstance(node, Function)), None)
        or next(iter(shown), None)
        or examples.shown_name(text, known)
    )
    return _task(prompt, text, name, shown.get(name or ""), _preamble(code, name))


def _signatures(text: str) -> dict[str, Function]:
    """Find signatures inside sentences, as in "Write a function `f(a, b)` that"."""
    found: dict[str, Function] = {}
    for head in phrases.matches(_SIGNATURE, text):
        end = phrases.bracket_end(text, head.end() - 1)
        tree = parse(f"def {text[head.start(1) : end]}: pass") if end else None
        # "f()" in a sentence is a way to write the name, not an empty list of parameters.
        if tree and (function := functions(tree).get(head[1])) and parameters_of(function):
            found.setdefault(head[1], function)
    return found


def _preamble(code: _Code, name: str | None) -> _Code:
    """Keep what a solution may build on, and drop the entry point and whatever runs it."""
    kept: _Code = []
    dropped = {name}
    for node, source in code:
        if name in bound([node]) or isinstance(node, ast.Assert):
            continue
        if isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call):
            continue
        if not isinstance(node, Definition) and dropped & used([node]):
            dropped |= bound([node])
        else:
            kept.append((node, source))
    return kept


def _task(
    prompt: str, text: str, name: str | None, function: Function | None, preamble: _Code
) -> Task:
    parameters = parameters_of(function) if function else None
    known = bound(node for node, _ in preamble)
    return Task(
        prompt=prompt,
        entry_point=name,
        parameters=parameters,
        examples=_examples(text, name, function, parameters, known) if name else (),
        comparison=examples.shown_comparison(text, name or ""),
        preamble="".join(f"{source}\n" for _, source in preamble),
    )


def _examples(
    text: str,
    name: str,
    function: Function | None,
    parameters: tuple[Parameter, ...] | None,
    known: set[str],
) -> tuple[Example, ...]:
    # Authors write "\n" in a docstring both doubled and not; the reading that finds more is right.
    readings = [(ast.get_docstring(function) if function else None) or ""]
    readings.append(re.sub("(?m)^([ \t]*)r?(\"\"\"|''')|(\"\"\"|''')[ \t]*\r?$", r"\1", text))
    found = [examples.find_examples(reading, name, parameters, known) for reading in readings]
    return max(found, key=lambda shown: sum(1 + (each.expected is not None) for each in shown))
