"""Damage to the cache costs time, and never a result or a reply that could still be read."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from scg.errors import DiskFault
from scg.models import Reply
from scg.store import Store, key

PAGE = 4096
_rng = random.Random(0)
# Every tenth is longer than a page.
REPLIES = {
    key(n): Reply(text=_rng.randbytes(9000 if n % 10 == 0 else 200).hex()) for n in range(200)
}


@pytest.fixture
def path(cache):
    with Store.open(paid=True) as store:
        for name, reply in REPLIES.items():
            store.put(name, reply)
    return store.path


def readable():
    """How many replies come back. None may be wrong, and the file must take new records."""
    with Store.open(paid=True) as store:
        found = {name: store.get(name, Reply) for name in REPLIES}
        store.put("new", 1)
        assert store.get("new", int) == 1
    assert all(reply in (None, REPLIES[name]) for name, reply in found.items())
    return sum(reply is not None for reply in found.values())


def overwrite(path, start, data):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)


@pytest.mark.parametrize(
    ("start", "data", "saved"),
    [(0, b"x" * PAGE, 0), (18, b"\x07", 200), (PAGE, b"x" * 99, 0), (2 * PAGE, b"x" * 99, 200)],
    ids=["first page", "write version", "root of the table", "root of the index"],
)
def test_a_damaged_file_is_set_aside_whole(path, caplog, start, data, saved):
    overwrite(path, start, data)
    damaged = path.read_bytes()
    assert readable() == readable() == saved
    (said,) = caplog.messages
    assert f"set aside as {path.name}.damaged-1, and {saved} records were saved" in said
    assert Path(f"{path}.damaged-1").read_bytes() == damaged


def test_the_replies_after_a_damaged_page_are_saved(path):
    data, name = path.read_bytes(), key(101).encode()
    leaf = (s for s in range(0, len(data), PAGE) if data[s] == 0x0D and name in data[s : s + PAGE])
    overwrite(path, next(leaf), b"x" * PAGE)
    assert len(REPLIES) - 15 <= readable() < len(REPLIES)


def test_an_index_that_misses_a_reply_in_silence_is_noticed(path):
    data, name = path.read_bytes(), key(7).encode()
    index = (s for s in range(0, len(data), PAGE) if data[s] == 0x0A and name in data[s : s + PAGE])
    overwrite(path, data.index(name, next(index)) + 63, b"!")
    assert readable() == len(REPLIES)


def test_the_first_half_of_a_truncated_file_is_saved(path):
    os.truncate(path, path.stat().st_size // 2 + 7)
    assert 90 <= readable() <= 100


@pytest.mark.parametrize("data", [b"", b"not a database" * 999], ids=["empty", "garbage"])
def test_a_file_with_nothing_to_save_starts_again(path, data):
    path.write_bytes(data)
    assert readable() == 0


@pytest.mark.slow
def test_flipped_bytes_never_give_a_wrong_reply_or_an_error(path, caplog):
    whole, rng = path.read_bytes(), random.Random(1)
    for _ in range(int(os.environ.get("SCG_TEST_MOMENTS", "1")) * 25):
        data = bytearray(whole)
        for _ in range(3):  # the start of a page holds its structure
            page = rng.choice([0, 1, 2, rng.randrange(len(data) // PAGE)])
            data[page * PAGE + rng.randrange(rng.choice([12, 120, PAGE]))] ^= rng.randint(1, 255)
        data[60:64] = whole[60:64]  # the format: a higher one is refused, and that is right
        for old in path.parent.iterdir():
            old.unlink()
        path.write_bytes(data)
        caplog.clear()
        assert readable() == len(REPLIES) or caplog.messages


def test_a_body_that_is_torn_or_another_keys_is_not_believed(path, caplog):
    with closing(sqlite3.connect(path)) as db, db:
        change = "UPDATE records SET body = {} WHERE key = ?"
        db.execute(change.format("(SELECT body FROM records WHERE key = ?)"), (key(1), key(2)))
        for number, body in enumerate(("substr(body, 1, 20)", "NULL", "7", "'text'"), 3):
            db.execute(change.format(body), (key(number),))
    assert readable() == len(REPLIES) - 5
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("paid", [False, True])
def test_a_killed_runs_log_may_be_broken(tmp_path, paid):
    killed = tmp_path / "killed"
    with Store(tmp_path / "live" / "file", paid=paid) as store:
        for name, reply in REPLIES.items():
            store.put(name, reply)
        subprocess.run(["cp", "-r", tmp_path / "live", killed], check=True)
    log = killed / "file-wal"
    overwrite(log, log.stat().st_size // 2, b"x" * 99)
    (killed / "file-shm").write_bytes(b"x" * 32768)
    with Store(killed / "file", paid=paid) as store:
        found = {name: reply for name in REPLIES if (reply := store.get(name, Reply))}
    assert found and found.items() <= REPLIES.items()
    assert found == REPLIES or not paid


def test_a_run_follows_the_file_that_another_has_mended(path):
    with Store.open(paid=True) as running:
        assert running.get(key(1), Reply)
        shutil.copy(path, path.with_name("mended")).replace(path)
        running.put("later", 5)
    with Store.open(paid=True) as store:
        assert store.get("later", int) == 5


def test_a_run_outlives_the_folder_being_deleted(cache):
    with Store.open() as store:
        shutil.rmtree(cache)
        store.put("later", 5)
    with Store.open() as store:
        assert store.get("later", int) == 5


def test_the_cache_works_where_there_are_no_locks(cache):
    script = """
import sys
sys.modules["fcntl"] = None
from scg.store import Store
with Store.open() as store:
    store.put("key", 5)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with Store.open() as store:
        assert store.get("key", int) == 5


def test_many_processes_start_on_an_empty_cache_at_once(cache):
    script = """
import os, sys
from pathlib import Path
from scg.store import Store
for round in range(10):
    waiting, go = os.pipe()
    for n in range(4):
        if os.fork() == 0:
            os.close(go), os.read(waiting, 1)
            with Store(Path(sys.argv[1], str(round), "file"), paid=True) as store:
                store.put(str(n), n)
            os._exit(0)
    os.close(go)
    assert not any([os.wait()[1] for _ in range(4)])
"""
    subprocess.run([sys.executable, "-c", script, cache], check=True)
    for folder in map(str, range(10)):
        with Store(cache / folder / "file") as store:
            assert [store.get(str(n), int) for n in range(4)] == [0, 1, 2, 3]


def test_a_full_disk_is_not_taken_for_damage(path, files_limited_to):
    big = Reply(text=os.urandom(1 << 21).hex())
    with Store.open(paid=True) as store:
        with pytest.raises(DiskFault, match="SCG_CACHE_DIR"), files_limited_to(1 << 20):
            store.put("big", big)
        store.put("big", big)
    assert readable() == len(REPLIES)
    assert os.listdir(path.parent) == [path.name]


def test_a_full_disk_during_the_mending_loses_nothing(path, files_limited_to):
    overwrite(path, 2 * PAGE, b"x" * 99)
    with pytest.raises(DiskFault), files_limited_to(path.stat().st_size // 2):
        readable()
    assert os.listdir(path.parent) == [path.name]
    assert readable() == len(REPLIES)


@pytest.mark.slow
def test_a_run_on_a_damaged_cache_says_so_once_and_ends_the_same(new_place, commands):
    place = new_place()
    expected, files = place.run(commands["eval"]), place.files()
    (results,) = place.cache.iterdir()
    overwrite(results, 0, b"x" * (results.stat().st_size // 2))
    mended = place.run(commands["eval"])
    assert (mended[:2], place.files()) == (expected[:2], files)
    assert mended.stderr.count("was damaged") == 1
    assert place.run(commands["eval"])[:3] == expected[:3]
