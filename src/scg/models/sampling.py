"""A task's replies. Calibration and the live gate both come here, so they sample alike."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from scg.errors import EnvironmentFault
from scg.models import questions
from scg.models.protocol import Model, Reply, Request, Usage
from scg.records import ModelSetup, Task
from scg.store import Store, key


class Sampled(msgspec.Struct, frozen=True, kw_only=True):
    replies: tuple[Reply, ...]  # `setup.n` of them; the first is the one served
    verbal: float | None = None
    proposed: tuple[str, ...] = ()
    usage: Usage = Usage()  # of this call: nothing for what came from the store
    cached: int = 0  # how many of `replies` came from the store
    asked: tuple[str, ...] = ()  # which of `verbal`, `proposed` and `asserts` were asked for
    asserts: tuple[str, ...] = ()
    calls: int | None = None  # what a strategy spent of its budget, from the store or not

    def rows(self) -> Iterator[dict[str, object]]:
        """The replies as rows of a samples file. What was asked for and not given is null."""
        for index, reply in enumerate(self.replies):
            parts = {
                "finish_reason": reply.finish_reason,
                "logprobs": reply.logprobs,
                "tokens": reply.token_lengths,
            }
            row: dict[str, object] = {"response": reply.text}
            row |= {name: value for name, value in parts.items() if value is not None}
            if index == 0:
                answers = {name: getattr(self, name) for name in self.asked}
                row |= {name: None if value == () else value for name, value in answers.items()}
                row |= {"calls": self.calls} if self.calls else {}
            yield row


def sample(
    model: Model,
    setup: ModelSetup,
    task: Task,
    *,
    seed: int,
    verbal: bool = False,
    propose: bool = False,
    store: Store | None = None,
) -> Sampled:
    """Get exactly `setup.n` replies, made as `setup` says, or raise EnvironmentFault.

    `verbal` asks for the probability that the first reply is right, and `propose` for example
    calls (see `needs_proposals`). With a store, each reply is saved as it arrives, and only the
    missing ones are asked for.
    """
    dialogue = Dialogue(model, setup, task, seed=seed, store=store)
    sampled = dialogue.follow_up(dialogue.first_replies(), verbal=verbal, propose=propose)
    return replace(sampled, usage=dialogue.usage, cached=dialogue.cached(sampled.replies))


class Dialogue:
    """All that is asked of the model about one task. The same questions get the same replies."""

    def __init__(
        self, model: Model, setup: ModelSetup, task: Task, *, seed: int, store: Store | None
    ) -> None:
        self.prompt = _message(setup, task)
        self.usage = Usage()  # nothing for what came from the store
        self._model, self._setup, self._task = model, setup, task
        self._seed, self._store = seed, store
        self._asked: Counter[str] = Counter()
        self._stored: list[Reply] = []

    @property
    def calls(self) -> int:
        """The replies so far, from the store or not. A request for n replies is n calls."""
        return self._asked.total()

    def cached(self, replies: Sequence[Reply]) -> int:
        return sum(any(reply is stored for stored in self._stored) for reply in replies)

    def first_replies(self) -> Sampled:
        return Sampled(replies=self.replies((self.prompt,), self._setup.n))

    def follow_up(self, sampled: Sampled, *, verbal: bool, propose: bool) -> Sampled:
        """Ask about the first reply, unless that was done before."""
        first, task = sampled.replies[0].text, self._task

        def ask(question: str) -> str:
            return self.replies((self.prompt, first, question), logprobs=False, greedy=True)[0].text

        # With no text there is nothing to ask about, and servers refuse an empty turn.
        if verbal and "verbal" not in sampled.asked:
            answer = ask(questions.CONFIDENCE) if first.strip() else ""
            stated = questions.stated_probability(answer)
            sampled = replace(sampled, verbal=stated, asked=(*sampled.asked, "verbal"))
        if propose and "proposed" not in sampled.asked:
            calls: tuple[str, ...] = ()
            if first.strip() and (names := questions.function_names(task, first)):
                answer = ask(questions.ask_for_calls(names, task.language))
                calls = questions.stated_calls(answer, names)
            sampled = replace(sampled, proposed=calls, asked=(*sampled.asked, "proposed"))
        return sampled

    def replies(
        self, turns: Sequence[str], n: int = 1, *, logprobs: bool = True, greedy: bool = False
    ) -> tuple[Reply, ...]:
        """The next `n` replies to these turns, so asking the same again gives new ones."""
        store, request = self._store, _request(self._setup, turns, self._seed, logprobs, greedy)
        asked = msgspec.json.encode(request).decode()
        indices = range(self._asked[asked], self._asked[asked] + n)
        keys = {index: key("reply", self._model.identity, asked, index) for index in indices}
        replies: dict[int, Reply | None] = {
            index: store.get(keys[index], Reply) if store else None for index in indices
        }
        self._stored += filter(None, replies.values())
        while missing := [index for index, reply in replies.items() if reply is None]:
            response = self._model.complete(_seeded(request, missing[0], len(missing)))
            if not response.replies:
                raise EnvironmentFault("The model's answer held no reply.")
            self.usage += response.usage
            for index, reply in zip(missing, response.replies, strict=False):
                replies[index] = reply
                if store is not None:
                    store.put(keys[index], reply)
        self._asked[asked] += n
        return tuple(filter(None, replies.values()))


def first_requests(setup: ModelSetup, task: Task, seed: int) -> list[Request]:
    """One for each of `setup.n` replies, for a batch that is sent elsewhere."""
    request = _request(setup, (_message(setup, task),), seed, logprobs=True, greedy=False)
    return [_seeded(request, index, 1) for index in range(setup.n)]


def _message(setup: ModelSetup, task: Task) -> str:
    return setup.template.replace("{prompt}", task.prompt.strip("\n"))


def _request(
    setup: ModelSetup, turns: Sequence[str], seed: int, logprobs: bool, greedy: bool
) -> Request:
    return Request(
        turns=tuple(turns),
        n=1,  # left out of the keys, so that asking for more replies keeps the earlier ones
        temperature=0.0 if greedy and setup.temperature is not None else setup.temperature,
        top_p=setup.top_p,
        max_tokens=setup.max_tokens,
        seed=seed,
        logprobs=logprobs,
        system=setup.system,
        reasoning_effort=setup.reasoning_effort,
        thinking_budget=setup.thinking_budget,
        extra_body=setup.extra_body,
    )


def _seeded(request: Request, first: int, n: int) -> Request:
    """With one seed for all, a server that ignores `n` would give the same reply each time."""
    digest = hashlib.sha256(b"%d %b" % (first, msgspec.json.encode(request))).digest()
    seed = int.from_bytes(digest[:4]) >> 2  # servers add to it, and hold it in 31 bits
    return replace(request, n=n, seed=seed)
