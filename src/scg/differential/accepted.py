"""The committed file of differences that were intended.

A line is a fingerprint, and then any text. The fingerprint covers the changed code that a target
reaches on both sides, so a further change to that code is not accepted with the first.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from scg.differential.findings import Finding
from scg.errors import InputError
from scg.files.text import open_text

FILE_NAME = ".scg-accepted"
_HEADER = (
    "# Changes that `scg check` found, and that are intended. Lines from merged work can go.\n"
)
_FINGERPRINT = re.compile(r"(?i)\"?([0-9a-f]{16})\b")


def read_accepted(path: Path) -> set[str]:
    found = set()
    for number, line in enumerate(_text(path).splitlines(), 1):
        if match := _FINGERPRINT.match(line.strip()):
            found.add(match[1].lower())
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InputError(
                f"{path}, line {number}, does not start with a fingerprint: {line[:60]!r}. Remove "
                "the line, or start it with #."
            )
    return found


def with_accepted(path: Path, findings: Iterable[Finding]) -> str:
    """The file's new text."""
    lines = [_text(path).rstrip() or _HEADER.rstrip()]
    for finding in findings:
        example = finding.counterexample
        what = (
            f"{example.input} was {example.expected}, now {example.got}"
            if example
            else finding.reason
        )
        state = "differs" if finding.same is False else "is not checked"
        lines.append(
            " ".join(f"{finding.fingerprint} {finding.function} {state}: {what}".split())[:300]
        )
    return "\n".join(lines) + "\n"


def _text(path: Path) -> str:
    if not path.exists():
        return ""
    with open_text(path) as stream:
        return stream.read()
