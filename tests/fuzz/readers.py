"""Fuzz the readers of problems, samples, tables and rules with Atheris.

    python tests/fuzz/readers.py FOLDER -max_total_time=120

FOLDER keeps the corpus. Any bytes must give a result or an InputError. The property tests in
tests/formats/test_any_file.py use the same seeds and readers.
"""

import contextlib
import json
import sys
import tempfile
from functools import cache
from pathlib import Path

STUB = 'def f(x):\n    """Add one.\n    >>> f(1)\n    2\n    """\n'
METHOD = "class Solution:\n    def f(self, x: ListNode) -> int:\n        "
CODE = "def f(x):\n    return x + 1\n"
NATIVE = {"task_id": "1", "prompt": STUB, "canonical_solution": "    return x + 1\n"}
PROBLEMS = [
    NATIVE
    | {"entry_point": "f", "references": [CODE], "compare": "exact", "atol": 0.5}
    | {"test": "def check(candidate):\n    assert abs(candidate((1, {2: 3})) - 2) < 1e-3\n"}
    | {"contract": "x > 0", "rules": ["x >= 0"], "checker": "def checker(a, b, c): ..."}
    | {"base_input": [[[1, {"2": 3}]]], "plus_input": [[[2, {}]]]},
    {"task_id": "m", "prompt": METHOD, "canonical_solution": "return 1"}
    | {"test": "s = Solution()\nassert s.f(ListNode(1)) == 1"},
    {"task_id": 2, "text": "Add one.", "code": CODE, "test_list": ["assert f(1) == 2"]}
    | {"test_imports": ["import math"], "test_setup_code": ""}
    | {"test": "inputs = [[1], [-inf]]\nfor x in inputs:\n    assertion(f(*x), 2, 0.01)\n"},
    {"problem_id": 3, "question": "Add one.\n-----Input-----\nA number.\n", "starter_code": ""}
    | {"solutions": json.dumps(["print(int(input()) + 1)\nreturn"])}
    | {"input_output": json.dumps({"inputs": ["1\n", [2]], "outputs": ["2\n", [[3]]]})},
    {"id": 4, "question": "Input: x = [1]\nOutput: 2", "starter_code": METHOD}
    | {"solutions": [METHOD + "return 2"]}
    | {"input_output": {"fn_name": "f", "inputs": [[[1]], [[2]]], "outputs": [2, 3]}},
    {"id": 5, "question": "Add one.", "solutions": [CODE]}
    | {"input_output": {"fn_name": "f", "inputs": [[{"1": 2}]], "outputs": [[2]]}},
    {"slug_name": "add", "pretty_content": ["<p>Add.</p>"], "prompt": METHOD, "entry_point": "f"}
    | {"solutions": [{"solution": METHOD + "return 2"}]}
    | {"test_cases": json.dumps([{"input": [[1]], "expected": 2}])}
    | {"evaluate_offline": "def evaluate_offline(a, b, c):\n    return b == c"}
    | {"generator_code": "def generate_test_case():\n    return [1]"},
    {"task_id": "JavaScript/6", "prompt": "// Add one.\nfunction f(x) {\n", "entry_point": "f"}
    | {"canonical_solution": "  return x + 1\n}\n", "test": "console.assert(f(1) === 2)"},
]
CHOICE = {
    "message": {"content": CODE},
    "logprobs": {"content": [{"token": CODE, "logprob": -1, "bytes": [100]}]},
}
SAMPLES = [
    {"task_id": 1, "solution": CODE, "score": 0.5, "verbal": 0.5, "language": "python"}
    | {"logprobs": [-1, -2], "tokens": [3, len(CODE) - 3], "proposed": ["f(1)"]},
    {"task_id": "1", "response": f"```python\n{CODE}```", "logprobs": [-1], "tokens": ["x"]},
    {"task_id": "1", "completion": "    return x\n", "asserts": ["assert f(1)"]},
    {"custom_id": "1", "response": {"status_code": 200, "body": {"choices": [CHOICE]}}},
    {"custom_id": "1", "response": None, "error": {"message": "Too long"}},
    {"eval": {"1": [{"solution": CODE}]}},
    {"1": [{"solution": CODE}]},
    [[CODE, CODE]],
]
SEEDS = {
    "problems": PROBLEMS,
    "samples": SAMPLES,
    "table": [{"task_id": 1, "score": 0.5, "correct": True}],
    "rules": [{"1": ["x >= 0"]}],
    "python": [],
}
TEXTS = {
    "table": ['Title\nscore;correct;task_id\n0,5;yes;a\n"1e3";0;b\n', "score,correct\n5%,TRUE\n"],
    "python": [f"# coding: latin-1\nfrom . import a\nimport b.c\nK = 1\n@cache\n{STUB}    pass\n"],
}


@cache
def _known_problems():
    from scg.datasets.problems import read_problems

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p").write_text(json.dumps(NATIVE))
        return read_problems(Path(folder, "p"))


def read(kind, data, folder):
    from scg.datasets.overrides import read_rules
    from scg.datasets.problems import read_problems
    from scg.datasets.samples import read_samples
    from scg.datasets.tables import read_table

    path = Path(folder, "file.py" if kind == "python" else "file")
    path.write_bytes(data)
    if kind == "samples":
        return read_samples(path, _known_problems())
    if kind == "rules":
        return read_rules(path, ["1"])
    return read_table(path) if kind == "table" else read_problems(path)


def places(value, path=()):
    """The path of each value inside `value`."""
    inner = enumerate(value) if isinstance(value, list) else ()
    for key, item in value.items() if isinstance(value, dict) else inner:
        yield (*path, key), item
        yield from places(item, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


# An input's first byte says what the rest is: a whole file, or one field of a seed. Most edits
# to a whole file only break its JSON.
FIELDS = [
    (kind, row, *place) for kind, rows in SEEDS.items() for row in rows for place in places(row)
]


def _one_input(data, folder):
    from scg.errors import InputError

    choice, data = (data or b"\0")[0] % (len(SEEDS) + len(FIELDS)), data[1:]
    if choice < len(SEEDS):
        kind = list(SEEDS)[choice]
    else:
        kind, row, path, _ = FIELDS[choice - len(SEEDS)]
        new = data.decode("utf-8", "surrogateescape")
        with contextlib.suppress(ValueError, RecursionError):
            new = json.loads(new)
        data = json.dumps(replaced(row, path, new)).encode()
    with contextlib.suppress(InputError):
        read(kind, data, folder)


def _seed_inputs():
    for number, (kind, rows) in enumerate(SEEDS.items()):
        for text in [*map(json.dumps, rows), *TEXTS.get(kind, ())]:
            yield bytes([number]) + text.encode()
    for number, (*_, value) in enumerate(FIELDS, len(SEEDS)):
        yield bytes([number]) + (value if isinstance(value, str) else json.dumps(value)).encode()


def main():
    import atheris

    with atheris.instrument_imports(include=["scg"]):
        import scg.datasets.overrides  # noqa: F401

    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(_seed_inputs()):
        (corpus / f"seed-{number}").write_bytes(data)
    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, lambda data: _one_input(data, folder))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
