"""Right code is never called different."""

import pytest

import scg

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "body",
    [
        "random.random() + len(xs)",
        "random.random() < 0.5",
        "random.sample(xs, len(xs))",
        "_own.randrange(1 + len(xs))",
        "str(uuid.uuid4())",
        "time.perf_counter_ns()",
    ],
)
def test_no_verdict_rests_on_chance(edited, body):
    source = (
        f"import random, time, uuid\n_own = random.Random()\ndef f(xs: list[int]): return {body}"
    )
    finding = edited(source, tests=60)["f"]
    assert finding.same is None
    assert "not deterministic" in finding.reason


def test_what_is_certain_in_a_random_function_is_still_compared(edited):
    source = "import random\ndef f(xs: list[int]): return random.choice(xs)"
    finding = edited(source, "random.choice(xs)", "random.choice(xs) if xs else None")["f"]
    assert finding.counterexample.input == "f([])"


def test_a_random_attribute_is_left_out_and_the_others_are_compared(edited):
    source = """
        import uuid
        class Order:
            def __init__(self, n: int): self.id, self.total = uuid.uuid4(), 2 * n
        """
    finding = edited(source, "2 * n", "n + n")["Order.__init__"]
    assert finding.same
    assert "Order.id" in finding.note
    assert edited(source, "2 * n", "2 + n")["Order.__init__"].counterexample.input.endswith(
        ".total"
    )


def test_a_choice_from_a_set_gives_no_verdict(edited):
    source = "def f(xs: list[str]): return ','.join(set(xs))"
    assert "order of a set" in edited(source, "set(xs)", "sorted(set(xs))")["f"].reason


@pytest.mark.parametrize("count", [100, 250])
def test_a_long_chain_of_elifs(edited, count):
    chain = "".join(f"    elif n == {n}:\n        return {n * n}\n" for n in range(1, count))
    source = f"def f(n: int):\n    if n == 0:\n        return 0\n{chain}    return -1"
    assert edited(source, "return -1", "return 0 - 1", tests=60)["f"].same


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(n): return '%d items' % n", "def f(n): return f'{int(n)} items'"),
        ("def f(x): return x * 2", "def f(x): return x * 3 - x"),
        ("def f(xs): return len(xs) == 0", "def f(xs): return not len(xs)"),
        ("def f(xs: list[int]): return iter(xs[1:])", "def f(xs: list[int]): yield from xs[1:]"),
        ("def f(xs: list[float]): return sum(xs)", "def f(xs: list[float]): return sum(xs[::-1])"),
        ("def f(n: int): return n", "def f(n: int, more=0): return n + more"),
        (
            "def f(n: int): return n, -n",
            "import collections as c\n_P = c.namedtuple('P', 'a b')\ndef f(n): return _P(n, -n)",
        ),
        (
            "def f(n: int):\n    if n < 0: raise ValueError('no')\n    return n",
            "def f(n: int):\n    if n < 0: raise ValueError(f'{n} is negative')\n    return n",
        ),
        (
            "def f(n: int): return max(n, 0) * (n + 1) // 2",
            "def f(n: int): return sum(i for i in range(n + 1))",
        ),
    ],
)
def test_refactorings(files, old, new):
    (finding,) = scg.check(*files(old, new), tests=100).functions
    assert finding.same, finding


def test_messages_are_compared_on_request(edited):
    source = "def f(n: int):\n    if n < 0: raise ValueError('no')\n    return n"
    example = edited(source, "'no'", "'never'", messages=True)["f"].counterexample
    assert (example.expected, example.got) == ("raised ValueError: no", "raised ValueError: never")


def test_what_only_an_addition_reaches_needs_no_comparing(edited):
    source = """
        class Counter:
            def __init__(self): self._step = 1
            def after(self, n: int):
                return n + self._step
        """
    new = """def after(self, n: int, twice: bool = False):
                if twice:
                    n += 1
                if self._step < 0:
                    return None
                return n + self._step
            def turn(self): self._step = -1
            def _unused(self, n):"""
    finding = edited(source, "def after(self, n: int):", new, function="Counter.after")
    assert finding["Counter.after"].same
    assert "new parameter" in finding["Counter.after"].note
