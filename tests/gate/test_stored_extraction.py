"""A stored gate finds the same code, and scores the same tokens, in any reply.

The digests were made with release 0.1.0, and are never rewritten.
"""

import hashlib
import json
import random
from pathlib import Path

import pytest

import scg

pytestmark = pytest.mark.slow

FUNCTIONS = [
    "def f(x):\n    return x + 1\n",
    "import math\nK = 1\n\ndef g(x):\n    return x + K\n\ndef f(x):\n    return g(x)\n",
    'def f(x):\n    """Use:\n    ```\n    f(1)\n    ```\n    """\n    return "é</think>"\n',
    "def g(x):\n    return x\n",
    "def f(x):\n    pass\n",
    "def f(x):\n    return (x +",
    "    y = 1\n    return x + y\n",
    "f = lambda x: x + 1\n",
    "def f(x):\n    return g(x)\nn = int(input())\nassert f(n)\nunittest.main()\n",
    "print(f(1))\n",
]
METHODS = [
    "class Solution:\n    def f(self, x):\n        return g(x)\n",
    "def f(self, x):\n    return x\n",
    "        return x + 1\n",
    *FUNCTIONS,
]
SCRIPTS = [
    "n = int(input())\nprint(n + 1)\n",
    "a, b = map(int, input().split())\nprint(g(a))\n",
    "import sys\ndef main():\n    print(sys.stdin.read())\n",
    "main()\n",
    "n = int(input())\n",
    "print(int(input()",
    "def g(x):\n    return x\n",
]
CPP = [
    "int f(int x) {\n    return g(x);\n}\n",
    "#include <vector>\nint g(int x) { return x; }\n",
    "    return x + 1;\n}\n",
    "    return x;\n",
    "int main() { int n; std::cin >> n; }\n",
    "int f(int x) {\n    return (x +",
]
JAVA = [
    "import java.util.*;\nclass Solution {\n    int f(int x) { return g(x); }\n}\n",
    "package a;\nclass Solution {\n    int f(int x) { return x; }\n}\n",
    "static int f(int x) { return g(x); }\n",
    "static int g(int x) { return x; }\n",
    "        return x;\n    }\n}\n",
]
SCRIPTING = [
    "const fs = require('fs');\nfunction f(x) { return g(x); }\n",
    "const g = (x) => { return x; };\n",
    "use strict;\nsub f { return g(@_); }\n",
    "sub g { return 1; }\n",
    "  return 1;\n}\n",
]
WRAPPINGS = [
    *("{}", "{}", " {}", "```LABEL\n{}```\n", "```LABEL\n{}```\n", "```\n{}```", "```LABEL\n{}"),
    *("~~~LABEL\n{}~~~\n", "So: ```LABEL\n{}```", "```LABEL {}```", "````\n{}````\n"),
    *("```bash\n{}```\n", "[BEGIN]\n{}[DONE]\n", "[PYTHON]\n{}[/PYTHON]\n", "{}```\n"),
]
BETWEEN = [
    *("", "", "", "\n", "Here it is:\n", "That's it.\n", "Done\n", "    It adds one.\n"),
    *("<think>\n", "</think>\n", "\n</think>", "No.</think>", "<thinking>hm</thinking>"),
    *("<|endoftext|>", "<|im_end|>\n", "[THINK]", "[/THINK]", "<|channel|>final<|message|>"),
]
STUB, PROSE = 'import re\ndef f(x):\n    """Add one."""\n', "Add one."
CLASS = "Add one.\n\nclass Solution:\n    def f(self, x):\n"
SCRIPT = {"scripts": True}
# Fields of the gate, the prompt, the code that replies are made of, and the digest.
CASES = {
    "stub-1": ({"extraction": 1}, STUB, FUNCTIONS, "58821bf623f7"),
    "class-1": ({"extraction": 1}, CLASS, METHODS, "13ac949dc095"),
    "stub": ({}, STUB, FUNCTIONS, "58821bf623f7"),
    "assert": ({}, f"{PROSE}\nassert f(1) == 2", FUNCTIONS, "4de2842d6d96"),
    "prose": ({}, PROSE, FUNCTIONS, "914a7fb234a0"),
    "fenced": ({}, f"{PROSE}\n```python\n{STUB}```\n", FUNCTIONS, "26b37b3c6be3"),
    "class": ({}, CLASS, METHODS, "dd84a042d73b"),
    "script": (SCRIPT, PROSE, SCRIPTS, "10ea3355a466"),
    "cpp": ({"language": "cpp"}, "#include <map>\nint f(int x) {\n", CPP, "ea5a0081199f"),
    "cpp-script": (SCRIPT | {"language": "cpp"}, PROSE, CPP, "dc84b2fe92bb"),
    "java": (
        {"language": "java"},
        "import a.B;\nclass Solution {\n  int f(int x) {\n",
        JAVA,
        "35d48370bba0",
    ),
    "javascript": (
        {"language": "javascript"},
        "```js\nfunction f(x) {\n```",
        SCRIPTING,
        "505d19d37947",
    ),
    "perl": ({"language": "perl"}, "sub f {\n", SCRIPTING, "3422fa084cb8"),
}


def replies(programs, label):
    rng = random.Random(0)

    def pick(items):
        return items[int(rng.random() * len(items))]  # only `random` is stable across Pythons

    for _ in range(250):
        text = pick(BETWEEN)
        for _ in range(pick([1, 1, 2, 3])):
            text += pick(WRAPPINGS).replace("LABEL", label).format(pick(programs)) + pick(BETWEEN)
        text = text.replace("\n", pick(["\n", "\n", "\n", "\r\n"]))
        # A token a character, each with a value of its own, so that the sum shows which count.
        logprobs = [-(index % 97 + 1) / 128 for index in range(len(text))]
        yield {"response": text, "tokens": list(text), "logprobs": logprobs}


@pytest.mark.parametrize("case", CASES)
def test_the_code_and_its_tokens_are_as_they_were(case, tmp_path):
    fields, prompt, programs, digest = CASES[case]
    stored = json.loads((Path(__file__).parent / "stored" / "gate-1.json").read_text())
    stored |= {"extraction": 2, "score": {"name": "seq", "parts": ["seq"], "version": 1}} | fields
    stored["certificate"]["threshold"] = -1e6
    stored.pop("scores", None)
    (tmp_path / "gate.json").write_text(json.dumps(stored))
    gate = scg.Gate.load(tmp_path / "gate.json")
    rows = replies(programs, fields.get("language", "python"))
    found = [(made.code, made.score) for made in (gate.decide(prompt, [row]) for row in rows)]
    assert hashlib.sha256(json.dumps(found).encode()).hexdigest()[:12] == digest
