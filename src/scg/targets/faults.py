"""What it means when code that belongs to the problem fails."""

import re

from scg.errors import MissingPackage, Unusable
from scg.execution import outcomes

_MISSING = re.compile(rb"!R\"ModuleNotFoundError: No module named '(\w+)")


def unusable(what: str, outcome: bytes) -> Unusable:
    """The reason to give for skipping the problem."""
    require_packages(outcome)
    return Unusable(f"{what}: {outcomes.describe(outcome)}")


def require_packages(outcome: bytes) -> None:
    """A package that the reference lacks is no behaviour of the reference's."""
    if missing := _MISSING.match(outcome):
        raise MissingPackage(
            f"the problem's code needs the package {missing[1].decode()!r}, which is not installed "
            "where scg runs; install it there (an editable install cannot be read from the sandbox)"
        )
