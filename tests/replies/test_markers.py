"""The markers of open models, and what runs on after the code.

The markers are those of vLLM's parsers: https://docs.vllm.ai/en/latest/api/vllm/reasoning/index.html
"""

import pytest

from scg.prompts.tasks import parse_task
from scg.replies.extraction import candidate_from_reply

STUB = parse_task('def f(x):\n    """Add one."""\n')
METHOD = parse_task("Add one.\n\nclass Solution:\n    def f(self, x):\n")
SCRIPT = parse_task("Add one.", scripts=True)
CPP = parse_task("int f(int x) {\n", "cpp")
FUNCTION = "def f(x):\n    return x + 1"
CLASS = "class Solution:\n    def f(self, x):\n        return x + 1"
PROGRAM = "n = int(input())\nprint(n + 1)"
KINDS = {
    "function": (STUB, FUNCTION),
    "method": (METHOD, CLASS),
    "script": (SCRIPT, PROGRAM),
    "cpp": (CPP, "int f(int x) {\n    return x + 1;\n}"),
}


def code(task, reply):
    found = candidate_from_reply(task, reply).code
    return found and found.strip()


def fenced(text):
    return f"```\n{text}\n```\n"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "reply",
    [
        "DRAFT No, even ones.</think>GOOD",
        "DRAFT So it is n // 2.</think>\n\nGOOD",
        "<think>DRAFT It's 'wrong.</think>GOOD",
        "<seed:think>DRAFT</seed:think>GOOD<seed:eos>",
        "<mm:think>DRAFT</mm:think>GOOD[e~[",
        "[THINK]DRAFT[/THINK]GOOD</s>",
        "◁think▷DRAFT◁/think▷GOOD",
        "DRAFT No.<|close|>think<|sep|><|open|>response<|sep|>GOOD<|close|>response<|sep|>",
        "<|channel>thought\nDRAFT<channel|>GOOD<turn|>",
        "<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant<|channel|>final<|message|>"
        "GOOD<|return|>",
        "analysisLet me see.\nDRAFT No.assistantfinalGOOD",
        "<|START_THINKING|>DRAFT<|END_THINKING|><|START_RESPONSE|>GOOD<|END_RESPONSE|>",
        "<think>\nDRAFT</think>\n<answer>\nGOOD\n</answer>",
        "```\nGOOD\n```\n</think>",
        "```\nGOOD\n```\n</think>\nIt adds one.",
        "```\nGOOD\n```\nIt adds one.\n</think>\n",
        "GOOD<|endoftext|>",
        "GOOD<|endoftext|>Another page.\nDRAFT",
        "GOOD<|im_end|>\n<|im_start|>user\nDRAFT",
        "GOOD<|eot_id|>",
        "GOOD<｜end▁of▁sentence｜>",  # noqa: RUF001
        "GOOD<end_of_turn>",
        "```\nGOOD<|EOT|>",
        "[BEGIN]\nGOOD\n[DONE]",
        "[BEGIN]\nGOOD\n[DONE]\nThe next task:\n[BEGIN]\nDRAFT[DONE]",
        "python\nGOOD\n",
        "GOOD\n\nThis solution adds one, as was asked for, and then",
    ],
)
def test_the_answer_is_found(kind, reply):
    task, good = KINDS[kind]
    draft = fenced(good.replace("+ 1", "+ 2"))
    assert code(task, reply.replace("DRAFT", draft).replace("GOOD", good)) == good


@pytest.mark.parametrize(
    "reply",
    ["[THINK]DRAFT", "<|channel|>analysis<|message|>DRAFT", "DRAFT Wrong.</think>I cannot do it."],
)
def test_a_draft_alone_is_no_code(reply):
    assert code(STUB, reply.replace("DRAFT", fenced(FUNCTION))) is None


def test_a_completion_ends_at_the_marker():
    assert code(STUB, "    return x + 1<|endoftext|>import os") == STUB.prompt + "    return x + 1"


@pytest.mark.parametrize("marker", ["</think>", "<think>", "<|endoftext|>", "[DONE]", "</s>"])
@pytest.mark.parametrize(
    "line", ['return x.split("{}")', "return f'{{x}}{}'", 'return """\n{}\n"""', "return x  # {}"]
)
def test_a_marker_in_a_string_or_a_comment_is_code(marker, line):
    program = f"def f(x):\n    {line.format(marker)}"
    assert code(STUB, program) == code(STUB, f"Hm.</think>{fenced(program)}") == program


@pytest.mark.parametrize("kind", ["function", "method"])
@pytest.mark.parametrize(
    "driver",
    [
        "n = int(input())\nprint(n)",
        "for line in sys.stdin:\n    print(line)",
        "unittest.main()",
        "assert 1 == 2",
        "sys.exit(0)",
    ],
)
def test_what_would_stop_the_code_from_loading_is_cut_off(kind, driver):
    task, good = KINDS[kind]
    for reply in (f"{good}\n{driver}\n", fenced(f"{good}\n{driver}")):
        assert code(task, reply) == good


def test_a_call_of_a_function_that_reads_input_is_cut_off():
    program = f"{FUNCTION}\ndef main():\n    print(f(input()))"
    assert code(STUB, f"{program}\nmain()") == program


def test_what_the_function_needs_stays_wherever_it_is():
    program = (
        "def f(x):\n    return T[x]\nT = {}\nT[1] = 2\nif __name__ == '__main__':\n    input()"
    )
    assert code(STUB, f"{program}\nprint(f(int(input())))") == program


def test_the_tokens_of_what_is_cut_off_are_not_scored():
    tokens = ["Hm.</think>", f"{FUNCTION}\n", "print(f(input()))", "<|im_end|>"]
    lengths = list(map(len, tokens))
    made = candidate_from_reply(
        STUB, "".join(tokens), logprobs=[-1, -2, -3, -4], token_lengths=lengths
    )
    assert made.logprobs == (-2,)


@pytest.mark.parametrize(
    "fragment",
    [
        "n = int(input())",
        "import sys\ninput = sys.stdin.readline\nint(input())",
        "print(n, input())",
    ],
)
def test_a_fragment_after_a_script_is_passed_over(fragment):
    assert code(SCRIPT, f"{fenced(PROGRAM)}Note this:\n{fenced(fragment)}") == PROGRAM


def test_a_later_whole_script_is_the_last_word():
    assert code(SCRIPT, fenced("print(input())") + f"Or rather:\n{fenced(PROGRAM)}") == PROGRAM
