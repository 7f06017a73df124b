"""The decision log on a full disk, damaged, and wanted by two processes."""

import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import scg
from scg.gate.monitor import Monitor
from tests.gate.test_monitor import GATE, decision, feed, query, usual


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "é? #1" / "file:log?mode=ro#é %41.sqlite"
    with Monitor(GATE, path, seed=0) as monitor:
        feed(monitor, usual(10))
    return path


def test_any_path_names_the_log(log):
    assert query(log, "SELECT count(*) FROM decisions") == [(10,)]


def test_a_full_disk_counts_nothing_and_the_log_goes_on(log):
    with Monitor(GATE, seed=0) as unbroken, Monitor(GATE, log, log_text=True) as monitor:
        monitor._log._db.execute("PRAGMA max_page_count = 1")  # no more than it has
        with pytest.raises(scg.EnvironmentFault, match=r"disk is full\. Check that the disk has"):
            monitor.record("long " * 9999, decision(0.5))
        monitor._log._db.execute("PRAGMA max_page_count = 9999")
        feed(monitor, usual(20)[10:], 10)
        feed(unbroken, usual(20))
    assert monitor.tests == unbroken.tests


def test_no_room_at_the_start_is_no_reason_to_change_logs(log):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, before[1]))
    try:
        with pytest.raises(scg.EnvironmentFault, match="disk has room"):
            Monitor(GATE, log)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    with Monitor(GATE, log) as monitor:
        assert monitor.tests["drift"].observations == 10


def test_damage_to_any_page_is_found_at_the_start(log):
    whole, [(size,)] = log.read_bytes(), query(log, "PRAGMA page_size")
    for at in range(size, len(whole), size):
        for damaged in (whole[:at], whole[:at] + bytes(size) + whole[at + size :]):
            log.write_bytes(damaged)
            with pytest.raises(scg.InputError, match=r"is damaged .* Restore it"):
                Monitor(GATE, log)
            assert log.read_bytes() == damaged


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE monitor SET state = '{'",
        "UPDATE monitor SET seed = 'text'",
        "DELETE FROM monitor",
        "DROP TABLE decisions",
    ],
)
def test_a_log_that_was_edited_is_not_begun_again(log, edit):
    query(log, edit)
    with pytest.raises(scg.ScgError, match="is damaged"):
        Monitor(GATE, log)


def test_a_newer_format_is_named_whatever_its_tables(log):
    with closing(sqlite3.connect(log)) as db:
        db.executescript("DROP TABLE monitor; PRAGMA user_version = 99")
    with pytest.raises(scg.InputError, match=r"sqlite has format 99, .* up to 2\. Upgrade scg"):
        Monitor(GATE, log)


def test_a_second_process_is_refused_until_the_first_is_killed(log, tmp_path):
    hold = (
        "import pathlib, sys; from scg.gate.log import Log; "
        "log = Log(pathlib.Path(sys.argv[1])); print(flush=True); input()"
    )
    (link := tmp_path / "link").symlink_to(log)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, log], **pipes) as first:
        assert first.stdout.readline()
        with pytest.raises(scg.InputError, match="Another process"):
            Monitor(GATE, link)
        first.kill()
    with Monitor(GATE, link) as monitor:
        assert monitor.tests["drift"].observations == 10
