"""Inputs that come from elsewhere than the built-in explorer."""

from scg.execution.runner import Runner
from scg.fuzzing.atheris_engine import atheris_inputs
from scg.fuzzing.generators import generated_inputs
from scg.inputs.constants import Constants
from scg.inputs.rules import Rule
from scg.inputs.shapes import Arguments
from scg.inputs.signature import Signature
from scg.records import Given, Problem


def outside_inputs(
    problem: Problem,
    given: Given,
    signature: Signature,
    constants: Constants,
    rules: list[Rule],
    roots: list[Arguments],
    runner: Runner,
    *,
    engine: str,
    seed: int,
    count: int,
) -> list[tuple[bytes, Arguments]] | None:
    """Distinct (encoding, arguments) pairs, not yet validated; None for the built-in explorer."""
    if engine == "atheris":
        return atheris_inputs(
            problem, given, signature, constants, rules, roots, runner, seed=seed, count=count
        )
    if problem.generator:
        return generated_inputs(problem, given, runner, seed=seed, count=count)
    return None
