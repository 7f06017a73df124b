import pytest

from scg.models import default_setup, needs_proposals, open_model, sample
from scg.models.questions import stated_calls, stated_probability
from scg.records import Example, Parameter, Task
from tests.models.scripted import chat


@pytest.mark.parametrize(
    ("answer", "probability"),
    [
        ("Probability: 0.85", 0.85),
        ("**Probability:** 1", 1.0),
        ("0", 0.0),
        ("About 90%.", 0.9),
        ("8/10", 0.8),
        ("On a scale from 0 to 1, I would say .7.", 0.7),
        ("It fails on 3 and 4.\nProbability: 0.2", 0.2),
        ("<think>Probability: 0.1</think>0.6", 0.6),
        ("<think>Probability: 0.1", None),
        ("```python\ndef f(x):\n    return 0.5\n```", None),
        ("It is right: f returns 1 there.", None),
        ("0.3 or 0.9", None),
        ("Probability: 85", None),
        ("Probability: -0.5", None),
        ("Probability: 1/0", None),
        ("I am sure.", None),
    ],
)
def test_stated_probability(answer, probability):
    assert stated_probability(answer) == probability


def test_stated_calls():
    answer = """<think>f(0)</think>Here are calls of f(items):
```python
def f(x=1):
>>> f([1, 2], ")")
print(f((3,), key=Node(1)))  # 3
assert f([1, 2], ")") == 3
2. `f('é')` gives 1
half(9)
f(numbers)
f([1, ...])
f([1,
```"""
    assert stated_calls(answer, ("f",)) == ('f([1, 2], ")")', "f((3,), key=Node(1))", "f('é')")


@pytest.mark.parametrize(
    ("fields", "needed"),
    [
        ({}, True),
        ({"parameters": (Parameter(name="x"),)}, True),
        ({"parameters": (Parameter(name="x", annotation="int"),)}, False),
        ({"parameters": ()}, False),
        ({"examples": (Example(call="f(1)"),)}, False),
    ],
)
def test_needs_proposals(fields, needed):
    assert needs_proposals(Task(prompt="p", **fields)) is needed


def test_the_questions_are_about_the_first_reply(serve):
    def script(call):
        if len(call.turns) == 1:
            return chat(["def double(x): ...", "def other(x): ..."])
        return chat(["double(2)\nother(3)" if "calls" in call.turns[2] else "Probability: 0.4"])

    server = serve(script)
    model, setup = open_model("openai:m", base_url=server.url), default_setup("openai:m", n=2)
    sampled = sample(model, setup, Task(prompt="Double it."), seed=0, verbal=True, propose=True)
    assert (sampled.verbal, sampled.proposed, sampled.usage.requests) == (0.4, ("double(2)",), 3)
    assert [call.turns[1] for call in server.calls[1:]] == ["def double(x): ..."] * 2


def test_an_empty_reply_is_not_asked_about(serve):
    server = serve(lambda call: chat([""]))
    model, setup = open_model("openai:m", base_url=server.url), default_setup("openai:m", n=1)
    assert sample(model, setup, Task(prompt="p"), seed=0, verbal=True).verbal is None
    assert len(server.calls) == 1
