"""The text of a prompt for a function in another language than Python, as a `Task`."""

import ast
import keyword
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from scg.prompts import phrases
from scg.prompts.examples import find_examples
from scg.prompts.functions import parse_stub
from scg.records import Example, Parameter, Task
from scg.source.fences import fences
from scg.source.languages import declared
from scg.source.languages.declared import Type, Unfit, parse_type
from scg.source.languages.definitions import Definition, definitions
from scg.source.languages.lexer import comments, lex
from scg.source.languages.literals import UNKNOWN, Malformed, Reader, is_literal, settle
from scg.source.languages.names import plain_name
from scg.values.comparison import Comparison

_MARGIN = re.compile(r"(?m)^[ \t]*(?:/\*+|\*+/?|//+|#+)(?: |$)|\*/")
_CALL = re.compile(r"(?<![\w$])([A-Za-z_]\w*) ?\(")
_YIELDS = phrases.link_to_result(comment="#|//", other=r"\.equals(?=\()")
_NEXT_LINE = re.compile(r"[ \t;]*(?:(?:#|//)[^\n]*)?\r?\n[ \t]*(?=\S)")
_VALUE_ENDS = re.compile(
    r"[`*]*(?:[.,;]?[ \t]*(?:\r?$|#|//)|[.;]\s|,? +(?:\(|because|since))", re.M
)
_LONGEST = 3000  # characters of an example
_FLOAT32_TOLERANCE = 1e-5


class Stub(NamedTuple):
    """The code in a prompt, and the function that it asks for."""

    code: str
    function: Definition


class _ProseReader(Reader):
    def sequence(self, values: list[Any]) -> Any:
        return values

    def unary(self) -> Any:
        if (self.peek(), self.peek(1)) == ("Optional", "["):  # as Java prints one
            self.at += 1
        boxed = self.at and self.tokens[self.at - 1].text == "Optional"
        value = super().unary()
        return value[0] if boxed and isinstance(value, list) and len(value) == 1 else value


def find_stub(prompt: str, language: str) -> Stub | None:
    if re.search(r"(?m)^[ \t]*def ", prompt) and parse_stub(prompt):
        return None
    blocks = [block.code for block in fences(prompt, language)]
    # A signature in a sentence has no brace.
    quoted = [f"{m[1]} {{}}" for m in phrases.matches(re.compile(r"`([^`\n{]+\));?`"), prompt)]
    for code in (*reversed(blocks), prompt, *quoted):
        found = [each for each in definitions(code, language) if each.name != "main"]
        if found:
            return Stub(code, found[-1])
    return None


def comparison_for(base: Comparison, language: str, returns: str | None) -> Comparison:
    """Allow for the language's own values."""
    least = _FLOAT32_TOLERANCE if declared.has_float32(parse_type(returns, language)) else 0.0
    return replace(
        base,
        language=language,
        tuples_as_lists=True,
        abs_tol=max(base.abs_tol, least),
        rel_tol=max(base.rel_tol, least),
    )


def without_signature(task: Task, language: str) -> Task:
    """The task of a prompt that was written for Python, or in prose."""
    comparison = comparison_for(task.comparison, language, None)
    return replace(task, language=language, comparison=comparison, owner="", returns=None)


def foreign_task(prompt: str, language: str) -> Task | None:
    """None if the prompt shows no signature in that language."""
    stub = find_stub(prompt, language)
    if stub is None:
        return None
    task = interface(stub.function, language)
    in_code = stub.code == prompt
    text = "\n".join(each.text for each in comments(prompt, language)) if in_code else prompt
    examples = _examples(_MARGIN.sub("", text), task)
    if in_code and not examples:
        examples = _examples(prompt[: stub.function.start], task)
    return replace(task, prompt=prompt, examples=examples)


def interface(function: Definition, language: str) -> Task:
    """The task that a signature alone sets."""
    parameters = tuple(
        Parameter(
            name=name if name.isidentifier() and not keyword.iskeyword(name) else f"argument{n}",
            annotation=declared.annotation(parse_type(written, language)),
            optional=optional,
            declared=written,
        )
        for n, (name, written, optional) in enumerate(function.parameters or (), 1)
    )
    return Task(
        prompt="",
        entry_point=function.name,
        parameters=None if function.parameters is None else parameters,
        comparison=comparison_for(Comparison(), language, function.returns),
        language=language,
        owner=function.owner,
        returns=function.returns,
    )


def parameter_types(task: Task, count: int) -> list[Type]:
    """The types that take `count` arguments. Raises `Unfit` if there cannot be so many."""
    stated = [p for p in task.parameters or () if p.declared is not None]
    if not stated:
        return [declared.ANY] * count
    if not sum(not p.optional for p in stated) <= count <= len(stated):
        raise Unfit(f"{count} arguments")
    return [parse_type(p.declared, task.language) for p in stated[:count]]


def settled(task: Task, arguments: list[Any], result: Any) -> tuple[tuple[Any, ...], Any]:
    """A call's literals, as the task's types read them. Raises `Unfit`."""
    types, language = parameter_types(task, len(arguments)), task.language

    def read(value: Any, kind: Type) -> Any:
        return declared.fit(settle(value, kind, language), kind, language)

    values, returns = tuple(map(read, arguments, types)), parse_type(task.returns, language)
    return values, result if result is UNKNOWN else read(result, returns)


def _examples(text: str, task: Task) -> tuple[Example, ...]:
    found: dict[str, str | None] = {}
    for arguments, result in list(_calls(text, task)) or _inputs_and_outputs(text, task):
        try:
            values, expected = settled(task, arguments, result)
        except Unfit:
            continue
        call = f"{task.entry_point}({', '.join(map(_source, values))})"
        if found.get(call) is None:
            found[call] = None if result is UNKNOWN else _source(expected)
    return tuple(Example(call=call, expected=expected) for call, expected in found.items())


def _source(value: Any) -> str:
    """As `repr`, but the same in every process."""
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_source, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k!r}: {_source(v)}" for k, v in value.items()) + "}"
    return repr(value)


def _calls(text: str, task: Task) -> Iterator[tuple[list[Any], Any]]:
    name = plain_name(task.entry_point or "")
    prompted_names = set(map(plain_name, re.findall(r">>> *(\w+)\(", text)))
    if len(prompted_names) == 1 and name not in plain_name(text):  # it is misspelt
        name = prompted_names.pop()
    heads = (head for head in _CALL.finditer(text) if plain_name(head[1]) == name)
    for head in islice(heads, 100):
        before = text[max(head.start() - 80, 0) : head.start()].rpartition("\n")[2].strip()
        arguments, end = _read(text, head.end() - 1, task.language, arguments=True)
        prompted = before.strip(">") == "" and before != ""
        link = _YIELDS.match(text, end) or (_NEXT_LINE.match(text, end) if prompted else None)
        if arguments is UNKNOWN or link is None or before.endswith(("(", "!", "+", "*")):
            continue
        if task.parameters is not None and len(arguments) > len(task.parameters):
            continue
        result, end = _read(text, link.end(), task.language, arguments=False)
        if not _VALUE_ENDS.match(text, end):
            result = UNKNOWN
        # "f(-1) is undefined" shows an input that is not valid.
        if result is not UNKNOWN or prompted or not text[link.end() : link.end() + 1].isalpha():
            yield arguments, result


def _read(text: str, start: int, language: str, *, arguments: bool) -> tuple[Any, int]:
    reader = _ProseReader(lex(text[start : start + _LONGEST], language), language)
    try:
        value = reader.items() if arguments else reader.unary()
        if is_literal(value):
            return value, start + reader.tokens[reader.at - 1].end
    except (Malformed, RecursionError):
        pass
    return UNKNOWN, start


def _inputs_and_outputs(text: str, task: Task) -> Iterator[tuple[list[Any], Any]]:
    """Prose with no call in it, such as "Input: n = 5  Output: 1", is as in Python."""
    if task.language == "cpp":
        brackets = {"{": "[", "}": "]"}
        text = re.sub(r'"[^"\n]*"|[{}]', lambda piece: brackets.get(piece[0], piece[0]), text)
    for example in find_examples(text, task.entry_point or "", task.parameters, ()):
        try:
            arguments = ast.literal_eval(f"[{example.call.partition('(')[2][:-1]}]")
            result = ast.literal_eval(example.expected) if example.expected else UNKNOWN
        except (ValueError, SyntaxError, TypeError):
            continue
        yield arguments, result
