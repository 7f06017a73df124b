import pytest

pytestmark = pytest.mark.slow

STACK = """
    class Stack:
        def __init__(self, limit: int = 3):
            self._items, self.limit = [], limit
        @classmethod
        def of(cls, *items: int) -> "Stack":
            made = cls(len(items))
            made._items = list(items)
            return made
        def push(self, item: int):
            self._items = [*self._items, item][-self.limit :]
        def pop(self):
            return self._items.pop()
        @property
        def is_full(self):
            return len(self._items) >= self.limit
        def __eq__(self, other):
            return isinstance(other, Stack) and self._items == other._items
    """


@pytest.mark.parametrize(
    ("target", "before", "after", "calls"),
    [
        ("Stack.pop", ".pop()", ".pop(0)", 2),
        ("Stack.push", "[-self.limit :]", "[: self.limit]", 4),
        ("Stack.is_full", ">= self", "> self", 2),
        ("Stack.of", "list(items)", "sorted(items)", 2),
        ("Stack.__eq__", "self._items == other._items", "len(self._items) == len(other._items)", 4),
    ],
)
def test_the_shortest_sequence_can_be_pasted(edited, tmp_path, target, before, after, calls):
    finding = edited(STACK, before, after, function=target, tests=600)[target]
    example = finding.counterexample
    *statements, last = example.input.split("\n")
    assert len(statements) < calls
    for name, shown in ("old.py", example.expected), ("new.py", example.got):
        scope = {}
        exec("\n".join([(tmp_path / name).read_text(), *statements]), scope)
        try:
            assert repr(eval(last, scope)) == shown
        except IndexError as error:
            assert shown == f"raised IndexError: {error}"


def test_renaming_a_private_attribute_is_no_difference(edited):
    found = edited(STACK.replace("_items.pop()", "_items.pop(-1)"), "_items", "_kept", tests=60)
    assert len(found) == 6
    assert all(finding.same for finding in found.values())


def test_a_difference_is_told_of_the_method_that_has_it(edited):
    found = edited(STACK, ">= self", "> self", function="Stack", tests=100)
    assert [name for name, finding in found.items() if not finding.same] == ["Stack.is_full"]


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("def f(xs, key): return max(xs, key=key)", "max(xs,", "max(xs[::-1],"),
        ("def f(xs: Iterable[int]): return [*xs] * 2", "[*xs] * 2", "[*xs, *xs]"),
        ("def f(path): return len(open(path).readlines())", "readlines()", "read().split()"),
        ("def f(path: Path): return path.read_text().count('\\n')", ".count", ".strip().count"),
        ("def f(n: int): open('log', 'w').write(str(n))", "str(n)", "hex(n)"),
        ("def f(s): return s.startswith('refs/heads/') and s[11:]", "11", "12"),
        ("def f(unit): return {'kilo': 3, 'mega': 6}[unit]", "6", "9"),
        ("def f(d):\n    ':type d: datetime.date'\n    return str(d)", "str(d)", "repr(d)"),
        (
            "def f(n: int):\n    def wrap(func): return lambda *a: [func(*a) for _ in range(n)]\n"
            "    return wrap",
            "[func(*a) for _ in range(n)]",
            "[func(*a)] * n",
        ),
        ("def f(s: str): return s.count('-') == 5 and s.split('-')[4]", "[4]", "[3]"),
        (
            "def f(n: int):\n    g = lambda: n\n    g.info = lambda: n + 1\n    return g",
            "+ 1",
            "+ 2",
        ),
        ("def f(thing): return str(thing)", "str(", "repr("),
        ("def f(n: int):\n    def add(m): return n + m\n    return add", "n + m", "n - m"),
        ("async def f(n: int):\n    for i in range(n): yield i", "yield i", "yield i % 4"),
    ],
)
def test_real_arguments(edited, source, before, after):
    head = "import datetime\nfrom collections.abc import Iterable\nfrom pathlib import Path\n"
    assert edited(head + source, before, after)["f"].counterexample


def test_a_data_frame(edited):
    pytest.importorskip("pandas")
    source = "import pandas\ndef f(frame: pandas.DataFrame): return frame['price'].max()"
    assert "'price'" in edited(source, "max", "min", tests=30)["f"].counterexample.input


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("a, b=1", "a, c=1", "`b=` is refused"),
        ("a, b=1", "a, b", "`b` is now required"),
        ("a, b=1", "a, *, b=1", "by position"),
        ("a, b", "b, a", "`a` has moved"),
        ("a", "a, b", "`b` is required"),
    ],
)
def test_a_signature_that_breaks_callers(edited, old, new, fault):
    finding = edited(f"def f({old}): return a", f"({old})", f"({new})")["f"]
    assert finding.same is False
    assert fault in finding.reason


def test_a_slow_import_inside_a_function_is_not_taken_for_a_hang(edited, tmp_path):
    (tmp_path / "heavy.py").write_text(
        "import hashlib\nhashlib.pbkdf2_hmac('sha1', b'', b'', 3 * 10**6)"
    )
    source = "def f(n: int):\n    import heavy\n    return n + 1"
    assert edited(source, "n + 1", "n + 2", tests=10)["f"].counterexample


def test_a_property_s_setter_is_called(edited):
    source = """
        class Dial:
            _level = 0
            @property
            def level(self): return self._level
            @level.setter
            def level(self, value: int): self._level = min(value, 10)
        """
    example = edited(source, "10", "11")["Dial.level"].counterexample
    assert example.input == "dial = Dial()\ndial.level = 11\ndial.level"
