"""What must hold for any bytes that a program returns, and for any prompt and reply.

Each target raises if it does not. To fuzz one with Atheris, from the repository's root:

    python -m tests.fuzz.parsers encoding|channel|extraction FOLDER -max_total_time=120

The folder gets the seeds below, and keeps the corpus. Nothing here runs a program.
"""

import random
import re
import sys
from contextlib import nullcontext
from pathlib import Path

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["scg"]) if __name__ == "__main__" else nullcontext():
    from scg.execution import outcomes
    from scg.execution.languages.attempts import Built
    from scg.execution.program import Program, pack
    from scg.execution.runner import Runner
    from scg.execution.sandbox import launcher, zygote
    from scg.execution.sandbox.launching import Command
    from scg.execution.sandbox.session import Ending
    from scg.prompts.tasks import parse_task
    from scg.replies.extraction import candidate_from_reply
    from scg.source.syntax import expression
    from scg.targets.matching import same
    from scg.values.comparison import Comparison
    from scg.values.encoding import Undecodable, decode, encode

LANGUAGES = ("python", "cpp", "java", "javascript", "perl")
APART = b"\x1e"  # between a prompt and its reply

_RULES = [Comparison(mode=m) for m in ("exact", "unordered", "elements", "arguments", "tokens")]
_RULES += [Comparison(language=name, tuples_as_lists=True) for name in ("perl", "javascript")]
_RULES += [Comparison(mode="truthy", language=name) for name in ("python", "perl")]
_EXPECTED = [encode(v) for v in (0.125, "7 0.5", [1, "a", {2.5}], ({"k": (1,)}, ([],)))]
_INPUTS = pack(encode((text,)) for text in "abc")


def encoding(data):
    """Bytes are refused, or are a value that can be written, read again, compared and shown."""
    try:
        value = decode(data)
    except Undecodable:
        assert outcomes.describe(data) == "<an unreadable value>" or not outcomes.returned(data)
        return
    line = encode(value)
    assert not set(line) & set(b"\n\t\0")
    assert type(decode(line)) is type(value) or b"deep" in line
    outcomes.describe(data, b"").encode()
    for rule in _RULES:
        for expected in _EXPECTED:
            assert same(data, expected, rule) in (True, False)


class _Harness:
    """In a launcher's place: a harness that starts, and whose program then writes `said`."""

    def __init__(self, said, how, exit_code):
        self.waiting, self._said, self._how, self._exit_code = False, said, how, exit_code

    def run(self, command, seconds, *, head, **_):
        said = b"+\n" * bool(head) + self._said
        self.waiting = self._how == launcher.WAITING
        return launcher.Report(self._how, self._exit_code, said, said, said, 0.0, 0.0)

    def end_process(self):
        self.waiting = False

    def give(self, files): ...

    def tidy(self): ...


class _Replaying(Runner, frozen=True):
    """A runner whose every child writes `said`, and ends in the same way."""

    said: bytes
    ending: int

    def _prepare(self, program, seed):
        exit_code = (0, 1, -11, -25)[self.ending % 4]
        if program.language == "python":
            how = self.ending // 4 % zygote.NOT_CONFINED
            return lambda batch, *_: Ending(
                self.said.split(b"\n", len(batch) + 1)[:-1], how, exit_code, 0.0, 0.0
            )
        harness = _Harness(self.said, self.ending // 4 % launcher.NOT_STARTED, exit_code)
        return Built(harness, Command(["/runtime"], 64), {}, program, b"no memory").attempt


def channel(data):
    """Whatever a child writes, and however it ends, each input gets one outcome."""
    kind, ending = data[:2].ljust(2)
    program = Program("", "f", language="perl" if kind % 3 else "python", script=kind % 3 == 2)
    results = _Replaying(backend="none", said=data[2:], ending=ending).run(program, _INPUTS)
    assert len(results.outcomes) == len(_INPUTS)
    for outcome in results.outcomes:
        assert b"\n" not in outcome
        assert outcomes.status(outcome) != "pass"
        outcomes.describe(outcome).encode()
        if program.language != "python" and outcomes.returned(outcome):
            assert isinstance(decode(outcome), str if program.script else object)


def extraction(data):
    """Any text is a task whose examples are Python, and any reply is code or no code."""
    (kind,) = data[:1].ljust(1)
    prompt, _, reply = (part.decode(errors="surrogateescape") for part in data[1:].partition(APART))
    task = parse_task(prompt, LANGUAGES[kind % 5], scripts=kind % 10 >= 5)
    assert (task.prompt, task.language) == (prompt, LANGUAGES[kind % 5])
    for example in () if task.script else task.examples:
        assert expression(example.call[len(task.entry_point) :]), example
        assert example.expected is None or expression(example.expected), example
    size = len(reply.encode(errors="surrogatepass"))
    candidate = candidate_from_reply(task, reply, logprobs=[-1.0], token_lengths=[size])
    assert candidate.code is None or candidate.code.strip()
    assert candidate.logprobs == (-1.0,)


_VALUES = [
    b'[1,-2.5e3,"a\\n",null,true,{"t":[{"s":[1,{"f":[]}]},{"d":["k",{"b":"ff"}]}]}]',
    b'[{"c":[1.0,{"n":"inf"}]},{"i":"0xff"}]',
    b'{"t":[{"o":["Point",{"d":["x",1]},false]},{"t":[[]]}]}',
    b'{"s":[{"o":["scg.opaque",{"t":["map",true]}]},{"o":["decimal.Decimal","1.5"]}]}',
    b'{"o":["fractions.Fraction","1/8"]}',
    b'{"o":["builtins.range",{"t":[0,5,2]}]}',
    b'{"o":["numpy.ndarray",{"t":[[1,"a",{"s":[2.5]}]]}]}',
    b'[{"o":["scg.list",{"t":[[1,2],0]}]},{"o":["scg.member",{"t":["Suit","CLUB"]}]}]',
    b'{"o":["scg.namedtuple",{"t":["P",{"t":[1,{"o":["scg.iterator",[1]]}]}]}]}',
    b'"7 5e-1"',
]
_LINES = [
    b'.\n1\n"a"\n[1,2]\n',
    b'.\n!R"ValueError: no"\n!L"ran out of memory"\n!F\n',
    b'!S"it does not compile"\n',
    b'.\n{"d":[[1],{"s":[1,true]}]}\n{"t":[{"g":1.5e0},NaN]}\n{"o":"Thread"}\n',
    b'.\n.!R"thrown"\n',
]
_TEXTS = [
    (
        0,
        'import math\ndef twice(x: int) -> int:\n    """\n    >>> twice(2)\n    4\n'
        '    twice(1) => 2\n    For x = 3 the output should be 6\n    """\n',
        "<think>hm</think>\n```python\nK = 2\ndef g(): return K\n```\nThen:\n```py\n"
        "from __future__ import annotations\ndef twice(x):\n    return x * g()\n```",
    ),
    (0, "def twice(x):\n", "    return 2 * x\n\nprint(twice(1))\nThat is all."),
    (
        0,
        "Write a function `half(n)`.\nassert abs(half(1) - 0.5) < 10**-6\n"
        "assert math.isclose(half(3), 1.5, rel_tol=0.1)\nassert set(half([])) == set()",
        "Sure:\ndef half(n):\n    return n / 2\nDone.",
    ),
    (
        0,
        "Input: head = [1,2], pos = 0\nOutput: true\n\nimport re\nclass Solution:\n"
        '    def loops(self, head: Optional[ListNode]):\n        """:rtype: List[bool]"""\n',
        "```python\ndef loops(self, head):\n    return True\n```",
    ),
    (
        5,
        "The error may be 10^{-4}, in any case.\n-----Sample Input-----\n1\n### Sample Output\n2\n",
        "```python\ndef g(n): return n\n```\n```python\ndef main(): print(g(input()))\n```\n"
        "```\nmain()\n```",
    ),
    (
        1,
        '/*\n>>> pick({1, 2}, {{"a", 0x1F}}, (int) 2.5 * 3)\n{1.5f}\n*/\n#include <map>\n'
        "vector<float> pick(set<int> v, map<string, long> m, int k = 1) {\n",
        '```cpp\nint g() { return R"x(})x"[0]; }\n```\n```cpp\nauto pick() { return g(); }\n```',
    ),
    (
        2,
        "import java.util.*;\nclass Picker {\n/**\n * > pick(Arrays.asList(1), new int[]{2 / 1},"
        ' Map.of("a", Math.pow(2, 3)))\n * Optional[1]\n */\n'
        "public Optional<Double> pick(List<Integer> a, int[] b, Map<String, Long> c) {\n",
        "    return Optional.empty();\n}\n}\nThat is all.",
    ),
    (
        3,
        "// pick([1e3], {a: 'b\\u0041'}) == [true, null]\nconst pick = (a, b) => {\n",
        "const _ = require('x')\nfunction pick(a) { return `${a}`.split(/[(]/) }\n",
    ),
    (
        4,
        '# >>> pick([1], {"a" => 2})\n# "x"\nsub pick {\n  my ($a, $b) = @_;\n',
        "```perl\nuse strict;\nsub pick { my $a = shift; $a =~ s/{/x/; return $#$a; }\n```",
    ),
    (6, "Add one.\nExamples\nInput\n1\nOutput\n2\n", "#include <cstdio>\nint main() {\n}\nDone."),
]
SEEDS = {
    encoding: _VALUES,
    channel: [bytes([kind, 0]) + lines for kind in range(3) for lines in _LINES],
    extraction: [bytes([kind]) + p.encode() + APART + r.encode() for kind, p, r in _TEXTS],
}

_ODD = [b"\0", b"\xff", b"\r", b"\n", b"\x0c", b"\\", b"1e999", b"1e300", b"9" * 400]


def edited(data, seeds, rng):
    """A few words or marks are dropped, repeated, or taken from a seed."""
    own, other = (re.findall(rb"(?s)\w+|.", text) for text in (data, rng.choice(seeds)))
    for _ in range(rng.randint(1, 3)):
        at, start = 1 + rng.randrange(len(own) or 1), rng.randrange(len(other))
        taken = other[start : start + rng.randint(1, 8)]
        put = rng.choice(([], taken, own[at : at + 3] * 3, [rng.choice(_ODD)]))
        own[at : at + rng.randrange(4)] = put
    return b"".join(own)


def _mutated(data, most, seed):
    """Edits of bytes alone seldom leave text that parses."""
    if seed % 4:
        return edited(data, SEEDS[target], random.Random(seed))[:most]
    return atheris.Mutate(data, most)


if __name__ == "__main__":
    name, folder, *flags = sys.argv[1:]
    target = next(each for each in SEEDS if each.__name__ == name)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        Path(folder, f"seed-{number}").write_bytes(seed)
    arguments = [name, folder, f"-artifact_prefix={folder}-", "-timeout=20", *flags]
    atheris.Setup(arguments, target, custom_mutator=_mutated)
    atheris.Fuzz()
