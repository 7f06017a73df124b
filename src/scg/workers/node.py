"""One call on a node of a cluster, and how its result or its error travels back.

Results are cached as if the caller had made them, so a node must match it in scg's files, Python,
the sandbox, the toolchain and the packages that the call imports. The C library and the processor's
model are not compared, nor is a package that is imported by a computed name.
"""

import pickle
import time
import traceback
from concurrent.futures import Future
from typing import Any

from scg.errors import EnvironmentFault

_PAUSES = (1.0, 2.0)


class Unfit(EnvironmentFault):
    """The node could give other results than the driver. Trying again would not change that."""


def perform(call: bytes, name: str) -> bytes:
    """Returns the pickled (result, error), so that Ray wraps no error in a class of its own."""
    try:
        return pickle.dumps((_patiently(call), None))
    except Exception as error:
        if isinstance(error, EnvironmentFault):
            error.args = (f"On the Ray node {name}: {error}",)
        error.add_note(f"Raised on the Ray node {name}:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))


def settle(future: Future[Any], answer: bytes) -> None:
    try:
        result, error = pickle.loads(answer)
    except Exception as unreadable:
        result, error = None, unreadable
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)


def _patiently(call: bytes) -> object:
    """A node that is going down may lose its sandbox first, and that must not end the run.

    During the pause either this process dies too, and the call goes to another node, or it lives
    to start a new sandbox.
    """
    for pause in _PAUSES:
        try:
            return _once(call)
        except Unfit:
            raise
        except EnvironmentFault:
            time.sleep(pause)
    return _once(call)


def _once(call: bytes) -> object:
    admit, function, arguments, keywords = pickle.loads(call)
    if admit is not None:
        admit()
    return function(*arguments, **keywords)
