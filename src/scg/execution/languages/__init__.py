"""Languages besides Python. Each is a folder here, with a `Language` and its harness.

A harness is the program that calls a candidate. It writes lines to descriptor 4: "+" before any
of the candidate's code has run, "." once that is loaded, and then a line for each test.

To add one (`perl/` is the smallest), write its harness and a `find()` that returns its `Language`;
`wire.py` gives the notations. With two files in tests/execution/languages/programs/, the
conformance suite covers it.

Results come back so:

- a sequence, array, pair or tuple: a list; a tuple inside a set or a key.
- a set, a map or a JavaScript object: a set or a dict; the keys of objects and of Perl's hashes are
  strings.
- `void`, `undefined`, `undef`, an empty optional: `None`.
- a single-precision `float`: the shortest decimal that is the same `float`.
- a whole number in JavaScript or Perl: an `int` (in Perl, a float from 2**53 stays a float).
- any other Perl scalar: a number if it was made as one, or else a string; from 5.36, a boolean is 1
  or 0.
- anything else: a value that equals nothing.

Builds are kept in the cache: `kits/` has harnesses and precompiled headers (60 to 100 MB for each
of up to four C++ headers), and `builds/` about 512 MB of compiled programs.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from scg.errors import InputError

if TYPE_CHECKING:
    from scg.execution.languages.protocol import Language

__all__ = ["NAMES", "fingerprint", "require"]

NAMES = tuple(sorted(file.parent.name for file in Path(__file__).parent.glob("*/__init__.py")))


@cache
def load(language: str) -> "Language":
    """Raises `EnvironmentFault`, naming the package to install, if the toolchain is missing."""
    if language not in NAMES:
        raise InputError(f"There is no language {language!r}. Use python, {', '.join(NAMES)}.")
    found: Language = import_module(f"{__name__}.{language}").find()
    return found


def require(language: str) -> None:
    """Raise `EnvironmentFault`, naming the package to install, unless the toolchain is here."""
    if language != "python":
        load(language)


@cache
def fingerprint(language: str) -> tuple[str, ...]:
    """What an outcome in this language depends on: the toolchain, its libraries and the harness."""
    if language == "python":
        return ()
    from hashlib import sha256

    found = load(language)
    files = sorted(file for file in (Path(__file__).parent / language).iterdir() if file.is_file())
    ours = sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()
    return (found.version, *found.libraries, ours)
