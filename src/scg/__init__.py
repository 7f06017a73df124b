"""Fuzzed tests for model-written code, and a gate with a proven bound on wrong answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scg.errors import EnvironmentFault, InputError, ScgError
    from scg.gate.live import Decision, Gate
    from scg.gate.monitor import Monitor
    from scg.pipeline.check import check
    from scg.pipeline.evaluate import evaluate
    from scg.pipeline.experiment import experiment
    from scg.pipeline.fuzz import fuzz
    from scg.pipeline.generate import generate
    from scg.pipeline.history import history
    from scg.pipeline.run import run
    from scg.stats import Certificate, Label, calibrate, entails

__all__ = [
    "Certificate",
    "Decision",
    "EnvironmentFault",
    "Gate",
    "InputError",
    "Label",
    "Monitor",
    "ScgError",
    "calibrate",
    "check",
    "entails",
    "evaluate",
    "experiment",
    "fuzz",
    "generate",
    "history",
    "run",
]

# Loaded on first use, because the sandbox and `scg --help` import this package too.
_MODULES = {
    **dict.fromkeys(("EnvironmentFault", "InputError", "ScgError"), "errors"),
    **dict.fromkeys(("Decision", "Gate"), "gate.live"),
    "Monitor": "gate.monitor",
    **dict.fromkeys(("Certificate", "Label", "calibrate", "entails"), "stats"),
    **{
        name: f"pipeline.{name}"
        for name in ("check", "evaluate", "experiment", "fuzz", "generate", "history", "run")
    },
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'scg' has no attribute {name!r}")
    return getattr(import_module(f"scg.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
