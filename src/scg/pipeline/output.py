"""Writing results. A file appears whole or not at all, and a set of files appears together."""

import errno
import filecmp
import logging
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from scg.errors import DiskFault, InputError
from scg.store.locks import claim_new, locked, remove, remove_unclaimed

_SUMMARY, _GATE = "summary.json", "gate.json"
_PARTIAL = re.compile(r"\..+\.\d+\.partial")


def make_folder(out: Path) -> None:
    """Called before the work, so that a bad `--out` costs nothing."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise _unwritten(out, error) from error
        raise InputError(
            f"Cannot use {out} as a folder for results: {error.strerror}. Pass another --out."
        ) from error
    _sweep(out)


@contextmanager
def together(out: Path) -> Iterator[Path]:
    """Yield an empty folder. What is written there moves into `out` if the block succeeds.

    Until then `out` is untouched. Its old summary.json goes first and the new one comes last, so
    even after a kill in between, a summary stands only beside the files that were made with it.
    """
    if _PARTIAL.fullmatch(out.name):  # a set within a set is part of it
        yield out
        return
    with _partial(out / "scg", folder=True) as staged:
        yield staged
        names = [path.relative_to(staged) for path in staged.rglob("*") if path.is_file()]
        names.sort(key=lambda name: (str(name) == _SUMMARY, name))
        with _writing(out):
            for name in names:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                if (out / name).is_dir():
                    raise _unwritten(out / name, OSError(errno.EISDIR, "Is a directory"))
                _sync(staged / name)
            with locked(out):
                _tell_of_replaced(names, staged, out)
                try:
                    _move(names, staged, out)
                except (KeyboardInterrupt, SystemExit):
                    _move([name for name in names if (staged / name).exists()], staged, out)
                    raise
            _sync(out)


def _tell_of_replaced(names: list[Path], staged: Path, out: Path) -> None:
    # A report is only a view of the other files.
    kept = (name for name in names if name.stem != "report" and (out / name).is_file())
    if replaced := [name for name in kept if not filecmp.cmp(staged / name, out / name, False)]:
        said = f"Replacing {', '.join(map(str, replaced[:6]))} of an earlier command in {out}."
        if Path(_SUMMARY) in names and Path(_GATE) not in names and (out / _GATE).exists():
            said += f" Its {_GATE} stays, and does not belong to the new results."
        logging.getLogger(__name__).warning(
            "%s To have both, run that command again with another --out: its work is cached.", said
        )


def _move(names: list[Path], staged: Path, out: Path) -> None:
    if Path(_SUMMARY) in names:
        (out / _SUMMARY).unlink(missing_ok=True)
    for name in names:
        (staged / name).replace(out / name)


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    with _partial(path, folder=False) as partial, _writing(path):
        with partial.open("wb") as file:
            file.writelines(chunks)
        if not any(map(_PARTIAL.fullmatch, path.parts)):  # `together` sees to its own
            _sync(partial)
        partial.replace(path)


def write_json(path: Path, record: object) -> None:
    write_file(path, [msgspec.json.format(msgspec.json.encode(record)), b"\n"])


def write_lines(path: Path, records: Iterable[object]) -> None:
    write_file(path, (msgspec.json.encode(record) + b"\n" for record in records))


@contextmanager
def _partial(path: Path, *, folder: bool) -> Iterator[Path]:
    """A hidden file or folder beside `path`. It is claimed, so that no other run sweeps it away."""

    def make() -> Path:
        made = path.with_name(f".{path.name[:50]}.{secrets.randbits(40)}.partial")
        stack.callback(_discard, made)
        (made.mkdir if folder else made.touch)()
        return made

    with ExitStack() as stack:
        with _writing(path.parent if folder else path):
            partial, claimed = claim_new(make)
        stack.callback(os.close, claimed)
        yield partial


def _discard(path: Path) -> None:
    with suppress(OSError):
        remove(path)


def _sweep(out: Path) -> None:
    """Remove what a killed run was writing."""
    with suppress(OSError):
        for path in out.glob(".*.partial"):
            if _PARTIAL.fullmatch(path.name):
                remove_unclaimed(path)


def _sync(path: Path) -> None:
    """Some file systems report a full disk only now."""
    if sys.platform == "win32":  # it cannot open a folder, nor sync what is open for reading
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritten(path, error) from error


def _unwritten(path: Path, error: OSError) -> DiskFault:
    shown = Path(*(part for part in path.parts if not _PARTIAL.fullmatch(part)))
    return DiskFault(
        f"Cannot write {shown}: {error.strerror}. Free some space or pass another --out, "
        "and run again: finished work is cached."
    )
