import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from scg.errors import InputError
from scg.models import BadPrompt, Unavailable, default_setup, open_model, sample
from scg.records import Task

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHORT = Task(prompt="Write a Python function that adds two numbers.")
LONG = Task(prompt="Write a story about a lighthouse keeper who has never once seen the open sea.")


@pytest.fixture(scope="module")
def model():
    # With more threads, PyTorch is many times slower beside other busy processes.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield open_model(f"hf:{NAME}")
    torch.set_num_threads(threads)


def ask(model, task, *, seed=0, **settings):
    setup = default_setup(f"hf:{NAME}", **{"template": "{prompt}", "max_tokens": 6} | settings)
    return sample(model, setup, task, seed=seed)


def test_logprobs_are_those_of_a_plain_forward_pass(model):
    sampled = ask(model, SHORT, n=1, temperature=0)
    (reply,) = sampled.replies
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    plain = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": SHORT.prompt}], tokenize=False, add_generation_prompt=True
    )
    before, after = tokenizer.encode(prompt), tokenizer.encode(reply.text)
    with torch.no_grad():
        logits = plain(torch.tensor([before + after])).logits[0, len(before) - 1 : -1]
    best = logits.log_softmax(-1).max(-1)
    assert best.indices.tolist() == after
    assert reply.logprobs == pytest.approx(best.values.tolist(), abs=0.01)
    assert reply.token_lengths == tuple(len(tokenizer.decode([t]).encode()) for t in after)
    assert reply.truncated
    assert (sampled.usage.prompt_tokens, sampled.usage.completion_tokens) == (len(before), 6)


def test_a_batch_gives_each_request_what_it_would_get_alone(model, monkeypatch):
    def texts(task):
        return [reply.text for reply in ask(model, task, n=2, temperature=1.5).replies]

    alone = [texts(SHORT), texts(LONG)]
    assert len(set(alone[1])) == 2
    sizes, run = [], model._weights.run
    monkeypatch.setattr("scg.models.local._GATHER", 0.5)
    monkeypatch.setattr(model._weights, "run", lambda batch: sizes.append(len(batch)) or run(batch))
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(texts, [SHORT, LONG])) == alone
    assert sizes == [2]


def test_sampling_follows_temperature_and_top_p():
    from scg.models import Request
    from scg.models.weights import _Row

    request = Request(
        turns=("",), n=1, temperature=0.5, top_p=0.9, max_tokens=2000, seed=0, logprobs=True
    )
    row = _Row(request, 0)
    logits = torch.tensor([0.05, 0.7, 0.25]).log() * 0.5
    for _ in range(2000):
        row.next_token(logits, ends=[9])
    assert row.ids.count(0) == 0
    assert row.ids.count(1) / 2000 == pytest.approx(0.7 / 0.95, abs=0.03)
    assert row.logprobs[0] == pytest.approx(float(logits.log_softmax(-1)[row.ids[0]]))


def test_tokens_that_split_a_character_still_cover_the_text(model):
    from scg.models.weights import _Row

    ask(model, SHORT, n=1, max_tokens=1)
    text = "x = '😀 é 漢'"
    row = _Row.__new__(_Row)
    row.ids, row.ended = model._weights._tokenizer.encode(text), True
    row.logprobs = [-1.0] * len(row.ids)
    reply = model._weights._reply(row)
    assert (reply.text, len(reply.logprobs)) == (text, len(row.ids))
    assert sum(reply.token_lengths) == len(text.encode())


def test_a_prompt_that_does_not_fit(model):
    with pytest.raises(BadPrompt, match="context of 8192"):
        ask(model, SHORT, max_tokens=9000)


def test_folders(tmp_path):
    with pytest.raises(InputError, match="names no folder"):
        open_model(f"hf:{tmp_path}/absent")
    empty = open_model(f"hf:{tmp_path}")
    with pytest.raises(Unavailable, match="Cannot load"):
        ask(empty, SHORT)
    (tmp_path / "model.safetensors").write_bytes(b"retrained")
    assert open_model(f"hf:{tmp_path}").identity != empty.identity


_EXIT_IN_A_BATCH = """
import sys, threading, torch, transformers
from scg.models import Request, weights

# A model of random weights that never ends a reply, which loads in no time.
shape = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=1)
config = transformers.LlamaConfig(vocab_size=49152, max_position_embeddings=10**6, **shape)
tiny = transformers.LlamaForCausalLM(config)
transformers.AutoModelForCausalLM.from_pretrained = lambda *_, **__: tiny
begun = threading.Event()
weights._Row.next_token = lambda *_: begun.set() or 99
torch.set_num_threads(1)
request = Request(
    turns=("Go",), n=16, temperature=0, top_p=None, max_tokens=10**5, seed=0, logprobs=True
)
threading.Thread(target=weights.Weights(sys.argv[1]).run, args=([request],), daemon=True).start()
sys.exit(130 if begun.wait(60) else 1)
"""


def test_the_process_can_exit_in_the_middle_of_a_batch():
    ended = subprocess.run([sys.executable, "-c", _EXIT_IN_A_BATCH, NAME], timeout=300)
    assert ended.returncode == 130
