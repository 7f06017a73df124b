"""From edits and a scripted model to a gate, and new edits through each of its doors."""

import json
import re

import pytest

import scg
from scg.errors import InputError
from tests.gate.test_live import prompt
from tests.models.scripted import ScriptedServer, chat
from tests.server.serving import STORED

pytestmark = pytest.mark.slow
BEFORE = "def f(n: int):\n    return n\n"


def patch(k):
    return f"@@ -2 +2 @@\n-    return n\n+    return n + {k}\n"


def after(k):
    return BEFORE.replace("return n", f"return n + {k}")


def model(call):
    assert BEFORE in call.prompt and "whole new file" in call.prompt
    return chat([patch(re.search(r"Add (\d+)", call.prompt)[1])] * call.n)


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(model) as running:
        yield running


@pytest.fixture(scope="module")
def gate(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    rows = [
        {"task_id": k, "before": BEFORE, "instruction": f"Add {k}.", "test": f"assert f(0) == {k}"}
        for k in range(1, 21)
    ]
    (folder / "p.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = {"sampling": {"base_url": server.url, "n": 1}, "workers": 1}
    assert scg.run(folder / "p.jsonl", model="openai:m", out=folder, **options).summary.certified
    return folder / "gate.json"


def test_ask(cli, gate, server, tmp_path):
    (tmp_path / "m.py").write_text(BEFORE)
    ended = cli("ask", "Add 70.", "--before", "m.py", "--gate", gate, "--base-url", server.url)
    assert (ended.status, ended.stdout) == (0, after(70))
    (tmp_path / "m.diff").write_text(patch(1).replace("-    return n", "-    return m"))
    ended = cli("ask", "Add 1.", "--before", "m.py", "--gate", gate, "--replies", "m.diff")
    assert ended.status == 1 and "does not fit the code" in " ".join(ended.stderr.split())


def test_decide(gate):
    reply = {"response": patch(70), "logprobs": [0.0]}
    assert scg.Gate.load(gate).decide("Add 70.", [reply], before=BEFORE).code == after(70)


def test_one_patch_is_scored_by_the_visible_tests(gate):
    def decide(code):
        reply = {"response": code, "logprobs": [0.0]}
        return scg.Gate.load(gate).decide("Add 70.\nassert f(1) == 71", [reply], before=BEFORE)

    assert [decide(after(k)).score for k in (70, 7)] == [1, 0.2]


def test_serve(gate, server):
    pytest.importorskip("fastapi")
    from tests.server.serving import Served

    with Served(gate, server) as served:
        reply = served.ask("Add 70.", model="m", extra_body={"before": BEFORE})
    assert reply.choices[0].message.content == after(70)


def test_a_bound_for_one_kind_is_none_for_another(gate):
    with pytest.raises(InputError, match=r"asks for a function.*Give the code to change"):
        scg.Gate.load(gate).decide(prompt(1), [after(1)])
    with pytest.raises(InputError, match=r"asks for an edit.*asked for a function"):
        scg.Gate.load(STORED).decide("Add 1.", [after(1)] * 3, before=BEFORE)
