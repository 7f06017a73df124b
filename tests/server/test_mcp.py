"""The MCP SDK's client against `scg mcp` as a real process."""

import asyncio
import json
import os
import sys

import pytest

from tests.server.serving import MODEL, STORED, code, prompt, write_gate

mcp = pytest.importorskip("mcp")
pytestmark = pytest.mark.slow


def session(folder, flags, *calls):
    """The names of the tools, and each call's result: its content, or its error's text."""

    async def talk():
        arguments = ["-m", "scg", "mcp", "--workers", "1", *map(str, flags)]
        started = mcp.StdioServerParameters(
            command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder
        )
        async with mcp.Client(started) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            results = [await client.call_tool(*call) for call in calls]
        return names, [r.content[0].text if r.is_error else r.structured_content for r in results]

    return asyncio.run(talk())


def test_decide_answers_abstains_and_certifies_no_other_models_code(tmp_path, upstream):
    right, wrong = ({"prompt": prompt(1), "replies": [code(k)] * 3} for k in (1, 2))
    calls = [
        {"prompt": prompt(1)},
        {"prompt": prompt(1, "wrong")},
        right | {"model": MODEL},
        wrong | {"model": MODEL},
        right | {"model": "the agent's own"},
        right,
        {"prompt": prompt(1), "replies": [code(1)], "model": MODEL},
    ]
    score = json.loads(STORED.read_text())["score"] | {"parts": ["examples", "agreement"]}
    flags = ("--gate", write_gate(tmp_path, score=score), "--base-url", upstream.url)
    names, (*results, refused) = session(tmp_path, flags, *(("decide", call) for call in calls))
    assert names == ["check", "decide"]
    assert [(r["outcome"], r["code"] and r["code"].strip(), r["risk_bound"]) for r in results] == [
        *[("answered", code(1), 0.3), ("abstained", None, 0.3)] * 2,
        *[("not_certified", None, None)] * 2,
    ]
    assert "%" not in results[-1]["reason"]
    assert "the number of replies is 1, not 3" in refused


def test_check_follows_the_working_tree(commit, tree):
    source = "def double(n: int) -> int:\n    return {}\n"
    repo = commit({"m.py": source.format("n * 2")})
    (repo / "m.py").write_text(source.format("n * 2 if n < 50 else 0"))
    tree("old", {"m.py": source.format("n * 2")}), tree("new", {"m.py": source.format("n + n")})
    names, (edited, same, missing) = session(
        repo,
        (),
        ("check", {}),
        ("check", {"reference": "../old", "candidate": "../new"}),
        ("check", {"git": "no-such-revision"}),
    )
    assert names == ["check"]
    assert edited["outcome"] == "different" and "double(50)" in edited["report"]
    assert (same["outcome"], same["functions"][0]["function"]) == ("no_difference", "m:double")
    assert "no-such-revision" in missing
