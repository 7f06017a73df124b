"""Prompts for whole programs that read standard input, and the code in their replies."""

import ast
import re
from itertools import pairwise

from scg.records import Example, Task
from scg.source.blocks import Block, Extracted, bare_blocks, fenced_blocks
from scg.source.names import bound, used
from scg.source.syntax import functions, parse
from scg.values.comparison import Comparison

_INPUT, _OUTPUT = "inputs?|входные данные", "outputs?|выходные данные"
_SAMPLE = "samples?|examples?|примеры?"
# A heading has a line to itself: "-----Sample Input 1-----", "### Output", "Input".
_HEADING = re.compile(
    rf"(?im)^[ \t]*+[-=#*]*+[ \t]*+(?P<sample>(?:{_SAMPLE}|expected)(?: #?\d+)? +)?"
    rf"(?:(?P<input>{_INPUT})|(?P<output>{_OUTPUT})|(?P<examples>{_SAMPLE})"
    r"|notes?|примечание|explanations?|constraints)"
    r"(?P<format> format| specification)?(?: ?#?\d+)?[ \t]*+[:;]?[-=*]*:?[ \t]*\r?$"
    r"|^-----[^\n]+-----[ \t]*\r?$"
)
_STUB = re.compile(r"(?m)^[ \t]*(def \w+ *\(|class Solution\b)")
_ANY_CASE = re.compile(
    r"(?<!In )\b(any|arbitrary|either) (letter )?(case|register)\b|case.insensitive"
)
_TOLERANCE = re.compile(
    r"(?i)(?:error|precision|accura|differ)[^.]{0,200}?(?:10\s*+\^?\s*+\{?\s*+|1e)-\s*(\d+)"
)
_DEFAULT_TOLERANCE = 1e-6
_INERT = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_DOES_IO = re.compile(r"\b(input|print|open)\(|\bstd(in|out)\b")


def script_task(prompt: str, language: str) -> Task | None:
    """None if the prompt ends with starter code for a function or a class."""
    last = max((heading.end() for heading in _HEADING.finditer(prompt)), default=0)
    if _STUB.search(prompt, last):
        return None
    stated = _TOLERANCE.search(prompt)
    tolerance = 10.0 ** -min(max(float(stated[1]), 1), 9) if stated else _DEFAULT_TOLERANCE
    comparison = Comparison(
        mode="tokens",
        abs_tol=tolerance,
        rel_tol=tolerance,
        any_case=_ANY_CASE.search(prompt) is not None,
    )
    return Task(
        prompt=prompt,
        examples=_examples(prompt),
        comparison=comparison,
        language=language,
        script=True,
    )


def _examples(prompt: str) -> tuple[Example, ...]:
    """Pairs of input and output that are marked as samples, or that follow a heading which is."""
    headings = list(_HEADING.finditer(prompt))
    ends = [*(heading.start() for heading in headings[1:]), len(prompt)]
    found, in_examples = [], False
    for (first, end), (second, last) in pairwise(zip(headings, ends, strict=False)):
        in_examples |= bool(first["examples"])
        shown = (in_examples or first["sample"]) and not first["format"]
        if shown and first["input"] and second["output"]:
            text, printed = _body(prompt[first.end() : end]), _body(prompt[second.end() : last])
            if text:
                # What follows a blank line is an explanation.
                printed = re.split(r"\n[ \t]*\n", printed)[0]
                found.append(Example(call=text + "\n", expected=printed + "\n"))
    return tuple(dict.fromkeys(found))


def _body(text: str) -> str:
    text = text.replace("\r\n", "\n")
    fenced = re.match(r"\s*```[^\n]*\n(.*?)```", text, re.DOTALL)
    return (fenced[1] if fenced else text).strip("\n").rstrip()


def extract(reply: str, start: int) -> Extracted | None:
    """The last program in a reply, with the blocks that it needs or that start it, and where."""
    whole = Block(reply[start:], start, len(reply), parse(reply[start:]))
    fenced = [block for block in fenced_blocks(reply, start) if block.code.strip()]
    blocks = [whole] if _is_program(whole) else fenced or list(bare_blocks(reply, start))
    programs = [block for block in blocks if _is_program(block)]
    closed = [block for block in programs if not block.unclosed]
    attempts = [b for b in blocks if b.labelled or _DOES_IO.search(b.code) or _defines(b)]
    main = next(reversed(closed or programs or attempts), None)
    if main is None:
        return None
    parts, at = [main], blocks.index(main)
    body = main.tree.body if main.tree else []
    read, own = used(body), bound(body)
    for block in reversed(blocks[:at]):
        if _defines(block) and block.tree and (bound(block.tree.body) & read) - own:
            parts.insert(0, block)
            read |= used(block.tree.body)
            own |= bound(block.tree.body)
    if main.tree and all(isinstance(node, _INERT) for node in body):
        offered = set(functions(main.tree))
        parts += [b for b in blocks[at + 1 :] if b.tree and used(b.tree.body) & offered][:1]
    code = "\n".join(part.code for part in parts)
    return code, [(part.start, part.end) for part in parts]


def _is_program(block: Block) -> bool:
    if block.tree is None:
        return False
    calls = any(isinstance(node, ast.Call) for node in ast.walk(block.tree))
    return calls and re.search(r"\binput\b|\bopen\(0|\bstdin\b|\bread\(0", block.code) is not None


def _defines(block: Block) -> bool:
    return block.tree is not None and bool(functions(block.tree))
