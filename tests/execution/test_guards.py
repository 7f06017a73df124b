"""Each guard is tried on a file, listener or process of the test's own.

Each attempt is also made without a sandbox, where it must work: a typo would pass for a refusal.
"""

import os
import select
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.runner import Runner
from scg.values.encoding import decode

OPEN = Runner(backend="none")


def refused(outcome):
    return outcomes.exception_name(outcome) in ("PermissionError", "FileNotFoundError", "OSError")


def state(folder):
    return {
        path.name: (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
        for path in folder.iterdir()
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "attempt",
    [
        "open(x).read()",
        "os.listdir(os.path.dirname(x))",
        "open(x, 'a').write('more')",
        "open(x + '.new', 'w')",
        "os.mkdir(x + '.new')",
        "os.chmod(x, 0o777)",
        "os.utime(x, (0, 0))",
        "os.truncate(x, 0)",
        "os.open(x, os.O_RDONLY | os.O_TRUNC)",
        "os.rename(x, x + '.new')",
        "os.rename(x, 'taken')",
        "os.link(x, 'taken')",
        "os.symlink(x, 'taken'); open('taken').read()",
        "os.remove(x)",
    ],
)
def test_a_file_outside_scratch(confined, call, tmp_path, attempt):
    file = tmp_path / "private.txt"
    file.write_text("private")
    before = state(tmp_path)
    assert refused(*call(confined, attempt, [str(file)]))
    assert state(tmp_path) == before
    assert call(OPEN, attempt, [str(file)]) == [b"null"]


def test_the_environment_is_not_passed_on(confined, call, monkeypatch):
    monkeypatch.setenv("SCG_TEST_MARKER", "marker-value")
    [variables] = call(confined, "return dict(os.environ)", seed=77)  # a new zygote
    assert "HOME" in decode(variables)
    assert b"marker-value" not in variables
    assert refused(*call(confined, "open(f'/proc/{x}/environ')", [os.getpid()]))


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        (socket.AF_INET, socket.SOCK_STREAM),
        (socket.AF_INET, socket.SOCK_DGRAM),
        (socket.AF_UNIX, socket.SOCK_STREAM),
        (socket.AF_UNIX, socket.SOCK_DGRAM),
    ],
    ids=["tcp", "udp", "unix", "unix-datagram"],
)
def test_a_listener_hears_nothing(confined, call, family, kind):
    attempt = "import socket; s = socket.socket(x[0], x[1]); s.connect(x[2]); s.send(b'hello')"
    # Not `tmp_path`, which may be too long for a socket's address.
    with socket.socket(family, kind) as listener, tempfile.TemporaryDirectory() as folder:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"{folder}/socket")
        if kind == socket.SOCK_STREAM:
            listener.listen()
        address = [(family, kind, listener.getsockname())]
        assert refused(*call(confined, attempt, address))
        assert not select.select([listener], [], [], 0)[0]
        assert call(OPEN, attempt, address) == [b"null"]
        assert select.select([listener], [], [], 60)[0]


@pytest.mark.parametrize(
    "attempt",
    [
        "os.fork() or os._exit(0)",
        "os.execv(x, [x, '-Sc', ''])",
        "os.posix_spawn(x, [x, '-Sc', ''], {})",
        "import subprocess; subprocess.run([x, '-Sc', ''])",
    ],
)
def test_no_process_can_be_started(confined, call, attempt):
    python = [os.path.realpath(sys.executable)]
    assert refused(*call(confined, attempt, python))
    assert not refused(*call(OPEN, attempt, python))


def test_no_signal_can_be_sent(confined, call):
    heard = []
    previous = signal.signal(signal.SIGUSR1, lambda *_: heard.append(True))
    try:
        attempt, us = f"os.kill(x, {signal.SIGUSR1:d})", [os.getpid()]
        assert refused(*call(confined, attempt, us))
        assert refused(*call(confined, "os.kill(os.getppid(), 9)"))
        assert not heard
        call(OPEN, attempt, us)
        assert heard
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_scratch_is_usable_and_emptied_between_programs(confined, call):
    use = """
        import tempfile
        os.makedirs('a/b')
        with tempfile.NamedTemporaryFile('w', delete=False) as file:
            file.write('kept')
        os.rename(file.name, 'note')
        os.mkdir('locked', 0o500)
        return open('note').read(), os.getcwd()
    """
    text, folder = decode(*call(confined, use))
    assert text == "kept"
    assert not os.listdir(folder)
    assert call(confined, "return os.listdir()") == [b"[]"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "attempt",
    [
        "open('large', 'wb').write(bytes(17 << 20))",
        "for i in range(8): open(str(i), 'wb').truncate(10 << 20)\nwhile True: pass",
        "for i in range(2500): open(str(i), 'wb')\nwhile True: pass",
        "os.mkdir('unlisted', 0o300)\nwhile True: pass",
    ],
)
def test_scratch_is_limited(confined, call, attempt):
    assert outcomes.status(*call(confined, attempt, seconds=10)) == "limit"


def test_a_leftover_thread_ends_with_its_program(confined, call):
    start = """
        import threading, time
        threading.Thread(target=time.sleep, args=(1000,)).start()
        return threading.active_count(), os.getpid()
    """
    threads, pid = decode(*call(confined, start))
    assert threads == 2
    assert decode(*call(confined, start))[0] == 2
    if confined.backend == "landlock":  # bubblewrap numbers its processes anew
        assert not Path(f"/proc/{pid}").exists()


def test_code_that_looks_for_proc_first_is_not_led_to_open_it(confined, call):
    body = "return os.path.exists('/proc/self') and open('/proc/self/maps').read()"
    assert call(confined, body) == [b"false"]


def test_installed_packages_can_be_imported(confined, call):
    body = "import decimal, hashlib, numpy; return list(numpy.arange(3) * numpy.int64(2))"
    assert call(confined, body, seconds=20) == [b"[0,2,4]"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("while True: pass", "timeout"),
        ("return len(bytearray(100 << 20))", "limit"),
        ("import ctypes; ctypes.string_at(0)", "error"),
    ],
)
def test_limits_hold_with_and_without_a_sandbox(confined, call, body, status):
    for runner in (confined, OPEN):
        small = replace(runner, time_limit=0.2, memory_limit=64)
        assert outcomes.status(*call(small, body)) == status
