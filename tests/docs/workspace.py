"""The files that the examples name, and the model that they ask."""

import ast
import json
import re
import shutil
import subprocess
from pathlib import Path

from scg.datasets.problems import read_problems
from tests.models.scripted import Answer, Call, chat

_FIXTURES = Path(__file__).with_name("fixtures")
_SOURCE = (_FIXTURES / "my_package" / "small.py").read_text()
_RIGHT = {
    node.name: f"def {node.name}({ast.unparse(node.args)}):\n    {ast.unparse(node.body[-1])}\n"
    for node in ast.parse(_SOURCE).body
    if isinstance(node, ast.FunctionDef)
}
_RIGHT["initials"] = (
    'def initials(name):\n    return "".join(word[0].upper() for word in name.split())\n'
)
_WRONG_CLIP = "def clip(x, top):\n    return top\n"  # passes the prompt's example


def model(call: Call) -> Answer:
    """Answers rightly whichever function a message names, or writes a generator for it."""
    name = next(word for word in re.findall(r"(\w+)\(", call.prompt) if word in _RIGHT)
    code = _RIGHT[name]
    if "generator(rng)" in call.prompt:
        parameters = ast.parse(code).body[0].args.args
        code = f"def generator(rng):\n    return ({'rng.randrange(1, 500), ' * len(parameters)})\n"
    return chat([f"```python\n{code}```"] * call.n)


def _samples(prompts: dict[str, str], clip: list[str]) -> list[dict]:
    return [
        {"task_id": name, "solution": code, "logprobs": [-0.25]}
        for name in prompts
        for code in (clip if name == "clip" else [_RIGHT[name]] * 3)
    ]


def _claim(prompt: str) -> str:
    return " == ".join(re.search(r">>> (.*)\s+(.*)", prompt).groups())


def _repository(folder: Path) -> None:
    git = ["git", "-C", folder, "-c", "user.name=scg", "-c", "user.email=scg@example.com"]
    (folder / "shop").mkdir(parents=True)
    (folder / "shop" / "__init__.py").touch()
    commits = {"Add the fee": "2 * n", "Cap the fee at 50, whatever the amount": "min(2 * n, 50)"}
    for message, result in commits.items():
        (folder / "shop" / "fees.py").write_text(f"def fee(n: int):\n    return {result}\n")
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", message]):
            subprocess.run([*git, *step], check=True, capture_output=True)


def fill(folder: Path) -> None:
    shutil.copytree(_FIXTURES, folder, dirs_exist_ok=True)
    _repository(folder / "my_repo")
    prompts = {p.entry_point: p.task.prompt for p in read_problems(folder / "my_package").problems}
    problems = [
        {"task_id": n, "prompt": p, "canonical_solution": _RIGHT[n], "test": f"assert {_claim(p)}"}
        for n, p in prompts.items()
    ]
    files = {
        "problems": problems,
        "samples": _samples(prompts, [_RIGHT["clip"], _RIGHT["clip"], _WRONG_CLIP]),
        "older": _samples(prompts, [_WRONG_CLIP] * 3),
        # CodeT's four files
        "code_source": problems,
        "test_source": problems,
        "code_predictions": [{"prompt": p, "samples": [_RIGHT[n]] * 3} for n, p in prompts.items()],
        "test_predictions": [{"prompt": p, "samples": [_claim(p)]} for p in prompts.values()],
    }
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    # Of 200 answers, every other one is wrong below a score of 0.4, and one in 20 above it.
    rows = [f"{k / 200},{'true' if k % (2 if k < 80 else 20) else 'false'}\n" for k in range(200)]
    (folder / "table.csv").write_text("score,correct\n" + "".join(rows))
