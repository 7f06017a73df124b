"""Asking git, with commands that only read: the working tree and the index are never touched."""

import hashlib
import io
import os
import subprocess
from collections.abc import Iterator, Sequence
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from scg.errors import EnvironmentFault, InputError, Unusable

_LINK, _SUBMODULE = "120000", "160000"


class Entry(NamedTuple):
    path: str
    blob: str
    size: int
    is_link: bool
    repository: Path  # the one that holds the blob: a submodule has its own


class Commit(NamedTuple):
    name: str
    parents: list[str]
    time: int  # seconds since 1970
    message: str


def top(folder: Path) -> Path:
    try:
        return Path(_text(folder, "rev-parse", "--show-toplevel"))
    except InputError as error:
        raise InputError(
            f"{folder.absolute()} is not in a git working tree ({error}). Run this inside the "
            "repository, or name two folders: scg check OLD NEW."
        ) from None


def commits(repository: Path, revisions: str) -> tuple[str, str | None]:
    """Read `REV`, `A..B` or `A...B` as `git diff` does. None stands for the working tree."""
    dots = "..." if "..." in revisions else ".."
    if revisions == "HEAD" and _is_unborn(repository):  # as for a hook, before the first commit
        return _text(repository, "hash-object", "-t", "tree", "--stdin"), None
    if dots not in revisions:
        return _commit(repository, revisions), None
    old, new = (_commit(repository, name or "HEAD") for name in revisions.split(dots, 1))
    if dots == "..":
        return old, new
    try:
        return _text(repository, "merge-base", old, new), new
    except InputError:
        advice = _if_shallow(repository) or "Write two dots to compare them as they are."
        raise InputError(f"The two sides of {revisions} have no common commit. {advice}") from None


def log(repository: Path, revisions: str) -> Iterator[Commit]:
    """The oldest first."""
    wanted = ("--reverse", "--date-order", "-z", "--format=%H%n%P%n%ct%n%B", "--encoding=UTF-8")
    try:
        found = _run(
            repository, "log", *wanted, "--no-show-signature", "--end-of-options", revisions, "--"
        )
    except InputError as error:
        advice = _if_shallow(repository) or "Check the names with `git log`."
        raise InputError(f"{repository} has no commits {revisions!r} ({error}). {advice}") from None
    for entry in found.decode(errors="replace").split("\0")[:-1]:
        name, parents, time, message = entry.split("\n", 3)
        yield Commit(name, parents.split(), int(time), message)


def changed(repository: Path, commit: Commit) -> Iterator[tuple[str, str]]:
    """Each file that differs from the first parent's, with git's letter for how."""
    flags = ("-r", "-z", "--no-renames", "--name-status")
    words = _text(repository, "diff-tree", *flags, commit.parents[0], commit.name).split("\0")
    return zip(words[1::2], words[::2], strict=False)


def source(repository: Path, commit: str, path: str) -> str:
    """A Python file's text. Raises `Unusable` if Python could not decode it."""
    try:
        return decode_source(_run(repository, "cat-file", "blob", f"{commit}:{path}"))
    except (SyntaxError, LookupError, UnicodeError):
        raise Unusable("its module is not valid Python here") from None


def entries(repository: Path, commit: str) -> Iterator[Entry]:
    """The commit's files, with those of the submodules that are checked out."""
    for row in _text(repository, "ls-tree", "-r", "-l", "-z", commit).split("\0")[:-1]:
        details, _, path = row.partition("\t")
        mode, _, name, size = details.split()
        if mode != _SUBMODULE:
            yield Entry(path, name, int(size), mode == _LINK, repository)
        elif (repository / path / ".git").exists():
            for entry in entries(repository / path, _commit(repository / path, name)):
                yield entry._replace(path=f"{path}/{entry.path}")


def contents(repository: Path, blobs: Sequence[str]) -> Iterator[bytes]:
    wanted = "".join(f"{blob}\n" for blob in blobs).encode()
    stream = io.BytesIO(_run(repository, "cat-file", "--batch", stdin=wanted))
    for blob in blobs:
        size = stream.readline().split()[-1]
        if not size.isdigit():
            raise InputError(f"{repository} lacks the object {blob}. Run `git fetch --refetch`.")
        yield stream.read(int(size))
        stream.readline()


def ignored(folder: Path) -> set[str]:
    """The paths under `folder` that git ignores; none if it is in no repository."""
    arguments = "ls-files --others --ignored --exclude-standard --directory -z".split()  # noqa: SIM905
    try:
        return {path.rstrip("/") for path in _text(folder, *arguments).split("\0")[:-1]}
    except (InputError, EnvironmentFault):
        return set()


def is_checkout(file: bytes, blob: bytes) -> bool:
    """Whether git may have made the file from the blob: by Git LFS, or with other line endings."""
    if blob.startswith(b"version https://git-lfs."):
        return hashlib.sha256(file).hexdigest().encode() in blob
    return b"\0" not in blob and file.replace(b"\r\n", b"\n") == blob


def _commit(repository: Path, name: str) -> str:
    try:
        return _text(repository, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except InputError:
        advice = _if_shallow(repository) or "Check its name with `git log`, or fetch it."
        raise InputError(f"{repository} has no revision {name!r}. {advice}") from None


def _is_unborn(repository: Path) -> bool:
    return not _text(repository, "rev-list", "--ignore-missing", "-n1", "HEAD", "--")


def _if_shallow(repository: Path) -> str | None:
    if _text(repository, "rev-parse", "--is-shallow-repository") != "true":
        return None
    return (
        "This is a shallow clone: run `git fetch --unshallow`, or set `fetch-depth: 0` for "
        "actions/checkout."
    )


def _text(folder: Path, *arguments: str) -> str:
    return os.fsdecode(_run(folder, *arguments)).removesuffix("\n")


def _run(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    # A file system monitor is a program that the repository's own settings name.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(folder)]
    # Git sets these for a hook, and they would misdirect a question about another folder.
    misleading = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in misleading}
    try:
        done = subprocess.run(
            [*command, *arguments], input=stdin, capture_output=True, env=environment
        )
    except FileNotFoundError:
        raise EnvironmentFault("git is not installed. Install it, or name two folders.") from None
    if done.returncode:
        raise InputError("git: " + os.fsdecode(done.stderr).partition("\n")[0])
    return done.stdout
