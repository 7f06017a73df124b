"""The manual's examples do what their pages say. pages.py has the rules for writing one."""

import json
import os
import shutil
from contextlib import chdir

import pytest

from scg.pipeline.demo import MAX_RISK
from tests.docs import workspace
from tests.docs.pages import PAGES, ROOT, blocks
from tests.docs.reader import Reader
from tests.models.scripted import ScriptedServer, chat

pytestmark = pytest.mark.slow

README, *MANUAL = PAGES


def shell(text):
    return blocks(f"```console\n{text}\n```", "example")


@pytest.fixture(scope="module")
def model():
    with ScriptedServer(workspace.model) as server:
        yield server


@pytest.fixture(scope="module")
def start(tmp_path_factory, model):
    """The folder that each page starts from, and a cache that the pages share."""
    folder, cache = tmp_path_factory.mktemp("start"), os.environ["SCG_CACHE_DIR"]
    workspace.fill(folder)
    with chdir(folder), Reader(model) as reader:
        reader.follow(shell("$ scg run problems.jsonl --model openai:NAME -n 3 --out gate"))
    return folder, cache


@pytest.fixture
def follow(start, model, tmp_path, monkeypatch):
    def follow(page):
        folder, cache = start
        text = page.read_text(encoding="utf-8")
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        (tmp_path / "src").symlink_to(ROOT / "src")  # the reader is in a clone
        monkeypatch.chdir(tmp_path)
        if "$ scg cache" not in text and "\nscg cache" not in text:  # it may clear the cache
            monkeypatch.setenv("SCG_CACHE_DIR", cache)
        with Reader(model) as reader:
            reader.follow(blocks(text, page.name))

    return follow


def test_the_readme_and_its_demo(follow, tmp_path, cli):
    """The tutorial has the demo's problems, and takes its results from the cache."""
    follow(README)
    ended = cli("demo", "--out", "demo")
    summary = json.loads((tmp_path / "demo" / "summary.json").read_text())
    assert ended.status == 0
    assert summary["skipped"] == {}
    assert summary["heldout"]["risk"] < MAX_RISK < summary["base_risk"]
    for part in ("A bug that the examples missed", "Its answer:", "I don't know."):
        assert part in ended.stdout


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.stem)
def test_page(page, follow):
    follow(page)


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\nscg report nowhere\n```", "exited with 2"),
        ("```sh\nscg --version  # exits 1\n```", "exited with 0"),
        ("```sh\ncat nothing | head\n```", "exited with 1"),
        ("```console\n$ echo 12 apples\n13 apples\n```", "It printed"),
        ("<!-- numbers vary: x -->\n```console\n$ echo 12 apples\n13 pears\n```", "It printed"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("```python\nassert False, 'ran'\n```", "ran"),
        ("```sh\necho a && true\n```", "cannot be kept to loopback"),
        ("```sh\necho --ray\n```", "cannot be kept to loopback"),
        ("```python\nray = None\n```", "cannot be kept to loopback"),
        ("```bash\necho a\n```", "known language"),
        ("    echo a", "known language"),
        ("```text\n$ echo a\n```", "never runs"),
        ("<!-- not run -->\n```sh\necho a\n```", "unknown marker"),
    ],
)
def test_a_false_or_hidden_example_fails(page, complaint, model, tmp_path):
    with chdir(tmp_path), Reader(model) as reader, pytest.raises(AssertionError, match=complaint):
        reader.follow(blocks(page, "example"))


def test_a_marked_example_is_not_run(model, tmp_path):
    page = "<!-- not run: x -->\n```sh\nmkdir marked\n```\n```sh\nmkdir unmarked\n```"
    with chdir(tmp_path), Reader(model) as reader:
        reader.follow(blocks(page, "example"))
    assert [path.name for path in tmp_path.iterdir()] == ["unmarked"]


def test_an_example_reaches_no_server_but_its_own(model, tmp_path):
    with ScriptedServer(lambda _: chat(["x"])) as other, chdir(tmp_path), Reader(model) as reader:
        code = f"import urllib.request as r; r.urlopen('{other.url}', b'[]')"
        with pytest.raises(OSError, match="may not reach"):
            reader.follow(blocks(f"```python\n{code}\n```", "example"))
        reader.follow(shell(f'$ python -c "{code}"  # exits 1\n... may not reach ...'))
    assert other.calls == []
