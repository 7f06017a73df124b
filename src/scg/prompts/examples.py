"""The examples in a prompt. A missed example costs little and a misread one misleads a score.

Reading takes time about in proportion to the length. The known exceptions are an f-string with
thousands of fields on Python 3.11, and a prompt with thousands of definitions.
"""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from scg.prompts import phrases
from scg.records import Example, Parameter
from scg.source.asserts import BUILTINS, callee, calls, comparison_of, subject
from scg.source.names import used
from scg.source.syntax import expression, literal, parse, unparse
from scg.values.comparison import Comparison

_STATEMENT = re.compile(r"^[ \t]*(>>>) ?|(?:^[ \t#*-]*|[:.] +|`)(?=assert\b)", re.MULTILINE)
_CALL = re.compile(r"(?<![\w.])([A-Za-z_]\w*)\(")
_YIELDS = phrases.link_to_result(comment="#", other=r"output\b:?")
_AFTER_OPERATOR = re.compile(r"(?:[\w)\]] *[-+*/%]|\bnot|\bdef) *$")
_INPUT = re.compile(r"\bInput\**[ \t]*:|\bFor (?=\w+ *=)", re.IGNORECASE)
_OUTPUT = re.compile(
    r"[\s,;/`*]*(?:Expected )?Output\**[ \t]*:[\s`*]*"
    r"|(?:,[^\n=]{0,80}?)? +the (?:output|result|answer) (?:should be|will be|is) +`?",
    re.IGNORECASE,
)
_MOST_LINES = 40  # of one example

_Found = tuple[int, ast.Call, ast.expr | None]  # offset, call, result


@dataclass(frozen=True)
class _Statement:
    """An assert, or a doctest with the text under it."""

    start: int
    end: int
    test: ast.expr
    output: list[str] | None  # None: an assert


def tested_name(text: str, known: Collection[str]) -> str | None:
    """Name the function that the text's asserts and doctests call."""
    names = [name for found in _statements(text) if (name := subject(found.test))]
    return min(names, key=lambda name: (name in BUILTINS, name in known), default=None)


def shown_name(text: str, known: Collection[str]) -> str | None:
    """Name the function that the looser examples call, if they all call the same one."""
    names = {callee(call) for _, call, result in _sentences(text, known) if result}
    names -= {*BUILTINS, *known}
    return names.pop() if len(names) == 1 else None


def shown_comparison(text: str, name: str) -> Comparison:
    """Derive the rule that the text's own asserts compare by."""
    tests = [found.test for found in _statements(text) if found.output is None]
    return comparison_of([ast.Module([ast.Assert(test) for test in tests], [])], [name])


def find_examples(
    text: str, name: str, parameters: tuple[Parameter, ...] | None, known: Collection[str]
) -> tuple[Example, ...]:
    """Find the examples of `name`. Their values may use the `known` names, and no others."""
    found = _find(text, name, parameters, known)
    if not found and parameters is not None and (misspelt := shown_name(text, known)):
        found = _find(text, misspelt, parameters, known)
    results: dict[str, str | None] = {}
    for _, call, result in sorted(found, key=lambda item: item[0]):
        source = unparse(ast.Call(ast.Name(name), call.args, call.keywords))
        if source and results.get(source) is None:
            results[source] = unparse(result)
    return tuple(Example(call=call, expected=expected) for call, expected in results.items())


def _find(
    text: str, name: str, parameters: tuple[Parameter, ...] | None, known: Collection[str]
) -> list[_Found]:
    found: list[_Found] = []
    statements = list(_statements(text))
    shows_results = any(statement.output for statement in statements)
    prose = list(text)
    for statement in statements:
        call = next(calls(statement.test, [name]), None)
        if call is None:
            continue
        result = _result(statement, call, known, shows_results)
        if result is not None or statement.output != []:
            prose[statement.start : statement.end] = " " * (statement.end - statement.start)
        raises = statement.output and statement.output[0].startswith("Traceback")
        if not raises and _closed([*call.args, *call.keywords], known):
            found.append((statement.start, call, result))
    text = "".join(prose)
    loose = [item for item in _sentences(text, known) if callee(item[1]) == name]
    loose += _inputs_and_outputs(text, name, parameters, known)
    return found + [item for item in loose if _fits(item[1], parameters)]


def _statements(text: str) -> Iterator[_Statement]:
    for mark in phrases.matches(_STATEMENT, text):
        lines = text[mark.end() : mark.end() + phrases.LONGEST].split("\n", 2 * _MOST_LINES)
        if mark[0] == "`":
            lines = [lines[0].partition("`")[0]]
        source = ""
        for count, line in enumerate(lines[:_MOST_LINES], 1):
            source += re.sub(r"^\s*\.\.\.( |$)", "", line) + "\n"
            tree = parse(source.lstrip())
            if tree is None and sum(map(source.count, "([{")) > sum(map(source.count, ")]}")):
                continue
            end = mark.end() + len("\n".join(lines[:count]))
            match tree:
                case ast.Module(body=[ast.Assert(test=test), *_]):
                    yield _Statement(mark.end(), end, test, None)
                case ast.Module(body=[ast.Expr(value=test)]) if mark[1]:
                    yield _Statement(mark.end(), end, test, _output(lines[count:]))
            break


def _output(lines: list[str]) -> list[str]:
    stripped = [line.strip() for line in lines[:_MOST_LINES]]
    ends = (i for i, line in enumerate(stripped) if not line or line.startswith((">>>", "```")))
    return stripped[: next(ends, None)]


def _result(
    statement: _Statement, call: ast.Call, known: Collection[str], shows_results: bool
) -> ast.expr | None:
    """Return the call's result, to be compared as `shown_comparison` says."""
    test, output = statement.test, statement.output
    result = None
    if output is None and (loose := _loose_result(test, call)):
        result = loose if _closed([loose], known) else None
    elif test is call and output:
        # Prose may follow the result without a blank line.
        texts = ("\n".join(output[:count]) for count in range(len(output), 0, -1))
        result = next(filter(None, (phrases.plain(text, known) for text in texts)), None)
    elif test is call and output is not None and shows_results:
        result = ast.Constant(None)
    elif not output or literal(expression(output[0])) is not False:
        match test:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
                other = right if left is call else left if right is call else None
                result = phrases.plain(unparse(other) or "", known)
    return None if result is None or any(calls(result, [callee(call) or ""])) else result


def _loose_result(test: ast.expr, call: ast.Call) -> ast.expr | None:
    """What an assert claims of a call that it wraps, or whose truth alone it tests."""
    match test:
        case ast.Call() if test is call:
            return ast.Constant(True)
        case ast.UnaryOp(op=ast.Not(), operand=operand) if operand is call:
            return ast.Constant(False)
        case ast.Call(args=[first, second]) if callee(test) == "isclose" and first is call:
            return second
        case ast.Compare(left=ast.Call(args=[inner]) as left, ops=[ast.Eq()], comparators=[right]):
            return right if inner is call and callee(left) in ("set", "sorted") else None
    return None


def _closed(nodes: list[ast.AST], known: Collection[str]) -> bool:
    return all(name in BUILTINS or name in known for name in used(nodes))


def _sentences(text: str, known: Collection[str]) -> Iterator[_Found]:
    """Find "f(1) => 2" and its many spellings."""
    for head in phrases.matches(_CALL, text):
        end = phrases.bracket_end(text, head.end() - 1)
        link = _YIELDS.match(text, end) if end else None
        before = text[max(head.start() - 20, 0) : head.start()].rpartition("\n")[2]
        if link is None or _AFTER_OPERATOR.search(before):
            continue
        call = phrases.plain(text[head.start() : end], {*known, head[1]})
        if isinstance(call, ast.Call):
            result = phrases.value_at(text, link.end(), known)
            # "f(0) is undefined" and "f(-1) -> ValueError" show inputs that are not valid.
            if result is not None or not text[link.end() : link.end() + 1].isalpha():
                yield head.start(), call, result


def _inputs_and_outputs(
    text: str, name: str, parameters: tuple[Parameter, ...] | None, known: Collection[str]
) -> Iterator[_Found]:
    """Find "Input: a = 1, b = 2  Output: 3" and "For a = 1 the output should be 3"."""
    order = [parameter.name for parameter in parameters or ()]
    for head, arguments, end in phrases.arguments_after(_INPUT, text, known):
        link = _OUTPUT.match(text, end)
        if not arguments or link is None:
            continue
        named = dict(arguments)
        values = [value for _, value in arguments]
        if set(named) == set(order[: len(arguments)]):
            values = [named[label] for label in order[: len(arguments)]]
        call = ast.Call(ast.Name(name), values, [])
        yield head.start(), call, phrases.value_at(text, link.end(), known)


def _fits(call: ast.Call, parameters: tuple[Parameter, ...] | None) -> bool:
    count = len(call.args) + len(call.keywords)
    if not parameters:
        return count > 0 or parameters is not None
    return sum(not parameter.optional for parameter in parameters) <= count <= len(parameters)
