"""`scg cache`, and the caches of earlier and later releases."""

import fcntl
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import scg
from scg.datasets import downloads
from scg.execution.languages import builds, kits
from scg.models import Reply
from scg.records import Verdict
from scg.store import Store

STORED = Path(__file__).with_name("stored")
KIT = "kits/perl-0123456789abcdef"
DOWNLOAD = f"downloads/{downloads.FILES[0]}"
USERS = (
    *("notes.sqlite", "cache-v1.sqlite.copy", "builds/app", "builds/ab/notes.txt"),
    *("kits/perl-tools/a.pl", "downloads/film.mp4"),
)


def make(path, size=1000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))


def names(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def restore(sample, path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript((STORED / sample).read_text())


@pytest.fixture
def filled(cache):
    with Store.open() as results, Store.open(paid=True) as replies:
        results.put("result", os.urandom(500_000))
        replies.put("reply", Reply(text="paid for"))
    builds.put("ab" * 32, {"solution": os.urandom(2000)})
    for name in (f"{KIT}/harness.pl", DOWNLOAD, f"{DOWNLOAD}.part", *USERS):
        make(cache / name)
    return cache


def test_sizes_by_kind_count_only_what_scg_made(cli, filled):
    shown = json.loads(cli("cache", "--json").stdout)
    ours = sum((filled / name).stat().st_size for name in names(filled) - set(USERS))
    assert (shown["folder"], shown["total"], shown["reply_records"]) == (str(filled), ours, 1)
    sizes = shown["bytes"]
    assert sizes["results"] > 500_000 > sizes["replies"] > 0
    assert (sizes["builds"] // 1000, sizes["downloads"]) == (3, 2000)
    assert "Downloads 2.0 kB" in " ".join(cli("cache").stdout.split())


@pytest.mark.parametrize("how", ["clear", "--clear"])
def test_a_plain_clear_keeps_the_replies_and_says_so(cli, filled, how):
    ended = cli("cache", how)
    assert ended.status == 0 and "cost money. `scg cache clear --all`" in ended.stdout
    assert names(filled) == {"cache-v1.sqlite", *USERS}
    with Store.open(paid=True) as store:
        assert store.get("reply", Reply).text == "paid for"


def test_clearing_all_leaves_the_users_files_even_on_a_full_disk(cli, filled, files_limited_to):
    before = json.loads(cli("cache", "--json").stdout)["total"]
    with files_limited_to(0):
        ended = cli("cache", "clear", "--all", "--json")
    cleared = json.loads(ended.stdout)
    assert (cleared["total"], cleared["freed"]) == (0, before)
    assert names(filled) == set(USERS)


def test_a_plain_clear_needs_no_room(cli, filled, files_limited_to):
    with files_limited_to(0):
        ended = cli("cache", "clear")
    assert ended.status == 0 and "Kept" in ended.stdout
    assert not (filled / "results-v1.sqlite").exists()


def test_all_without_clear_removes_nothing(cli, filled):
    before = names(filled)
    assert cli("cache", "--all").status == 2
    assert names(filled) == before


@pytest.mark.parametrize("action", ["show", "clear"])
def test_a_folder_that_does_not_exist_is_not_made(cli, cache, action):
    shutil.rmtree(cache)
    assert json.loads(cli("cache", action, "--json").stdout)["total"] == 0
    assert not cache.exists()


def test_a_kit_in_use_and_a_download_under_way_are_kept(cli, cache):
    kits.make_once(cache / KIT, lambda folder: make(folder / "harness.pl"))
    make(cache / f"{DOWNLOAD}.part")
    with open(cache / f"{DOWNLOAD}.lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "a running scg is using" in cli("cache", "clear", "--all").stdout
    assert {f"{KIT}/harness.pl", f"{DOWNLOAD}.part"} <= names(cache)


def test_a_run_is_the_same_if_the_cache_is_cleared_at_each_step(cli, commands, tmp_path):
    def run(out, progress=None):
        files = tmp_path / "problems.jsonl", tmp_path / "samples.jsonl"
        scg.run(files[0], samples=files[1], score="norm", workers=1, out=out, progress=progress)
        return {path.name: path.read_bytes() for path in out.iterdir()}

    freed = []

    def clear(*_):
        freed.append(json.loads(cli("cache", "clear", "--json").stdout)["freed"])

    assert run(tmp_path / "cleared", clear) == run(tmp_path / "calm")
    assert sum(map(bool, freed)) >= 6


def test_generated_replies_outlive_a_plain_clear_only(cli, commands, model):
    for clear, requests in (((), 6), (("clear",), 6), (("clear", "--all"), 12)):
        cli("cache", *clear)
        assert cli(*commands["generate"]).status == 0
        assert len(model.calls) == requests


def test_the_replies_of_format_0_are_used_and_outlive_a_plain_clear(cli, cache):
    restore("cache-format-0.sql", cache / "cache-v1.sqlite")
    rows = json.loads((STORED / "cache-format-0-keys.json").read_text())
    shown = json.loads(cli("cache", "--json").stdout)
    assert shown["reply_records"] == 3 and shown["bytes"]["results"]
    for _ in range(2):
        with Store.open(paid=True) as store:
            assert [store.get(name, Reply).text for name in rows["replies"]] == ["return 1"] * 2
            assert store.get(rows["refusals"], tuple[str, ...]) == ("temperature",)
        assert json.loads(cli("cache", "clear", "--json").stdout)["bytes"]["results"] == 0


def test_a_cache_of_format_1_is_read(cache):
    restore("cache-format-1.sql", cache / "sample")
    with Store(cache / "sample") as store:
        assert store.get("a reply", Reply) == Reply(text="return 1", logprobs=(-0.5,))
        assert store.get("a verdict", Verdict) == Verdict(status="pass", given=b"\1")


@pytest.mark.parametrize(
    ("name", "workflow"), [("results-v1.sqlite", "eval"), ("cache-v1.sqlite", "generate")]
)
def test_a_newer_format_is_refused_by_name_and_left_alone(cli, cache, commands, name, workflow):
    with closing(sqlite3.connect(cache / name)) as db:
        db.executescript("CREATE TABLE other (x); PRAGMA user_version = 2")
    before = (cache / name).read_bytes()
    for command in (commands[workflow], ["cache"], ["cache", "clear", "--all"]):
        ended = cli(*command)
        assert ended.status == 2 and f"{name} has format 2" in ended.stderr
    assert (cache / name).read_bytes() == before
