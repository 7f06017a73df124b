"""The seccomp filters.

The zygote's allows a list of calls. A warm parent's takes back those that supervise, and a child's
also the fork. What a launcher starts has a child's calls, and the few that a runtime needs besides.
"""

import errno
import os
import secrets
from functools import cache
from typing import Any

from scg.errors import EnvironmentFault
from scg.execution.sandbox import confinement

# Absent on purpose: socket, exec, ptrace, chmod, chown, utime, xattrs, links, truncate by path,
# mounts, namespaces, io_uring, memfd and System V IPC. Landlock does not cover all of these.
_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    open openat stat lstat fstat newfstatat statx fstatfs access faccessat faccessat2 readlink
    readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename
    renameat renameat2 ftruncate fsync fdatasync flock umask sendfile statfs
    brk mmap munmap mremap mprotect madvise mbind get_mempolicy membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack
    restart_syscall pause alarm setitimer getitimer
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    getpid getppid gettid getuid geteuid getgid getegid getrandom uname sysinfo getrlimit
    exit exit_group wait4 recvfrom
"""
_SUPERVISING = ("kill", "getpgid", "setpgid")
_CLONE_PARENT, _CLONE_THREAD, _CLONE_NEWUSER = 0x8000, 0x10000, 0x10000000
# Descriptor flags, duplication, and the locks that SQLite takes. F_SETOWN is left out: it would aim
# signals at other processes.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)
_IOCTL_REQUESTS = (0x5401, 0x5421, 0x5450, 0x5451)  # TCGETS, FIONBIO, FIONCLEX, FIOCLEX
_O_ACCMODE = 3

_FOR_RUNTIMES = """
    arch_prctl capget getgroups getpgrp getresgid getresuid mincore rt_sigpending epoll_create
    sched_getparam sched_getscheduler
"""
_FIONREAD, _PR_SET_NAME = 0x541B, 15
_AF_UNIX, _SOCK_STREAM, _SOCK_TYPE_MASK = 1, 1, 0xF
_OWN_PID = 0x7E5C6A1D  # stands in the filter for a number that is known only after the fork


@cache
def filters() -> tuple[bytes, bytes, bytes]:
    """The BPF programs for the zygote, for a warm parent and for a child."""
    seccomp = _library()
    refuse, arg = seccomp.ERRNO(errno.EPERM), seccomp.Arg
    zygote = _allowing([*_SUPERVISING, "clone", "prctl"])
    parent, child = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.SyscallFilter(seccomp.ALLOW)
    for name in _SUPERVISING:
        parent.add_rule(refuse, name)
        child.add_rule(refuse, name)
    # A parent keeps just what its children need in order to confine themselves.
    last_needed = max(confinement.CHILD_PRCTLS)
    parent.add_rule(refuse, "prctl", arg(0, seccomp.GT, last_needed))
    for option in set(range(last_needed)) - set(confinement.CHILD_PRCTLS):
        parent.add_rule(refuse, "prctl", arg(0, seccomp.EQ, option))
    # It may fork, but not into new namespaces, nor as its own sibling.
    for flag in (_CLONE_PARENT, _CLONE_NEWUSER):
        parent.add_rule(refuse, "clone", arg(0, seccomp.MASKED_EQ, flag, flag))
    child.add_rule(refuse, "prctl")
    child.add_rule(refuse, "clone", arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    return _export(zygote), _export(parent), _export(child)


@cache
def launch_filter() -> tuple[bytes, int, int, int]:
    """The BPF program, what stands in it for the process's id, `execve`, and that call's password.

    A runtime must be executed after its filter is loaded, and must execute nothing itself. So the
    call needs a random number, which is lost with the rest of the memory when the call succeeds.
    """
    seccomp = _library()
    allow, arg, password = seccomp.ALLOW, seccomp.Arg, secrets.randbits(63)
    rules = _allowing(_FOR_RUNTIMES.split())
    rules.add_rule(allow, "execve", arg(3, seccomp.EQ, password))
    rules.add_rule(allow, "clone", arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(allow, "tgkill", arg(0, seccomp.EQ, _OWN_PID))  # `abort` signals itself
    rules.add_rule(allow, "prctl", arg(0, seccomp.EQ, _PR_SET_NAME))
    rules.add_rule(allow, "ioctl", arg(1, seccomp.EQ, _FIONREAD))
    return (
        _export(rules),
        _OWN_PID,
        seccomp.resolve_syscall(seccomp.Arch.NATIVE, "execve"),
        password,
    )


def _library() -> Any:
    try:
        import pyseccomp
    except (ImportError, RuntimeError, OSError) as error:
        raise EnvironmentFault(
            f"libseccomp cannot be loaded ({error}); install the package libseccomp2 or libseccomp"
        ) from error
    return pyseccomp


def _allowing(further: list[str]) -> Any:
    seccomp = _library()
    arg = seccomp.Arg
    # ENOSYS, so that the C library falls back from clone3 and other new calls to the old ones.
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    for name in (*_ALLOWED.split(), *further):
        if name not in ("open", "openat"):
            rules.add_rule(seccomp.ALLOW, name)
    # Landlock before version 3 lets O_TRUNC empty a file that is opened only for reading.
    for name, flags in (("open", 1), ("openat", 2)):
        rules.add_rule(seccomp.ALLOW, name, arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rules.add_rule(seccomp.ALLOW, name, arg(flags, seccomp.MASKED_EQ, _O_ACCMODE, mode))
    for name, allowed in (("fcntl", _FCNTL_COMMANDS), ("ioctl", _IOCTL_REQUESTS)):
        for value in allowed:
            rules.add_rule(seccomp.ALLOW, name, arg(1, seccomp.EQ, value))
    rules.add_rule(seccomp.ALLOW, "prlimit64", arg(0, seccomp.EQ, 0))
    # asyncio and Java's file channels need a connected pair. With no addresses, it is a pipe.
    stream = arg(1, seccomp.MASKED_EQ, _SOCK_TYPE_MASK, _SOCK_STREAM)
    rules.add_rule(seccomp.ALLOW, "socketpair", arg(0, seccomp.EQ, _AF_UNIX), stream)
    rules.add_rule(seccomp.ALLOW, "sendto", arg(4, seccomp.EQ, 0))
    return rules


def _export(rules: Any) -> bytes:
    with open(confinement.memory_file("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
