"""The ways a job can fail. What a judged program does is an outcome, never one of these."""

import shlex
import sys


class ScgError(Exception):
    """A failure whose message names the cause and the next step."""

    exit_status = 2


class InputError(ScgError, ValueError):
    """A file, flag or argument cannot be used as given."""


class Unusable(ScgError):
    """One problem can have no tests. It is listed with this reason, and the others go on."""


class MissingPackage(Unusable):
    """A reference imports a package that is not installed."""

    exit_status = 3


class EnvironmentFault(ScgError):
    """The sandbox, the disk, a package or a model server failed. No verdict may come of it."""

    exit_status = 3


class DiskFault(EnvironmentFault):
    """Finished work cannot be kept, so the run stops: to go on would only lose more."""


def require_format(where: object, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(
            f"{where} has format {found}, and this scg reads up to {newest}. Upgrade scg."
        )


def require_extra(user: str, extra: str, *modules: str) -> None:
    from importlib.util import find_spec

    for module in modules:
        try:
            found = find_spec(module) is not None
        except ModuleNotFoundError:  # the package above it
            found = False
        if not found:
            raise EnvironmentFault(
                f"{user} needs {module}, which is not installed. Run: {install_command(extra)}"
            )


def install_command(extra: str) -> str:
    """Names this interpreter, since any other pip would look for scg itself in a registry."""
    return f'{shlex.quote(sys.executable)} -m pip install "selective-codegen[{extra}]"'
