"""The two questions that may follow a reply, and how their answers are read. Nothing is run."""

import ast
import re

from scg.records import Task
from scg.replies.extraction import LONGEST_ANSWER
from scg.source.fences import without_fences
from scg.values.parsing import without_warnings

CONFIDENCE = (
    "How likely is it that your solution is correct for every valid input? "
    'Answer with one line, "Probability: " and a number from 0 to 1.'
)
_MOST_CALLS = 8
_LONGEST_LINE = 1000
_NUMBER = r"(?<![\w.-])(\d+(?:\.\d+)?|\.\d+)(?!\w|\.\d)\s*(%|percent|(?:/|out of)\s*\d+)?"


def stated_probability(answer: str) -> float | None:
    """The probability in an answer to CONFIDENCE; None if it states none, or several."""
    text = without_fences(after_thinking(answer), only_labelled=True)
    text = re.sub(r"(?i)\b0 (to|and) 1\b", "", text)
    labelled = re.findall(rf"(?i)probability[\s*\"]*(?::|=|is|of)[\s*\"]*{_NUMBER}", text)
    found = labelled[-1:] or re.findall(_NUMBER, text)
    if len(found) != 1:
        return None
    number, scale = found[0]
    # In a sentence, a bare 0 or 1 is more often about the code than about its chances.
    if not (labelled or scale or "." in number) and text.strip(" \n.*`") != number:
        return None
    whole = float(re.sub(r"\D", "", scale) or 100) if scale else 1.0
    return float(number) / whole if whole and float(number) <= whole else None


def function_names(task: Task, reply: str) -> tuple[str, ...]:
    """The entry point, or for a prompt that names none, the reply's functions with parameters."""
    if task.entry_point:
        return (task.entry_point,)
    return tuple(dict.fromkeys(re.findall(r"(?m)^def (\w+)\((?!\))", after_thinking(reply))))


def ask_for_calls(names: tuple[str, ...], language: str = "python") -> str:
    syntax = "" if language == "python" else "Write them in Python's syntax. "
    return (
        f"Write 5 different example calls of {' or '.join(names)}, with valid literal arguments. "
        f"{syntax}One call a line, and nothing else."
    )


def stated_calls(answer: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """The distinct calls of these functions, wherever in a line they stand."""
    opening = re.compile(rf"(?<!def )(?<!\w)(?:{'|'.join(map(re.escape, names))})\(")
    calls = (
        _leading_call(line[match.start() :][:_LONGEST_LINE])
        for line in after_thinking(answer).splitlines()
        if (match := opening.search(line))
    )
    return tuple(dict.fromkeys(filter(None, calls)))[:_MOST_CALLS]


def _leading_call(text: str) -> str | None:
    for closing in re.finditer(r"\)", text):
        try:
            with without_warnings():  # of odd escapes in strings
                call = ast.parse(text[: closing.end()], mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        nodes = list(ast.walk(call))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        # `f(items)` and `f(...)` show the shape of a call, and give no input.
        vague = any(
            (isinstance(node, ast.Name) and node not in called)
            or (isinstance(node, ast.Constant) and node.value is ...)
            for node in nodes
        )
        return None if vague else text[: closing.end()]
    return None


def after_thinking(answer: str) -> str:
    return answer.rpartition("</think>")[2].partition("<think>")[0][:LONGEST_ANSWER]
