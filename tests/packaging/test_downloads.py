"""Benchmarks by name. Every request goes to a server on loopback, and none to a publisher."""

import fcntl
import gzip
import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scg.datasets import downloads
from scg.datasets.downloads import locate
from scg.datasets.problems import read_problems
from scg.errors import EnvironmentFault, InputError
from tests.methods.mercury_rows import COLOURS, IN_PLACE
from tests.packaging.mirror import Mirror

PUBLISHED = dict(downloads._BENCHMARKS)
PROBLEM = {
    "task_id": "Own/0",
    "prompt": 'def double(n: int) -> int:\n    """Twice n."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * n\n",
    "test": "def check(candidate):\n    assert candidate(4) == 8\n",
}
BODY = json.dumps(PROBLEM).encode() + b"\n" * 5000
FILE = PUBLISHED["humaneval"].file
PORTAL = b"<!doctype html><title>Sign in to use this network</title>"


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path):
    """`humaneval` is pinned to BODY, which the mirror serves."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    pin = PUBLISHED["humaneval"]._replace(size=len(BODY), sha256=hashlib.sha256(BODY).hexdigest())
    monkeypatch.setitem(downloads._BENCHMARKS, "humaneval", pin)
    monkeypatch.setattr(downloads, "_CHUNK", 1000)
    with Mirror() as server:
        server.files[FILE] = BODY
        monkeypatch.setenv("SCG_MIRROR", server.address)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def target(cache):
    (cache / "downloads").mkdir()
    return cache / "downloads" / FILE


@pytest.fixture
def offline(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SCG_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield


def half(request):
    request.answer(BODY[:2000], length=len(BODY))


def stall(request):
    half(request)
    request.server.release.wait(60)
    request.wfile.write(BODY[2000:])


def endless(request):
    request.answer(b"", length=None)
    while True:
        request.wfile.write(bytes(4096))


def parquet_of(rows):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    sink = pyarrow.BufferOutputStream()
    parquet.write_table(pyarrow.Table.from_pylist(rows), sink)
    return sink.getvalue().to_pybytes()


def test_a_name_is_downloaded_once_in_any_letter_case(mirror, target):
    seen = []
    assert locate("HumanEval", lambda *step: seen.append(step)) == target
    assert locate(Path("humaneval")) == locate("HUMANEVAL") == target
    assert (target.read_bytes(), mirror.requests) == (BODY, [(f"/{FILE}", None)])
    assert (seen[0], seen[-1][1:]) == (("Downloading humaneval (kB)", 1, 5), (5, 5))


def test_paths_are_left_alone_and_what_exists_wins(mirror):
    Path("humaneval").write_text("mine")
    Path("apps").mkdir()
    Path("mbpp").symlink_to("moved away")
    for given in ("humaneval", "apps", "mbpp", "./mercury", "data/mbpp+", "mbpp.jsonl"):
        assert locate(given) == Path(given)
    assert mirror.requests == []
    assert locate("HumanEval").read_bytes() == BODY


def test_offline_the_message_says_where_to_put_the_file_and_that_works(offline, target):
    with pytest.raises(EnvironmentFault, match="offline") as raised:
        locate("humaneval")
    assert f"{os.environ['SCG_MIRROR']}/{FILE}" in str(raised.value)
    assert f"save it as {target}." in str(raised.value)
    target.write_bytes(PORTAL)
    with pytest.raises(EnvironmentFault, match="the file there now is damaged"):
        locate("humaneval")
    assert target.read_bytes() == PORTAL
    target.write_bytes(BODY)
    assert locate("humaneval") == target


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda request: request.answer(b"", 404), "status 404"),
        (lambda request: request.answer(BODY, 503), "status 503"),
        (lambda request: request.answer(PORTAL), "other than the published file"),
        (lambda request: request.answer(PORTAL, length=None), "other than the published file"),
        (lambda request: request.answer(BODY.replace(b"2 * n", b"3 * n")), "other than"),
        (lambda request: request.answer(BODY[:2000], length=None), "other than"),
        (lambda request: request.answer(b"", length=10**12), "IncompleteRead"),
        (endless, "other than"),
        (half, "2000 bytes read"),
        (lambda request: request.wfile.write(b"hello\r\n"), "BadStatusLine"),
        (lambda request: request.answer(b"", 302, location="http://["), "malformed"),
    ],
)
def test_a_bad_answer_is_never_cached(mirror, target, answer, reason):
    mirror.scripted.append(answer)
    with pytest.raises(EnvironmentFault, match=reason):
        locate("humaneval")
    assert not target.exists()
    assert locate("humaneval").read_bytes() == BODY


def test_a_silent_server_is_given_up(mirror, monkeypatch):
    monkeypatch.setattr(downloads, "_SILENCE", 0.1)
    mirror.scripted.append(stall)
    with pytest.raises(EnvironmentFault, match="timed out"):
        locate("humaneval")


@pytest.mark.parametrize(
    ("kept", "honours_ranges", "ranges"),
    [
        (BODY[:2000], True, ["bytes=2000-"]),
        (BODY[:2000], False, ["bytes=2000-", None]),
        (bytes(2000), True, ["bytes=2000-", None]),
        (BODY, True, []),
        (BODY + b"more", True, [None]),
    ],
    ids=["resumed", "no ranges", "damaged", "whole", "too long"],
)
def test_an_unfinished_download_goes_on(mirror, target, kept, honours_ranges, ranges):
    Path(f"{target}.part").write_bytes(kept)
    mirror.honours_ranges = honours_ranges
    assert locate("humaneval").read_bytes() == BODY
    assert [asked for _, asked in mirror.requests] == ranges
    assert not Path(f"{target}.part").exists()


def test_a_killed_download_blocks_nobody_and_is_not_lost(mirror, target):
    mirror.scripted.append(stall)
    code = (
        "from scg.datasets.downloads import _BENCHMARKS, _Benchmark, locate\n"
        "from scg.datasets import downloads; downloads._CHUNK = 1000\n"
        f"_BENCHMARKS['humaneval'] = {downloads._BENCHMARKS['humaneval']!r}\n"
        "locate('humaneval', lambda stage, done, total: done == 2 and print(flush=True))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"\n"
        with open(f"{target}.lock") as lock, pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        run.kill()
    assert not target.exists()
    assert locate("humaneval").read_bytes() == BODY
    assert mirror.requests[-1][1] == "bytes=2000-"


def test_two_runs_at_once_download_once(mirror):
    def progress(stage, *_):
        if stage.startswith("Waiting"):
            mirror.release.set()

    mirror.scripted.append(stall)
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(locate, ["humaneval"] * 2, [progress] * 2))
    assert [path.read_bytes() for path in paths] == [BODY] * 2
    assert (mirror.release.is_set(), len(mirror.requests)) == (True, 1)


def test_a_damaged_file_is_downloaded_again(target):
    target.write_bytes(BODY.replace(b"2 * n", b"3 * n"))
    assert locate("humaneval").read_bytes() == BODY


def test_a_full_disk_is_not_blamed_on_the_network(target):
    Path(f"{target}.part").symlink_to("/dev/full")
    with pytest.raises(EnvironmentFault, match=r"No space left.*SCG_CACHE_DIR"):
        locate("humaneval")
    assert not target.exists()


def test_redirects_are_followed(mirror):
    mirror.scripted.append(lambda request: request.answer(b"", 302, location=f"/store/{FILE}"))
    assert locate("humaneval").read_bytes() == BODY
    assert mirror.requests[-1][0] == f"/store/{FILE}"


def test_a_proxy_is_used(mirror, offline, monkeypatch):
    monkeypatch.setenv("http_proxy", mirror.address)
    assert locate("humaneval").read_bytes() == BODY
    assert mirror.requests == [(f"{os.environ['SCG_MIRROR']}/{FILE}", None)]


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://me:secret@{}", "http://{}/?secret"])
def test_a_mirror_must_be_a_plain_web_address(mirror, monkeypatch, form):
    monkeypatch.setenv("SCG_MIRROR", form.format(mirror.address.removeprefix("http://")))
    with pytest.raises(InputError, match="SCG_MIRROR") as raised:
        locate("humaneval")
    assert ("secret" in str(raised.value), mirror.requests) == (False, [])


def test_mercury_asks_for_its_extra_before_it_downloads(mirror, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(EnvironmentFault, match=r"pip install .*\[parquet\]"):
        locate("mercury")
    assert mirror.requests == []


@pytest.mark.slow
def test_mercury_has_no_hash_and_must_be_whole_and_have_its_columns(mirror, monkeypatch):
    whole = parquet_of([IN_PLACE])
    monkeypatch.setattr(downloads, "_LARGEST", 10 * len(whole))
    mirror.scripted.append(endless)
    for body in (whole, PORTAL, b"", whole[:-9], whole[:4] + whole[900:], parquet_of([PROBLEM])):
        mirror.files[PUBLISHED["mercury"].file] = body
        with pytest.raises(EnvironmentFault, match="other than the published file"):
            locate("mercury")
    mirror.files[PUBLISHED["mercury"].file] = whole
    assert locate("mercury").read_bytes() == whole


@pytest.mark.slow
@pytest.mark.parametrize("name", ["HumanEval", "mercury"])
def test_eval_takes_a_name(mirror, cli, write_jsonl, name):
    sample = {"task_id": "Own/0", "solution": "def double(n):\n    return n + n"}
    if name == "mercury":
        mirror.files[PUBLISHED[name].file] = parquet_of([IN_PLACE])
        sample = {"task_id": IN_PLACE["slug_name"], "solution": COLOURS}
    flags = "--samples", write_jsonl("samples.jsonl", [sample]), "--suite", "given", "--json"
    mirror.scripted.append(lambda request: request.answer(b"", 503))
    assert cli("eval", name, *flags).status == 3
    for _ in range(2):
        ended = cli("eval", name, *flags, "--workers", 1)
        assert json.loads(ended.stdout)["pass_at_k"] == {"1": 1.0}
    assert len(mirror.requests) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "copy", "count"),
    [
        ("humaneval", "HumanEval.jsonl.gz", 164),
        ("mbpp", "mbpp.jsonl.gz", 974),
        ("mbpp+", "MbppPlus-v0.2.0.jsonl.gz", 378),
    ],
)
def test_the_pins_fit_real_copies(mirror, shared_data, monkeypatch, name, copy, count):
    monkeypatch.setitem(downloads._BENCHMARKS, name, pin := PUBLISHED[name])
    body = (shared_data / "problems" / copy).read_bytes()
    mirror.files[pin.file] = body if pin.file.endswith(".gz") else gzip.decompress(body)
    assert len(read_problems(locate(name)).order) == count


def test_the_manual_gives_each_address_and_file():
    page = (Path(__file__).parents[2] / "docs" / "datasets.md").read_text("utf-8")
    for name, pin in PUBLISHED.items():
        assert [f"`{name}`" in page, pin.address in page, pin.file in page] == [True] * 3, name
