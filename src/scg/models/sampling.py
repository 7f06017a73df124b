"""A task's replies. Calibration and the live gate both come here, so they sample alike."""

import hashlib
from collections.abc import Iterator

import msgspec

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
    asked: tuple[str, ...] = ()  # which of `verbal` and `proposed` were asked for

    def rows(self) -> Iterator[dict[str, object]]:
        """The replies as rows of a samples file. What was asked for and not given is null."""
        for index, reply in enumerate(self.replies):
            parts = {"logprobs": reply.logprobs, "tokens": reply.token_lengths}
            row: dict[str, object] = {"response": reply.text}
            row |= {name: value for name, value in parts.items() if value is not None}
            answers = {"verbal": self.verbal, "proposed": self.proposed or None}
            yield row | {name: answers[name] for name in self.asked if index == 0}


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
    prompt = setup.template.replace("{prompt}", task.prompt.strip("\n"))
    request = Request(
        turns=(prompt,),
        n=setup.n,
        temperature=setup.temperature,
        top_p=setup.top_p,
        max_tokens=setup.max_tokens,
        seed=seed,
        logprobs=True,
    )
    asked = ("verbal",) * verbal + ("proposed",) * propose
    sampled = msgspec.structs.replace(_fill(model, request, store), asked=asked)
    first, usage = sampled.replies[0].text, sampled.usage

    def follow_up(question: str) -> str:
        nonlocal usage
        turns = (prompt, first, question)
        greedy = None if setup.temperature is None else 0.0
        again = msgspec.structs.replace(
            request, turns=turns, n=1, temperature=greedy, logprobs=False
        )
        answer = _fill(model, again, store)
        usage += answer.usage
        return answer.replies[0].text

    if not first.strip():  # there is nothing to ask about, and servers refuse an empty turn
        return sampled
    stated = questions.stated_probability(follow_up(questions.CONFIDENCE)) if verbal else None
    calls: tuple[str, ...] = ()
    if propose and (names := questions.function_names(task, first)):
        calls = questions.stated_calls(follow_up(questions.ask_for_calls(names)), names)
    return msgspec.structs.replace(sampled, verbal=stated, proposed=calls, usage=usage)


def _fill(model: Model, request: Request, store: Store | None) -> Sampled:
    # `n` is left out of the keys, so that asking for more replies keeps the earlier ones.
    asked = msgspec.json.encode(msgspec.structs.replace(request, n=1)).decode()
    keys = [key("reply", model.identity, asked, index) for index in range(request.n)]
    replies: list[Reply | None] = [store.get(name, Reply) if store else None for name in keys]
    cached, usage = request.n - replies.count(None), Usage()
    while missing := [index for index, reply in enumerate(replies) if reply is None]:
        # With one seed for all, a server that ignores `n` would give the same reply each time.
        digest = hashlib.sha256(f"{missing[0]} {asked}".encode()).digest()
        seed = int.from_bytes(digest[:4]) >> 2  # servers add to it, and hold it in 31 bits
        response = model.complete(msgspec.structs.replace(request, n=len(missing), seed=seed))
        if not response.replies:
            raise EnvironmentFault("The model's answer held no reply.")
        usage += response.usage
        for index, reply in zip(missing, response.replies, strict=False):
            replies[index] = reply
            if store is not None:
                store.put(keys[index], reply)
    return Sampled(replies=tuple(filter(None, replies)), usage=usage, cached=cached)
