"""What it means when code that belongs to the problem fails."""

import re

from scg.errors import MissingPackage, Unusable
from scg.execution import outcomes

_MISSING = re.compile(rb"!R\"ModuleNotFoundError: No module named '(\w+)")


def unusable(what: str, outcome: bytes) -> Unusable:
    """The reason to give for skipping the problem."""
    require_packages(outcome)
    # A large library, such as PyTorch's, may not even load within the limit.
    cure = "; raise --memory-limit" if b"failed to map segment" in outcome else ""
    return Unusable(f"{what}: {outcomes.describe(outcome)}{cure}")


def require_packages(outcome: bytes) -> None:
    """A package that the reference lacks is no behaviour of the reference's."""
    if missing := _MISSING.match(outcome):
        raise MissingPackage(
            f"the problem's code needs the package {missing[1].decode()!r}, which is not installed "
            "where scg runs; install it there, or name another interpreter with --python"
        )
