"""Code that was not compared is never called the same."""

import pytest

import scg

pytestmark = pytest.mark.slow

MONEY = "from dataclasses import dataclass\n@dataclass\nclass Money:\n    cents: int\n    unit: str"


def test_a_type_from_a_neighbouring_file(edited, tmp_path):
    (tmp_path / "money.py").write_text(MONEY)
    source = "from money import Money\ndef total(items: list[Money]):\n"
    found = edited(source + "    return sum(m.cents for m in items)", "m.cents", "abs(m.cents)")
    assert found["total"].counterexample.input == "total([Money(-1, '')])"


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("def f(*ns: int, start: int = 0): return sum(ns, start)", "sum(ns, start)", "start"),
        ("def f(**more: int): return sum(more.values())", "sum(more.values())", "0"),
        ("def f(n: int, *, twice: bool = False): return n * (1 + twice)", "1 + twice", "1"),
        ("def f(n: int): return n if n > 0 else {'check': f}", " if n > 0 else {'check': f}", ""),
        ("def f(n: int): return n if n > 0 else (lambda: 1)", "lambda: 1", "lambda: 2"),
        ("def f(n: int): return n if n % 3 else object()", "object()", "n"),
        ("def f(n: int):\n    print(n)", "print(n)", "print(n + 1)"),
        ("def f(n: int):\n    yield from range(n)", "range(n)", "range(min(n, 9))"),
        ("async def f(n: int): return n // 2", "n // 2", "int(n / 2)"),
        ("def f(n: int):\n    while n > 0: n -= 2\n    return 0", "n > 0", "n != 0"),
        ("def f(n, seen=None):\n    return [*(seen or []), n]", "(seen or [])", "[]"),
    ],
)
def test_every_way_in_and_out_is_compared(edited, source, before, after):
    assert edited(source, before, after)["f"].counterexample


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "def f(n: int, seen=None): return [n]",
            "def f(n: int, seen=[]): seen += [n]; return seen",
        ),
        (
            "def f(a: int, b: int): return a + b",
            "_known = {}\ndef f(a: int, b: int): return _known.setdefault(a, a + b)",
        ),
    ],
    ids=["a default that is kept", "a cache with half a key"],
)
def test_state_that_one_call_leaves_for_the_next(files, old, new):
    (finding,) = scg.check(*files(old, new), tests=200).functions
    assert finding.counterexample.input.count("f(") == 2


def test_a_result_that_stands_for_failure_is_compared(edited):
    source = """
        class Failure:
            def __init__(self, function): self.function = function
            def __bool__(self): return False
        def email(text: str):
            return '@' in text or Failure(email)
        """
    assert (
        edited(source, "'@' in text or Failure(email)", "True", function="email")["email"].same
        is False
    )


@pytest.mark.parametrize(("name", "same"), [("gcd", True), ("lcm", False)])
def test_a_function_that_became_an_import(files, name, same):
    old = "def common(a: int, b: int):\n    while b: a, b = b, a % b\n    return abs(a)"
    (finding,) = scg.check(*files(old, f"from math import {name} as common"), tests=200).functions
    assert (finding.function, finding.same) == ("common", same)


def test_a_deleted_function_and_a_changed_class_differ(files, cli):
    box = "class Box:\n    def __init__(self, n: int): self._n = n\n    def half(self): return "
    ended = cli(
        "check", *files(f"def gone(): 1\n{box}self._n // 2", f"{box}self._n // 3"), "--tests", 60
    )
    assert ended.status == 1
    assert "gone: DIFFERENT: it is gone" in ended.stdout
    assert "Box.half: DIFFERENT" in ended.stdout
    assert "Box.__init__: no difference" in ended.stdout


@pytest.mark.parametrize(
    ("old", "new", "same"), [("ValueError", "Exception", False), ("Exception", "ValueError", True)]
)
def test_an_exception_that_an_except_no_longer_catches(edited, old, new, same):
    source = f"class E({old}): pass\ndef f(n: int):\n    if n < 0: raise E(n)\n    return n"
    finding = edited(source, f"E({old})", f"E({new})", function="f")["f"]
    assert finding.same is same
    assert same or "except ValueError" in finding.counterexample.expected


def test_the_new_file_s_branches_and_constants_are_explored(edited):
    source = """
        def ordinal(n: int):
            if n % 100 in (11, 12, 13):
                return 'th'
            return {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')
        """
    found = edited(source, "13):", "13) and n < 100:", tests=600)
    assert found["ordinal"].counterexample.input == "ordinal(111)"


def test_each_side_imports_its_own_package_and_not_an_installed_one(folders):
    files = {
        "packaging/__init__.py": "",
        "packaging/utils.py": "from .version import parse\ndef twice(n: int): return 2 * parse(n)",
        "packaging/version.py": "def parse(n): return n",
    }
    sides = folders(files, {"packaging/version.py": "def parse(n): return abs(n)"})
    (finding,) = scg.check(*(side / "packaging/utils.py" for side in sides)).functions
    assert finding.counterexample.input == "twice(-1)"


def test_changed_lines_that_never_ran_are_named(files, cli):
    source = (
        "import hashlib\ndef f(s: str):\n"
        "    if hashlib.md5(s.encode()).hexdigest().startswith('0123456789'):\n"
        "        return {}\n    return len(s)"
    )
    ended = cli("check", *files(source.format(1), source.format(2)), "--tests", 60)
    assert ended.status == 2
    assert "not checked: no input reached old old.py:4, new new.py:4" in ended.stdout
    assert "returned, 0 raised, 0 left out" in ended.stdout
    assert "doctest" in ended.stdout


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(n: int):\n    raise ValueError(n)", "calls returned"),
        (
            "import threading\ndef f(n: int): return threading.Lock()",
            "nothing that can be compared",
        ),
        ("import subprocess\ndef f(n: int): return subprocess.call('true')", "sandbox"),
        ("def f(n: int):\n    while True: n += 1", "did not finish"),
    ],
)
def test_calls_that_show_nothing_are_no_evidence(edited, source, cause):
    finding = edited(source, "(n: int)", "(n: int, unused=0)", tests=60)["f"]
    assert finding.same is None
    assert cause in finding.reason


def test_a_helper_in_a_table_must_run_too(edited):
    source = """
        import zlib
        def _rare(s): return 1
        _WAYS = {123456789: _rare}
        def f(s: str): return _WAYS.get(zlib.crc32(s.encode()), len)(s)
        """
    assert edited(source, "return 1", "return 2", tests=60)["f"].same is None


def test_a_package_that_only_the_new_version_needs_gives_no_verdict(files, cli):
    for new in "import absent\ndef f(n: int): return n", "def f(n: int):\n    import absent":
        ended = cli("check", *files("def f(n: int): return n", new), "--tests", 60)
        assert ended.status in (2, 3)
        assert "absent" in ended.stderr


def test_a_table_that_a_parameter_is_looked_up_in_gives_its_type(edited):
    source = (
        "_RATES = {'uk': 20, 'de': 19}\ndef vat(land, cents): return cents * _RATES.get(land, 0)"
    )
    assert edited(source, "19", "16", tests=30)["vat"].counterexample.input == "vat('de', 1)"


def test_one_result_for_guessed_types_is_no_evidence(edited):
    finding = edited("def f(thing): return getattr(thing, 'size', 0)", "size", "length")["f"]
    assert "one result" in finding.reason
