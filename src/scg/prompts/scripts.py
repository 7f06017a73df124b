"""Prompts for whole programs that read standard input."""

import re
from itertools import pairwise

from scg.records import Example, Task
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
