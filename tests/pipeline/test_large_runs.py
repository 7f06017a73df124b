"""Problems, samples and verdicts wait on disk. benchmarks/scale.py measures the effect."""

import tempfile
import tracemalloc

import pytest

import scg
from scg.files import json_reader
from scg.store import shelf
from scg.store.shelf import Lazy, Shelf, ShelfMap

PADDING = "# " + "x" * 50_000 + "\n"


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(shelf, "_IN_MEMORY", 1)
    monkeypatch.setattr(json_reader, "_PIECE", 2**16)  # or where a piece ends moves the peak


def test_a_shelf_is_the_list_that_was_put_on_it(on_disk):
    records = [("half \ud800", 10**5000), (), None, b"\0" * 70_000]
    kept = Shelf(records[:2])
    assert kept[0] == records[0]  # a read between writes
    assert [kept.add(record) for record in records[2:]] == [2, 3]
    assert kept == records
    assert (kept[-1], kept[1:3], kept[9:]) == (records[-1], records[1:3], [])
    assert Lazy(kept.__getitem__, [2, 1]) == (None, ())
    with pytest.raises(IndexError):
        kept[4]
    named = ShelfMap(zip("ab", records, strict=False))
    named["a"] = "new"
    assert list(named.items()) == [("a", "new"), ("b", ())]


def test_a_temporary_folder_that_cannot_be_written_is_named(on_disk, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(scg.EnvironmentFault, match="set TMPDIR"):
        Shelf(["a record"])


@pytest.mark.slow
def test_a_run_holds_far_less_than_its_files(on_disk, write_jsonl, tmp_path):
    def run(count):
        """Each task's samples are far apart, and the second is wrong."""
        problems = [
            {
                "task_id": f"add/{i}",
                "prompt": "def add(x):\n",
                "entry_point": "add",
                "canonical_solution": f"    return x + {i}\n{PADDING}",
                "test": f"def check(f):\n    assert f(1) == {i + 1}\n",
            }
            for i in range(count)
        ]
        samples = [
            {"task_id": f"add/{i}", "solution": f"{PADDING}def add(x): return x + {i + off}"}
            | {"score": i}
            for off in (0, 1)
            for i in range(count)
        ]
        files = write_jsonl("p.jsonl", problems), write_jsonl("s.jsonl", samples)
        tracemalloc.start()
        try:
            found = scg.run(
                files[0], samples=files[1], out=tmp_path, suite="given", score="given", workers=1
            )
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert [row.status for row in found.results] == ["pass"] * count + ["wrong_answer"] * count
        return peak, sum(file.stat().st_size for file in files)

    run(3)  # what is loaded on first use
    (small, few), (large, many) = run(30), run(90)
    assert large - small < (many - few) / 10
