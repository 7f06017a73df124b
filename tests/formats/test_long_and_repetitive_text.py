"""A model that is stuck repeats itself. At these sizes, quadratic work would never end."""

import pytest

from scg.errors import InputError
from scg.prompts.starters import plain_text
from scg.prompts.tasks import PROMPT, parse_task, task_of_version
from scg.replies.extraction import REPLY, candidate_from_reply
from scg.source.languages.lexer import lex

PYTHON, CPP = parse_task("def f(x):\n"), parse_task("int f(int x) {\n", "cpp")
METHOD = parse_task("Do it.\n\nclass Solution:\n    def f(self, x):\n")
SCRIPT = parse_task("Read a number.", scripts=True)
LONG = 199_000


def fenced(code):
    return f"```\n{code}\n```\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "head", "unit", "tail"),
    [
        (PYTHON, "```", " ", "`"),
        (PYTHON, "a: ", " ", "b c"),
        (CPP, "", "(aaaaaaa", ""),
        (CPP, "so ", "return ", ""),
    ],
    ids=["spaces after a fence", "spaces after a colon", "brackets", "returns"],
)
def test_a_long_run_is_no_code(task, head, unit, tail):
    assert candidate_from_reply(task, head + unit * (LONG // len(unit)) + tail).code is None


def test_comments_that_never_end():
    code = "sub f {" + "/*a" * (LONG // 8) + "}\n"
    assert candidate_from_reply(parse_task("sub f {}", "perl"), f"```\n{code}```").code == code


def test_raw_strings_that_never_end():
    source = 'R"a(})a"' + "".join(f'R"t{n}(\n' for n in range(20_000))
    assert [token.text for token in lex(source, "cpp")[:4]] == ['R"a(})a"', "R", '"', "t0"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "link", "main"),
    [
        (PYTHON, "a{} = a{}\n", "def f(x): return a0"),
        (METHOD, "a{} = a{}\n", "class Solution:\n    def f(self, x): return a0"),
        (CPP, "int a{}() {{ return a{}(); }}\n", "int f(int x) { return a0(); }"),
    ],
    ids=["function", "method", "cpp"],
)
def test_a_long_chain_of_helpers_is_kept_whole(task, link, main):
    chain = [link.format(n, n + 1) for n in reversed(range(4000))]
    code = candidate_from_reply(task, fenced("".join(chain)) + fenced(main)).code
    assert [line for line in code.splitlines(keepends=True) if line.strip()][:4000] == chain


def test_a_script_takes_a_chain_of_blocks():
    blocks = [f"def a{n}(): return a{n + 1}()" for n in reversed(range(1500))]
    reply = "".join(map(fenced, ["def unused(): pass", *blocks, "a0(input())"]))
    assert candidate_from_reply(SCRIPT, reply).code.split("\n\n")[:-1] == blocks


@pytest.mark.parametrize("head", ["", "Input", "The error is 10"])
def test_spaces_in_a_statement(head):
    task = parse_task(head + " " * LONG + "x", scripts=True)
    assert (task.examples, task.comparison.abs_tol) == ((), 1e-6)


def test_inputs_that_run_into_each_other():
    assert parse_task("Write a function `f`.\n" + "Input: 1 " * 5000).examples == ()


def test_numbers_too_long_for_int():
    assert parse_task("error 10^-" + "9" * 5000, scripts=True).comparison.abs_tol == 1e-9
    assert plain_text(f"<p>a&#{'9' * 5000};b</p>") == "a\ufffdb"


@pytest.mark.parametrize("value", ["(int) (1e300 * 1e300)", "(double) " + "9" * 400], ids=len)
def test_a_cast_that_overflows_is_no_example(value):
    task = parse_task(f"// f({value}) == 1\n// f(2) == 3\nint f(int x) {{", "cpp")
    assert [example.call for example in task.examples] == ["f(2)"]


def test_deep_nesting():
    (parameter,) = parse_task("int f(int" + "..." * 2000 + " a) {", "java").parameters
    assert parameter.name == "a"
    assert parse_task("assert abs(f(1) - 2) < " + "10**" * 1200 + "1").prompt


def test_an_entry_point_is_not_a_pattern():
    assert candidate_from_reply(METHOD, "I cannot.", entry_point="f(").code is None


def test_a_cycle_is_shown_only_in_a_linked_list():
    prompt = (
        "Input: head = [1], pos = 0\nOutput: true\n\nclass Solution:\n  def f(self, head: {}):\n"
    )
    (example,) = parse_task(prompt.format("ListNode")).examples
    assert example.call == "f(linked_list([1], cycle=0))"
    assert parse_task(prompt.format("Union[ListNode, None]")).examples == ()


def test_text_over_the_limit_is_refused():
    with pytest.raises(InputError, match="the reply is over the limit of 4,194,304 characters"):
        candidate_from_reply(PYTHON, "x" * (REPLY.most + 1))
    for version in (1, 2):
        with pytest.raises(InputError, match="the prompt is over the limit"):
            task_of_version(version, "x" * (PROMPT.most + 1), "python", scripts=False)
