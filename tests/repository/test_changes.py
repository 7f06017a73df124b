import pytest

from scg.repository.changes import compare
from scg.repository.reach import GUESS
from scg.repository.snapshots import of_file, of_folders


@pytest.fixture
def change(tree):
    """Compare two trees. A text stands for the module `m`."""

    def make(old, new):
        old, new = ({"m.py": each} if isinstance(each, str) else each for each in (old, new))
        return compare(*of_folders(tree("old", old), tree("new", new)))

    return make


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a):\n  return (a+1)", 'def f(a: int) -> int:\n    "Doc"\n    return a + 1  # c'),
        ("X = 0x10", "from __future__ import annotations\nX: int = 16"),
        ("def f(a):\n b = a\n return [i for i in b]", "def f(a):\n c = a\n return [j for j in c]"),
        ("def _g(): return 1\ndef f(): return _g()", "def _h(): return 1\ndef f(): return _h()"),
        (
            "class C:\n def __init__(s): s._a = 1\n def f(s): return s._a",
            "class C:\n def f(s): return s._b\n def __init__(s): s._b = 1",
        ),
        ("import os, re", "import re\nimport os\nif __name__ == '__main__':\n print(1)"),
    ],
)
def test_what_cannot_change_behaviour_is_no_change(change, old, new):
    found = change(old, new)
    assert found.old.changed == found.new.changed == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a): return a", "def f(b): return b"),
        ("def f(): return 1", "def f(): return 1.0"),
        ("def f(): return 1", "def f(): return True"),
        ("def f(): return 1", "async def f(): return 1"),
        ("def f(a=1): return a", "def f(a=2): return a"),
        ("def f(p): return p._asdict()", "def f(p): return p._replace()"),
        ("def f():\n a, b = 1, 2\n return a", "def f():\n b, a = 1, 2\n return a"),
        ("def f(a):\n if a:\n  a()\n  a()", "def f(a):\n if a:\n  a()\n a()"),
        ("def f(a): return a[1:]", "def f(a): return a[:1]"),
        ("def f(a): return 1 if a else 2", "def f(a): return 1 if a else 3"),
        ("if A:\n def f(): return 1", "if B:\n def f(): return 1"),
        ("from a import f", "from b import f"),
        ("class f(ValueError): pass", "class f(Exception): pass"),
        ("class f:\n a: int\n b: int", "class f:\n b: int\n a: int"),
        ("def f(): return 1", "def f(: return 1"),
        ("def f(): return 1", ""),
    ],
)
def test_anything_else_is_one(change, old, new):
    found = change(old, new)
    assert found.old.reach("m:f") and found.new.reach("m:f")


def test_a_renaming_that_misses_a_use_is_a_change(change):
    user = {"u.py": "import m\ndef f(): return getattr(m, '_g')()"}
    source = "def {0}(): return 1\ndef h(): return {0}()"
    found = change(user | {"m.py": source.format("_g")}, user | {"m.py": source.format("_k")})
    assert "m:_g" in found.old.reach("u:f") and "m:_g" in found.new.reach("u:f")


def test_changed_lines_are_statements_or_their_neighbours(change):
    old = "def f(a):\n b = 1\n a.sort()\n if a:\n  return g(\n   1)\n return b"
    new = "def f(a):\n\n c = 1\n if a:\n  return g(2)\n return c"
    found = change(old, new)
    assert (found.old.changed["m:f"].lines, found.new.changed["m:f"].lines) == ((3, 5), (4, 5))


@pytest.mark.parametrize(
    "files",
    [
        {"m.py": "X = @@\nY = [X]\ndef f(): return Y"},
        {"m.py": "def g(): return @@\ndef f(a=g()): return a"},
        {"m.py": "def d(g): return lambda: g() + @@\n@d\ndef f(): return 1"},
        {"m.py": "T = {}\nfor k in 'ab':\n T[k] = @@\ndef f(): return T"},
        {"m.py": "T = []\ndef add(g): T.append(g)\n@add\ndef _g(): return @@\ndef f(): return T"},
        {"m.py": "T = []\ndef add(g): T.append(g)\nadd(@@)\ndef f(): return T"},
        {"m.py": "@dispatch\ndef f(a): ...\n@f.register\ndef _(a): return @@"},
        {"m.py": "class B:\n def __init__(s): s.a = @@\nclass C(B): ...\ndef f(): return C()"},
        {"m.py": "class C:\n limit = @@\ndef f(a: 'C'): return a"},
        {"m.py": "def g(): return @@\nf = functools.partial(g)"},
        {"m.py": "try:\n from _fast import f\nexcept ImportError:\n def f(): return @@"},
        {"m.py": "import a as b\nclass f(b.B[int]): ...", "a.py": "class B:\n n = @@"},
        {"src/m.py": "from ns.x.a import f", "src/ns/x/a.py": "def f(): return @@"},
        {"m/__init__.py": "from .s.a import f", "m/s/a.py": "from ..b import f", "m/b.py": "f=@@"},
        {"m.py": "from p.a import g as f", "p/a.py": "def g(): return @@"},
        {"m.py": "import p.a\ndef f(): return p.a.g()", "p/a.py": "def g(): return @@"},
        {"m.py": "def f():\n from p import a\n return a.g()", "p/a.py": "def g(): return @@"},
        {"m.py": "from p import *", "p/__init__.py": "from .a import *", "p/a.py": "f = @@"},
        {"m.py": "from a import *", "a.py": "from m import *\nf = @@"},
        {"m.py": "T = {}\ndef f(): return T", "a.py": "from m import T\nT[0] = @@"},
        {"m.py": "def f(): return open('data/t.txt').read()", "data/t.txt": "@@"},
        {"m/__init__.py": "D = __file__\ndef f(n): return open(D + n)", "m/en/t.txt": "@@"},
        {
            "m.py": "from scripts.a import g\nf = g",
            "scripts/a.py": "from b import g",
            "b.py": "g = @@",
        },
    ],
)
def test_a_change_is_reached_however_it_is_used(change, files):
    found = change(*({p: s.replace("@@", digit) for p, s in files.items()} for digit in "12"))
    assert min(found.new.reach("m:f").values()) < GUESS
    assert "m" in found.old.modules_affected()


def test_distances_tell_sure_from_guessed(change):
    source = """
        import functools
        class C:
            def size(self): return @@
        class D(C): ...
        def direct(): return C.size(0)
        def indirect(): return direct()
        def made(): return D()
        def guessed(x): return x.size()
        @functools.cache
        def cached(): return direct()
        def apart(x): return functools.reduce(max, x)
    """
    side = change(source.replace("@@", "1"), source.replace("@@", "2")).new
    names = ["C.size", "D.size", "direct", "indirect", "C", "made", "guessed", "apart"]
    distances = [side.reach(f"m:{name}").get("m:C.size") for name in names]
    assert distances == [0, 0, 1, 2, GUESS, GUESS + 2, GUESS, None]


def test_an_operator_may_be_any_special_method(change):
    source = "class C:\n def __add__(s, o): return {}\ndef f(a): return a + a"
    assert change(source.format(1), source.format(2)).new.reach("m:f") == {"m:C.__add__": GUESS}


def test_two_files_of_different_names(tree):
    folder = tree("home", {"a.py": "def f(): return 1\ng = 1", "b.py": "def f(): return 2\ng = 1"})
    (old, _), (new, _) = of_file(folder / "a.py"), of_file(folder / "b.py")
    found = compare(old, new, rename={"a": "b"})
    assert (list(found.old.changed), list(found.new.changed)) == (["a:f"], ["b:f"])


def test_a_long_chain_of_elifs(change):
    source = "def f(n):\n if n < 0: return 0\n"
    source += "".join(f" elif n == {i}: return {i}\n" for i in range(400))
    found = change(source, source.replace("return 399", "return 0"))
    assert found.new.changed["m:f"].lines == (402,)


def test_changed_c_source_is_listed(change):
    assert change({"m.py": "", "m.c": "1"}, {"m.py": "", "m.c": "2"}).untraced == ("m.c",)


def test_a_fingerprint_follows_only_the_changed_code_that_a_target_reaches(change):
    def fingerprint(old="1", helper="2", local="a", other="0", data="x"):
        source = "def _g(): return {}\ndef f():\n {} = _g()\n return {}, open('t.txt')\nh = {}"
        before = {"m.py": source.format(old, "a", "a", "0"), "t.txt": "x"}
        after = {"m.py": source.format(helper, local, local, other), "t.txt": data}
        return change(before, after).fingerprint("m:f")

    assert fingerprint() == fingerprint(helper="(2)  # two", local="b", other="5")
    edits = [{}, {"old": "3"}, {"helper": "3"}, {"data": "y"}, {"data": "z"}]
    assert len({fingerprint(**edit) for edit in edits}) == len(edits)
