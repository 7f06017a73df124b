"""The two seccomp filters. The zygote's allows a list of calls; the child's takes some back."""

import errno
import os
from functools import cache
from typing import Any

from scg.errors import EnvironmentFault

# Absent on purpose: sockets, exec, ptrace, chmod, chown, utime, xattrs, links, truncate by path,
# mounts, namespaces, io_uring, memfd and System V IPC. Landlock does not cover all of these.
_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    open openat stat lstat fstat newfstatat statx fstatfs access faccessat faccessat2 readlink
    readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename
    renameat renameat2 ftruncate fsync fdatasync umask sendfile
    brk mmap munmap mremap mprotect madvise mbind get_mempolicy membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack
    restart_syscall pause alarm setitimer getitimer
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    getpid getppid gettid getuid geteuid getgid getegid getrandom uname sysinfo getrlimit
    exit exit_group clone wait4 kill prctl
"""
_TAKEN_BACK = ("kill", "prctl")
_CLONE_THREAD = 0x10000
# Descriptor flags and duplication. F_SETOWN is left out: it would aim signals at other processes.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)
_IOCTL_REQUESTS = (0x5401, 0x5421, 0x5450, 0x5451)  # TCGETS, FIONBIO, FIONCLEX, FIOCLEX
_O_ACCMODE = 3


@cache
def filters() -> tuple[bytes, bytes]:
    """The BPF programs for the zygote and for the child."""
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError) as error:
        raise EnvironmentFault(
            f"libseccomp cannot be loaded ({error}); install the package libseccomp2 or libseccomp"
        ) from error
    refuse, arg = seccomp.ERRNO(errno.EPERM), seccomp.Arg

    # ENOSYS, so that the C library falls back from clone3 and other new calls to the old ones.
    zygote = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    for name in _ALLOWED.split():
        if name not in ("open", "openat"):
            zygote.add_rule(seccomp.ALLOW, name)
    # Landlock before version 3 lets O_TRUNC empty a file that is opened only for reading.
    for name, flags in (("open", 1), ("openat", 2)):
        zygote.add_rule(seccomp.ALLOW, name, arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            zygote.add_rule(seccomp.ALLOW, name, arg(flags, seccomp.MASKED_EQ, _O_ACCMODE, mode))
    for name, allowed in (("fcntl", _FCNTL_COMMANDS), ("ioctl", _IOCTL_REQUESTS)):
        for value in allowed:
            zygote.add_rule(seccomp.ALLOW, name, arg(1, seccomp.EQ, value))
    zygote.add_rule(seccomp.ALLOW, "prlimit64", arg(0, seccomp.EQ, 0))

    child = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in _TAKEN_BACK:
        child.add_rule(refuse, name)
    child.add_rule(refuse, "clone", arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    return _export(zygote), _export(child)


def _export(rules: Any) -> bytes:
    with open(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
