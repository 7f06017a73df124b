"""A task's replies under any set-up. `generate` and the live gate both come here."""

from msgspec.structs import replace

from scg.execution.runner import Runner
from scg.models import Dialogue, Model, Sampled
from scg.records import ModelSetup, Strategy, Task
from scg.replies.extraction import EXTRACTION_VERSION
from scg.scores.table import Table
from scg.store import Store
from scg.strategies import ldb, sfs
from scg.strategies.attempts import Search, write_tests
from scg.strategies.choice import Ballot, served_index, to_front
from scg.strategies.settings import CHOICES, setting


def get_replies(
    model: Model,
    setup: ModelSetup,
    task: Task,
    runner: Runner | None,
    *,
    seed: int,
    verbal: bool = False,
    propose: bool = False,
    asserts: bool = False,
    store: Store | None = None,
    extraction: int = EXTRACTION_VERSION,
) -> Sampled:
    """Exactly `setup.n` replies, with the one to serve first. A strategy needs the `runner`.

    `verbal`, `propose` and `asserts` each ask one more question, outside the strategy's budget.
    """
    dialogue = Dialogue(model, setup, task, seed=seed, store=store)
    if setup.strategy:
        assert runner is not None
        sampled = _follow(
            setup.strategy, dialogue, Table(task, runner), setup.n, propose, extraction
        )
    else:
        sampled = dialogue.first_replies()
    sampled = dialogue.follow_up(sampled, verbal=verbal, propose=propose)
    if asserts and "asserts" not in sampled.asked:
        sampled = _with_tests(sampled, dialogue, task, 1)
    return replace(sampled, usage=dialogue.usage, cached=dialogue.cached(sampled.replies))


def _follow(
    strategy: Strategy, dialogue: Dialogue, table: Table, n: int, propose: bool, extraction: int
) -> Sampled:
    name, task = strategy.name, table.task
    budget = n if name == "consensus" else int(setting(strategy, "budget"))
    search = Search(dialogue, table, budget, extraction)
    if name == "sfs":
        replies, tests = sfs.explore(search, n)
        sampled = Sampled(replies=tuple(replies), asserts=tests, asked=("asserts",))
    else:
        sampled = dialogue.first_replies()
    if name == "ldb":
        first, *others = sampled.replies
        sampled = replace(sampled, replies=(ldb.debug(search, first), *others))
    elif name == "codet":
        sampled = _with_tests(sampled, dialogue, task, search.calls_left)
    sampled = replace(sampled, calls=dialogue.calls)
    if name in CHOICES:
        sampled = dialogue.follow_up(sampled, verbal=False, propose=propose)
        codes = tuple(map(search.code, sampled.replies))
        seen = Ballot(name, task, codes, sampled.proposed, sampled.asserts)
        replies = to_front(sampled.replies, served_index(seen, table.runner))
        sampled = replace(sampled, replies=tuple(replies))
    return sampled


def _with_tests(sampled: Sampled, dialogue: Dialogue, task: Task, calls: int) -> Sampled:
    tests = write_tests(dialogue, task, calls)
    return replace(sampled, asserts=tests, asked=(*sampled.asked, "asserts"))
