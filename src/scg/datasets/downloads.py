"""Benchmarks by name: downloaded once from their publishers, and then read from the cache.

A download grows in NAME.part, under a lock, and gets its real name only after it is checked.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import urlsplit

from scg.errors import EnvironmentFault, InputError
from scg.files import parquet
from scg.store import cache_dir
from scg.store.locks import locked

Progress = Callable[[str, int, int], None]
_Report = Callable[[int, int], None]

_SILENCE = 30.0  # seconds that a server may send nothing
_LARGEST = 2**30  # bytes, for a file whose size is not known
_CHUNK = 2**16


class _Benchmark(NamedTuple):
    file: str  # in the cache and on a mirror; it holds the version, so a new pin is a new file
    address: str
    size: int | None = None
    sha256: str | None = None
    columns: tuple[str, ...] = ()  # of a Parquet file whose hash is not known


_BENCHMARKS = {
    "humaneval": _Benchmark(
        "HumanEval-6d43fb9.jsonl.gz",
        "https://raw.githubusercontent.com/openai/human-eval/"
        "6d43fb980f9fee3c892a914eda09951f772ad10d/data/HumanEval.jsonl.gz",
        44_877,
        "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
    ),
    "mbpp": _Benchmark(
        "mbpp-f82046b.jsonl",
        "https://raw.githubusercontent.com/google-research/google-research/"
        "f82046ba5aabbbb427dbfd38a254d26bff08b533/mbpp/mbpp.jsonl",
        563_743,
        "ccf64ceae9c5403bf50a044cb6d505bfd2a2963ee58338ba268fd65beab92a9f",
    ),
    "humaneval+": _Benchmark(
        "HumanEvalPlus-v0.1.10.jsonl.gz",
        "https://github.com/evalplus/humanevalplus_release/releases/download/"
        "v0.1.10/HumanEvalPlus.jsonl.gz",
        925_932,
        "272720b90ac375502c8ed23cd791c2a93dfb22a911641a494da74a426c09f101",
    ),
    "mbpp+": _Benchmark(
        "MbppPlus-v0.2.0.jsonl.gz",
        "https://github.com/evalplus/mbppplus_release/releases/download/v0.2.0/MbppPlus.jsonl.gz",
        336_032,
        "af43697e8791c4c149bdfd6b489d8b5412507551ac20e28a439f650b8225db63",
    ),
    "apps": _Benchmark(
        "apps-test-21e74dd.jsonl",
        "https://huggingface.co/datasets/codeparrot/apps/resolve/"
        "21e74ddf8de1a21436da12e3e653065c5213e9d1/test.jsonl",
        1_292_436_853,
        "5b003a65ac40feb47dd5eaec267a767a6fc435bdcfa68ff715fe869f948e760c",
    ),
    "mercury": _Benchmark(
        "mercury-eval-98946f8.parquet",
        "https://huggingface.co/datasets/Elfsong/Mercury/resolve/"
        "98946f8e1ab656b7acdbd308d0de1eade9b2aefe/data/eval-00000-of-00001.parquet",
        columns=("slug_name", "solutions"),
    ),
}
FILES = tuple(benchmark.file for benchmark in _BENCHMARKS.values())


class _Failed(Exception):
    """The server or the network did not give the file. The message is the reason to show."""


class _TooLong(Exception):
    """Ends a download."""


def locate(problems: str | os.PathLike[str], progress: Progress | None = None) -> Path:
    """The file that PROBLEMS stands for. A file or folder that exists wins over a benchmark."""
    name = os.fspath(problems).lower()
    meant = re.sub(r"[-_ ]", "", name).replace("plus", "+")
    if meant not in _BENCHMARKS or os.path.lexists(problems):
        return Path(problems)
    if name != meant:
        raise InputError(f"{problems} does not exist. To download the benchmark, write {meant}.")
    benchmark, report = _BENCHMARKS[name], progress or (lambda *_: None)
    if benchmark.columns:
        parquet.require_pyarrow(name)
    path = cache_dir() / "downloads" / benchmark.file
    try:
        if _is_sound(benchmark, path):
            return path
        address = _address(benchmark)
        path.parent.mkdir(parents=True, exist_ok=True)
        waiting = partial(report, f"Waiting for another download of {name}", 0, 1)
        with locked(Path(f"{path}.lock"), create=True, waiting=waiting):
            if not _is_sound(benchmark, path):
                _download(benchmark, address, path, partial(report, f"Downloading {name} (kB)"))
    except _Failed as reason:
        there = " (the file there now is damaged, or is another one)" if path.exists() else ""
        raise EnvironmentFault(
            f"Cannot download {name} from {address}: {reason}. Try again, or fetch it by hand and "
            f"save it as {path}{there}. Any copy also works when you give its path in place of "
            "the name. HTTPS_PROXY names a proxy, and SCG_MIRROR a mirror."
        ) from None
    except OSError as error:
        raise EnvironmentFault(
            f"Cannot keep {name} in {path.parent}: {error.strerror or error}. Check that the disk "
            "has room and the folder can be written. SCG_CACHE_DIR names another folder."
        ) from error
    return path


def _address(benchmark: _Benchmark) -> str:
    if not (mirror := os.environ.get("SCG_MIRROR", "").strip()):
        return benchmark.address
    try:
        parts = urlsplit(mirror)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(  # without the value, which may hold a password
            "SCG_MIRROR is not the address of a folder on a web server. Give one that starts with "
            "http:// or https:// and has no password or query, or unset it."
        )
    return f"{mirror.rstrip('/')}/{benchmark.file}"


def _is_sound(benchmark: _Benchmark, path: Path) -> bool:
    """Asked at every use, since a file in the cache may be damaged or put there by hand."""
    if not path.is_file():
        return False
    if benchmark.sha256:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == benchmark.sha256
    try:
        columns = {name for _, row in parquet.records(path) for name in row}
    except InputError:
        return False
    return columns.issuperset(benchmark.columns)


def _download(benchmark: _Benchmark, address: str, path: Path, report: _Report) -> None:
    part = Path(f"{path}.part")
    # Only a hash can show that the two halves of a resumed download belong together.
    kept = part.stat().st_size if benchmark.sha256 and part.is_file() else 0
    for start in (kept, 0) if 0 < kept <= (benchmark.size or 0) else (0,):
        if start != benchmark.size:
            _fetch(benchmark, address, part, start, report)
        if _is_sound(benchmark, part):
            part.replace(path)
            return
        part.unlink()
    raise _Failed("the server sent something other than the published file, such as a sign-in page")


class _Counted:
    """The file that a download is written to. It reports, and takes no more than can be right."""

    def __init__(self, file: BinaryIO, size: int | None, report: _Report) -> None:
        self._file, self._size, self._report = file, size, report
        self.flush = file.flush

    def write(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self._file.flush()
        done = self._file.tell()
        self._report(done // 1000, (self._size or done) // 1000)
        if done > (self._size or _LARGEST):
            raise _TooLong


def _fetch(benchmark: _Benchmark, address: str, part: Path, start: int, report: _Report) -> None:
    import ssl

    import pooch
    import requests

    download = pooch.HTTPDownloader(
        chunk_size=_CHUNK,
        timeout=_SILENCE,
        headers={"Accept-Encoding": "identity", "Range": f"bytes={start}-" if start else None},
        verify=ssl.get_default_verify_paths().cafile or True,  # the system's, or SSL_CERT_FILE
    )
    try:
        # A file that is too long fails its check, as does one whose server ignored the range.
        with suppress(_TooLong), part.open("ab" if start else "wb") as file:
            download(address, _Counted(file, benchmark.size, report), None)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "unknown")
        raise _Failed(f"the server answered with status {status}") from None
    except requests.exceptions.SSLError:
        raise _Failed("no trusted connection (SSL_CERT_FILE names whom to trust)") from None
    except ValueError:  # its text can hold a proxy's password
        raise _Failed("the address, a redirect or the proxy's address is malformed") from None
    except requests.RequestException as error:
        raise _Failed(f"the connection failed ({error}), so this machine may be offline") from None
