"""Which strategies there are, what each may spend, and where each can work."""

from collections.abc import Iterable

from msgspec.structs import replace

from scg.errors import InputError
from scg.execution.runner import Runner
from scg.records import Strategy, Task
from scg.targets import target_of

# A gate is tied to this. Raise it when a question, a constant or a rule of any strategy changes,
# and keep the old behaviour for older gates.
VERSION = 1
CHOICES = ("consensus", "codet")  # these pick one of the replies, so they work on a file of samples
SEARCHES = ("ldb", "sfs")
NAMES = (*CHOICES, *SEARCHES)
# Model calls beyond the first replies: the fewest that do anything, and the default.
_EXTRA_CALLS = {"codet": (1, 5), "ldb": (2, 10), "sfs": (3, 15)}


def require_known(name: str) -> None:
    if name not in NAMES:
        raise InputError(f"There is no strategy {name!r}. Use one of: {', '.join(NAMES)}.")


def strategy_with(
    name: str, *, n: int, budget: int | None, time_limit: float, memory_limit: int
) -> Strategy:
    """The limits are settings too, as they decide which programs the strategy sees fail."""
    require_known(name)
    if name in CHOICES and n < 2:
        raise InputError(f"--strategy {name} chooses among replies. Give -n 2 or more, not {n}.")
    settings = (("time_limit", float(time_limit)), ("memory_limit", memory_limit))
    if name not in _EXTRA_CALLS:
        if budget is not None:
            raise InputError(f"--strategy {name} makes no call beyond -n. Drop --budget.")
        return Strategy(name=name, version=VERSION, settings=settings)
    least, usual = (n + extra for extra in _EXTRA_CALLS[name])
    if budget is not None and budget < least:
        raise InputError(
            f"--budget is {budget}, and --strategy {name} needs {least} or more model calls a "
            f"problem, as the {n} first replies count too. Raise --budget, or lower -n."
        )
    return Strategy(name=name, version=VERSION, settings=(("budget", budget or usual), *settings))


def setting(strategy: Strategy, name: str) -> float:
    settings = dict(strategy.settings)
    if name not in settings:
        raise InputError(
            f"The strategy {strategy.name} is recorded without its {name}, so it cannot be "
            "repeated. Make the samples with `scg generate --strategy`, and calibrate again."
        )
    return settings[name]


def describe(strategy: Strategy) -> str:
    settings = (("version", strategy.version), *strategy.settings)
    return f"{strategy.name} ({', '.join(f'{name} {value}' for name, value in settings)})"


def require_current(strategy: Strategy) -> None:
    if strategy.name not in NAMES or strategy.version != VERSION:
        raise InputError(
            f"The strategy is {describe(strategy)}; this scg has version {VERSION} of "
            f"{', '.join(NAMES)}. Upgrade scg, or generate and calibrate again."
        )


def require_repeatable(strategy: Strategy) -> None:
    require_current(strategy)
    setting(strategy, "time_limit")
    setting(strategy, "memory_limit")
    if strategy.name in _EXTRA_CALLS:
        setting(strategy, "budget")


def limited(runner: Runner, strategy: Strategy) -> Runner:
    """The same sandbox, with the limits that the strategy had when it made the samples."""
    memory = int(setting(strategy, "memory_limit"))
    return replace(runner, time_limit=setting(strategy, "time_limit"), memory_limit=memory)


def require_suited(name: str, tasks: Iterable[Task]) -> None:
    for task in tasks:
        if name == "ldb" and not target_of(task).traceable:
            raise InputError(
                f"--strategy ldb traces Python, and these problems are in {task.language}. "
                "Use consensus, codet or sfs."
            )
