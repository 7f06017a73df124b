"""The kernel calls by which a process confines itself and its descendants. Linux only."""

import ctypes
import os
import re
import struct
from collections.abc import Callable, Sequence
from functools import cache

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 4, 22, 38
CHILD_PRCTLS = (_PR_SET_PDEATHSIG, _PR_SET_SECCOMP)
_MFD_CLOEXEC = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = 1, 2, 4, 8, 16, 32
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCRATCH_RIGHTS = (
    _FILE_RIGHTS | _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER
)

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_NETWORK = 1 << 17, 1 << 27, 1 << 28, 1 << 30
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 1 << 5, 1 << 12, 1 << 14, 1 << 18
_LOCKED_FLAGS = 2 | 4 | 8  # nosuid, nodev and noexec, which a user namespace may not take off
_NEW_ROOT = "/proc"  # any folder would do that is always there, and that the sandbox does not need


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    result: int = getattr(_libc(), name)(*words)
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}{arguments[:2]}: {os.strerror(code)}")
    return result


def memory_file(name: str) -> int:
    """`os.memfd_create`, which is missing from builds of Python for old systems, like conda's."""
    return _call("memfd_create", name.encode(), _MFD_CLOEXEC)


def landlock_version() -> int:
    """The kernel's Landlock ABI, or 0 if it has none."""
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def confine(
    backend: str,
    readable: list[str],
    scratch: str,
    *,
    listable: Sequence[str] = (),
    execute: bool = False,
) -> None:
    """Give up every file but these. Under bubblewrap, that was done before this process began."""
    if backend == "namespaces":
        _change_root(readable, scratch)
    _drop_privileges()
    if backend == "landlock":
        wanted = [path for path in (*readable, scratch) if os.access(path, os.R_OK)]
        _restrict_files(readable, scratch, listable, execute)
        for path in wanted:
            try:
                os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            except PermissionError:
                raise OSError(
                    f"Landlock took a rule for {path} and does not honour it, as happens on "
                    "folders that WSL2 or Docker Desktop shares with its host"
                ) from None


def mount_points(paths: Sequence[str]) -> list[str]:
    """Outer ones first. Nothing can be mounted on a link, so an inner one needs its target."""
    inside = tuple(f"{path}/" for path in paths)
    return sorted(
        {os.path.realpath(p) if p.startswith(inside) and os.path.islink(p) else p for p in paths}
    )


def _change_root(readable: list[str], scratch: str) -> None:
    """What bubblewrap does, in the fewest calls. gVisor has these, and not all of bubblewrap's."""
    user, group = os.getuid(), os.getgid()
    _call("unshare", _NEW_USERS)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        if name != "setgroups" or os.path.exists("/proc/self/setgroups"):  # gVisor has none
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _call("unshare", _NEW_MOUNTS | _NEW_IPC | _NEW_NETWORK)
    _call("mount", b"none", b"/", None, _RECURSIVE | _PRIVATE, None)
    with open("/proc/self/mountinfo", "rb") as mounts:
        _call("mount", b"tmpfs", _NEW_ROOT.encode(), b"tmpfs", 0, None)
        for path in mount_points([*readable, os.devnull, scratch]):
            target = _NEW_ROOT + path
            if not os.path.exists(target):
                os.makedirs(target if os.path.isdir(path) else os.path.dirname(target), 0o755, True)
                if not os.path.isdir(path):
                    open(target, "x").close()
            _call("mount", os.fsencode(path), os.fsencode(target), None, _BIND | _RECURSIVE, None)
        # The list has what lay under each of these too, and each must be made read-only by itself.
        listed = [line.split()[4] for line in mounts]
    for escaped in listed:
        point = os.fsdecode(re.sub(rb"\\(\d{3})", lambda m: bytes([int(m[1], 8)]), escaped))
        inside = f"{point}/".startswith(f"{_NEW_ROOT}/") and os.path.exists(point)
        if inside and point not in (_NEW_ROOT + scratch, _NEW_ROOT + os.devnull):
            flags = _REMOUNT | _BIND | _READ_ONLY | os.statvfs(point).f_flag & _LOCKED_FLAGS
            _call("mount", b"none", os.fsencode(point), None, flags, None)
    os.chroot(_NEW_ROOT)
    os.chdir(scratch)


def _drop_privileges() -> None:
    """Leave root no power beyond that of a file's owner, and keep crashes from dumping core."""
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
    _call("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)


def _restrict_files(
    readable: list[str], scratch: str, listable: Sequence[str], execute: bool
) -> None:
    version = landlock_version()
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    reading = _READ_FILE | _READ_DIR | (_EXECUTE if execute else 0)
    grants = [(path, reading) for path in readable] + [(path, _READ_DIR) for path in listable]
    for path, rights in [*grants, (os.devnull, _FILE_RIGHTS), (scratch, _SCRATCH_RIGHTS)]:
        allowed = rights & handled & (-1 if os.path.isdir(path) else _FILE_RIGHTS | _EXECUTE)
        target = os.open(path, os.O_PATH)
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, target), 0)
        os.close(target)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def filter_loader(program: bytes) -> Callable[[], None]:
    """Prepare a seccomp filter, so that loading it in a child touches little memory."""
    buffer = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    prctl = _libc().prctl

    def load(_alive: object = buffer) -> None:
        if prctl(_PR_SET_SECCOMP, 2, header) != 0:
            raise OSError(ctypes.get_errno(), "the kernel refused the seccomp filter")

    return load


def execute(call: int, password: int, arguments: list[str], variables: dict[str, str]) -> None:
    """`execve`, with a fourth argument that the kernel ignores and the seccomp filter demands."""

    def array(words: list[str]) -> object:
        return (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words), None)

    settings = [f"{name}={value}" for name, value in variables.items()]
    path, number = os.fsencode(arguments[0]), ctypes.c_long
    _libc().syscall(number(call), path, array(arguments), array(settings), number(password))
    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), arguments[0])


def die_with_parent() -> None:
    _libc().prctl(_PR_SET_PDEATHSIG, 9)
