import ast
import math

import pytest

from scg.errors import InputError
from scg.prompts.tasks import parse_task
from scg.replies.extraction import candidate_from_reply
from scg.replies.tokens import LOGPROB_FLOOR, align_tokens

TEXT = parse_task("Add one.\nassert f(1) == 2")
STUB = parse_task('def f(x):\n    """Add one."""\n')
GOOD = "def f(x):\n    return x + 1\n"
DRAFT = "def f(x):\n    return x\n"


def code(reply, task=TEXT):
    return candidate_from_reply(task, reply).code


def same(left, right):
    return ast.dump(ast.parse(left)) == ast.dump(ast.parse(right))


@pytest.mark.parametrize("task", [TEXT, STUB])
@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f" {GOOD}",
        f"```python\n{GOOD}```",
        f" Here it is:\n```\n{GOOD}```\nIt adds one.",
        f"Here it is: ```Python3\n{GOOD.rstrip()}```",
        f"~~~py\n{GOOD}~~~".replace("\n", "\r\n"),
        f"```python\n{GOOD}",
        f"Here it is:\n\n{GOOD}\nIt's simple.",
        f"[PYTHON]\n{GOOD}[/PYTHON]",
        f"{GOOD}```\nUse it:\n```python\nprint(f(1))\n```",
        "1. Write:\n   ```python\n   def f(x):\n       return x + 1\n   ```",
        f"```bash\npip install x\n```\n```python\n{GOOD}```\n```python\nx = f(1)\nprint(x)\n```",
        f"```python\n{GOOD}```\n```python\ndef test_f():\n    assert f(1) == 2\n```",
        f"```python\n{GOOD}>>> f(1)\n2\n```",
        f"<think>\n```python\n{DRAFT}```\n</think>\n{GOOD}",
        f"Perhaps\n```python\n{DRAFT}```\n</think>\n{GOOD}",
        f"Yours:\n```python\n{DRAFT}```\nFixed:\n```python\n{GOOD}```",
        f"```python\n{GOOD}```\nOr:\n```python\ndef f(x):\n    y = x",
        f"```python\n{GOOD}```\nIt had been:\n```python\ndef f(x):\n    pass\n```",
        f"```python\n{GOOD}\ndef main():\n    print(f(",
        f"{GOOD}\nprin",
        f"Sure\n{GOOD}That's it.",
    ],
)
def test_the_definition_is_found(reply, task):
    assert same(code(reply, task), GOOD)


def test_nothing_is_cleaned_out_of_the_block():
    program = (
        "import math\nK = 1\ndef g(x):\n    return x + K\ndef f(x):\n    return g(x)\nprint(f(5))\n"
    )
    assert code(f"```python\n{program}```") == program


def test_a_fence_inside_a_docstring():
    program = 'def f(x):\n    """Use:\n    ```\n    f(1)\n    ```\n    """\n    return x + 1\n'
    assert code(program) == code(f"```python\n{program}```") == program


def test_other_blocks_supply_what_the_solution_needs():
    first = "import math\nT = {}\nT[1] = 2\n"
    main = "def f(x):\n    return g(T[x])\n"
    later = "def g(y):\n    return math.floor(y)\n"
    blocks = [first + "x = input()\n", main, later + "print(f(1))\n"]
    assert same(code("".join(f"Then:\n```python\n{b}```\n" for b in blocks)), first + later + main)


def test_the_preamble_is_supplied_after_future_imports():
    preamble = "from typing import List\ndef g(x):\n    return x\n"
    future = "from __future__ import annotations\n"
    task = parse_task(preamble + "def f(x: List):\n    'Add one.'\n")
    assert same(code(f"```python\n{future}{GOOD}```", task), future + preamble + GOOD)
    assert code(preamble + GOOD, task) == preamble + GOOD


@pytest.mark.parametrize(
    "completion",
    [
        "    y = 1\n    return x + y\n",
        "  y = 1\n  return x + y\n",
        "y = 1\n    return x + y",
        "    y = 1\n    return x + y\n\nThis adds one, doesn't it?",
        "    y = 1\n    return x + y\n\ndef g(a,\n",
        "    y = 1\n    return x + y\n```\nDone.",
        "    y = 1\n    return x + y\nOr else:\ndef f(x):\n    return x\n",
        "The body:\n```python\n    y = 1\n    return x + y\n```",
    ],
)
def test_a_completion_continues_the_prompt(completion):
    assert same(code(completion, STUB), STUB.prompt + "    y = 1\n    return x + y")


@pytest.mark.parametrize("task", [TEXT, STUB])
@pytest.mark.parametrize(
    "reply", ["", "Sorry", " I cannot do that.", "Answer: 42", f"<think>\n{GOOD}", "```\n```"]
)
def test_no_code(reply, task):
    assert code(reply, task) is None


@pytest.mark.parametrize(
    "reply",
    [
        "```python\ndef f(x):\n    y = 1\n    return (x +",
        "```\ndef g(x):\n    return x\ndef f(x):\n    return (x +\n```",
        "Here:\ndef f(x):\n    y = 1\n    return (x +\nDone.",
        "    y = 1\n    return (x +",
    ],
)
def test_broken_code_stays_code(reply):
    program = code(reply, STUB)
    assert "return (x +" in program
    with pytest.raises(SyntaxError):
        ast.parse(program)


def test_a_function_of_another_name_is_still_code():
    assert code("```python\ndef g(x):\n    return x\n```") == "def g(x):\n    return x\n"


TOKENS = ["<think>é漢😀</think>", "```python\n", "def f(x):\n", "    return 'é'\n", "```", ""]
LOGPROBS = [-1.0, -2.0, -3.0, -9999.0, -5.0, -6.0]


def scored(lengths, logprobs=LOGPROBS):
    reply = "".join(TOKENS)
    return candidate_from_reply(TEXT, reply, logprobs=logprobs, token_lengths=lengths).logprobs


def test_only_the_tokens_of_the_code_are_scored():
    assert scored([len(token.encode()) for token in TOKENS]) == (-3.0, LOGPROB_FLOOR)


@pytest.mark.parametrize("lengths", [None, [len(token) for token in TOKENS]])
def test_all_tokens_are_scored_when_their_places_are_unknown(lengths):
    assert scored(lengths) == (-1.0, -2.0, -3.0, LOGPROB_FLOOR, -5.0, -6.0)


def test_missing_logprobs_are_none():
    assert scored(None, None) is None
    assert scored(None, []) is None


@pytest.mark.parametrize("bad", [math.nan, 0.5, "-1", None, False])
def test_bad_logprobs(bad):
    with pytest.raises(InputError, match="log-probability 2 is"):
        scored(None, [-1.0, bad])


def test_alignment():
    assert align_tokens("aé", ["hm", "m a", b"\xc3", b"\xa9 ", "STOP"]) == [0, 1, 1, 1, 0]
    assert align_tokens("abc", ["a", "x"]) is None
