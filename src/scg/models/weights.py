"""One batch through a transformers model."""

import itertools
import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from scg.errors import EnvironmentFault
from scg.models.protocol import BadPrompt, Reply, Request, Response, Unavailable, Usage
from scg.models.tokens import make_reply


class Weights:
    def __init__(self, source: str) -> None:
        self._device = (
            "cuda"
            if torch.cuda.is_available()
            else "mps"
            if torch.backends.mps.is_available()
            else "cpu"
        )
        self.rows = 16 if self._device == "cpu" else 64
        library: Any = transformers  # its annotations change with every release
        try:
            self._tokenizer = library.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            self._model = library.AutoModelForCausalLM.from_pretrained(
                source,
                # Half precision is slow on most CPUs.
                dtype=torch.float32 if self._device == "cpu" else "auto",
                trust_remote_code=False,
            ).to(self._device)
        except Exception as error:  # the hub, the file formats and PyTorch each raise their own
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            if token := os.environ.get("HF_TOKEN", "").strip():
                reason = reason.replace(token, "[hidden]")
            raise Unavailable(
                f"Cannot load hf:{source}: {reason[:300]}. Check the name, and for a gated model, "
                "HF_TOKEN."
            ) from None
        ends = self._model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        self._ends: list[int] = [end for end in ends if end is not None]
        if not self._ends:
            raise Unavailable(f"hf:{source} has no end-of-text token. Use a chat model.")
        # The model's own sampling settings are not part of the recorded set-up.
        self._model.generation_config = library.GenerationConfig(
            eos_token_id=self._ends, pad_token_id=self._ends[0]
        )
        config = self._model.config.get_text_config()
        self._context: int = getattr(config, "max_position_embeddings", None) or 2**31
        self._exiting, self._running = threading.Event(), threading.Lock()
        weakref.finalize(self, _halt, self._exiting, self._running)

    def check(self, request: Request) -> None:
        length = len(self._encode(request))
        if length + request.max_tokens > self._context:
            raise BadPrompt(
                f"The prompt's {length} tokens and --max-tokens {request.max_tokens} do not fit "
                f"the model's context of {self._context}. Lower --max-tokens."
            )

    def run(self, requests: Sequence[Request]) -> list[Response]:
        with self._running:
            return self._run(requests)

    def _run(self, requests: Sequence[Request]) -> list[Response]:
        prompts = [self._encode(request) for request in requests]
        rows = [[_Row(request, index) for index in range(request.n)] for request in requests]
        every = [row for group in rows for row in group]
        repeated = [prompt for prompt, group in zip(prompts, rows, strict=True) for _ in group]
        width = max(map(len, prompts))
        ids = [[self._ends[0]] * (width - len(prompt)) + prompt for prompt in repeated]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in repeated]

        # Sampling here, and forcing the choice, gives each row its own seed and settings, and keeps
        # one log-probability a token where `generate` would keep the whole vocabulary's.
        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            if self._exiting.is_set():
                self._running.release()
                threading.Event().wait()  # for good: even freeing a tensor goes into PyTorch
            forced = torch.full_like(logits, -torch.inf)
            for index, row in enumerate(every):
                forced[index, row.next_token(logits[index], self._ends)] = 0
            return forced

        try:
            self._model.generate(
                input_ids=torch.tensor(ids, device=self._device),
                attention_mask=torch.tensor(mask, device=self._device),
                do_sample=False,
                max_new_tokens=max(request.max_tokens for request in requests),
                logits_processor=[choose],
            )
        except (RuntimeError, IndexError, MemoryError) as error:
            reason = str(error).partition("\n")[0][:300]
            raise EnvironmentFault(
                f"The model failed: {reason}. If memory ran out, lower --concurrency or -n."
            ) from error
        return [
            Response(
                replies=tuple(map(self._reply, group)),
                usage=Usage(
                    requests=1,
                    prompt_tokens=len(prompt),
                    completion_tokens=sum(len(row.ids) for row in group),
                ),
            )
            for prompt, group in zip(prompts, rows, strict=True)
        ]

    def _encode(self, request: Request) -> list[int]:
        chat = bool(self._tokenizer.chat_template)
        text = "".join(f"{message['content']}\n\n" for message in request.messages)
        if chat:
            switches = request.extra_fields.get("chat_template_kwargs", {})
            text = self._tokenizer.apply_chat_template(
                request.messages, tokenize=False, add_generation_prompt=True, **switches
            )
        return list(self._tokenizer.encode(text, add_special_tokens=not chat))

    def _reply(self, row: "_Row") -> Reply:
        def decode(count: int) -> str:
            text: str = self._tokenizer.decode(
                row.ids[:count], skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
            return text

        # Alone, a token may be part of a character or lose its space, so decode each prefix.
        text = decode(len(row.ids))
        data = text.encode()
        ends = (
            len(_common_start(text, decode(count)).encode()) for count in range(len(row.ids) + 1)
        )
        spans = itertools.pairwise(itertools.accumulate(ends, max))
        tokens = [(data[a:b], logprob) for (a, b), logprob in zip(spans, row.logprobs, strict=True)]
        return make_reply(text, tokens, "stop" if row.ended else "length")


def _halt(exiting: threading.Event, running: threading.Lock) -> None:
    """At exit, stop at the next token. A daemon thread that is left inside PyTorch aborts."""
    exiting.set()
    running.acquire()


def _common_start(text: str, other: str) -> str:
    while not text.startswith(other):
        other = other[:-1]
    return other


class _Row:
    """One reply as it is written."""

    def __init__(self, request: Request, index: int) -> None:
        self.ids: list[int] = []
        self.logprobs: list[float] = []
        self.ended = False
        self._request = request
        self._random = torch.Generator()
        if request.seed is None:
            self._random.seed()
        else:
            self._random.manual_seed(request.seed + index)

    def next_token(self, logits: torch.Tensor, ends: Sequence[int]) -> int:
        if self.ended or len(self.ids) == self._request.max_tokens:
            return ends[0]
        logprobs = logits.float().log_softmax(-1)  # before temperature, as servers report them
        token = self._draw(logprobs)
        if token in ends:
            self.ended = True
        else:
            self.ids.append(token)
            self.logprobs.append(float(logprobs[token]))
        return token

    def _draw(self, logprobs: torch.Tensor) -> int:
        temperature, top_p = self._request.temperature, self._request.top_p
        if temperature == 0:
            return int(logprobs.argmax())
        chances = ((logprobs - logprobs.max()) / (temperature or 1.0)).softmax(-1)
        # Sorting the whole vocabulary costs more than a small model's step. Tokens this rare hold
        # less than 1 - top_p between them, so none of them is in the nucleus.
        (tokens,) = torch.where(chances > (1 - (top_p or 1.0)) / len(chances))
        chances, order = chances[tokens].sort(descending=True)
        total = chances.cumsum(0)
        last = min(int((total < (top_p or 1.0)).sum()), len(total) - 1)
        point = float(torch.rand((), generator=self._random)) * float(total[last])
        return int(tokens[order[min(int((total < point).sum()), last)]])
