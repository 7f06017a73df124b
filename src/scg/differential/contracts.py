"""The condition by which a user limits the inputs of a comparison."""

import ast
from collections.abc import Sequence

from scg.errors import InputError
from scg.source.asserts import BUILTINS
from scg.source.names import bound, used
from scg.source.syntax import expression, parse


def read_contract(contract: str, targets: int, parameters: Sequence[str], source: str) -> str:
    """It may use the `parameters` of its one target, and the globals of that one's `source`."""
    if targets > 1:
        raise InputError("--contract speaks of one function's parameters. Add --function.")
    condition, module = expression(contract), parse(source)
    if condition is None or module is None:
        raise InputError(f"--contract {contract!r} is not a Python condition, such as 'n >= 0'.")
    names = (node for node in ast.walk(condition) if isinstance(node, ast.Name))
    inner = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    if unknown := used([condition]) - inner - {*parameters, *BUILTINS, *bound(module.body)}:
        raise InputError(
            f"--contract uses {min(unknown)!r}. The parameters are: {', '.join(parameters)}."
        )
    return ast.unparse(condition)
