import json

import pytest

import scg

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("old", "new", "call", "expected", "got"),
    [
        ("return sum(xs[:3])", "return sum(xs)", "f([0, 0, 0, 1])", "0", "1"),
        (
            "return max(xs)",
            "return max(xs, default=0)",
            "f([])",
            "raised ValueError",
            "0",
        ),
        ("return xs[0]", "return min(xs[:1])", "f([])", "raised IndexError", "raised ValueError"),
        (
            "return sorted(xs)",
            "xs.sort(); return xs",
            "f([1, 0])",
            "[0, 1]",
            "[0, 1], leaving the arguments as ([0, 1],)",
        ),
    ],
    ids=["a value", "an exception lost", "another exception", "a changed argument"],
)
def test_the_smallest_difference_is_shown(files, old, new, call, expected, got):
    result = scg.check(*files(*(f"def f(xs: list[int]): {body}" for body in (old, new))))
    example = result.functions[0].counterexample
    assert not result.same
    assert example.input == call
    assert example.expected.startswith(expected)
    assert example.got.startswith(got)


def test_alike_files_give_a_bound_on_agreement(files, cli):
    paths = files("def f(n: int): return n * 2", "def f(n: int): return n + n")
    ended = cli("check", *paths, "--function", "f", "--json")
    assert ended.status == 0
    (finding,) = json.loads(ended.stdout)["functions"]
    assert finding["agreement_bound"] == pytest.approx(0.01 ** (1 / 600))


def test_every_public_function_in_both_is_checked(files, cli):
    old = "def a(n: int): return n\ndef b(s: str): return s\ndef gone(): 1\ndef _c(): return 1"
    new = "def a(n: int): return +n\ndef b(s: str): return s.strip()\ndef _c(): return 2"
    ended = cli("check", *files(old, new), "--workers", 1)
    assert ended.status == 1
    assert "a: no difference" in ended.stdout
    assert "b: DIFFERENT" in ended.stdout
    assert "_c" not in ended.stdout.replace("test_every_public_function_in_", "")
    assert "gone: DIFFERENT: it is gone" in ended.stdout


def test_examples_set_no_rules_and_a_contract_does(files):
    old = 'def f(n):\n    """\n    >>> f(1), f(5), f(9)\n    (0, 2, 4)\n    """\n    return n // 2'
    paths = files(old, "def f(n): return int(n / 2)")
    assert scg.check(*paths).functions[0].counterexample.input == "f(-1)"
    assert scg.check(*paths, contract="n >= 0").same


def test_an_order_that_comes_from_a_set_is_no_difference(files):
    head = "def f(xs: list[str]): return "
    assert scg.check(*files(head + "list(set(xs))", head + "sorted(set(xs))")).same
    assert not scg.check(*files(head + "list(set(xs))", head + "sorted(xs)")).same


def test_installed_packages_and_neighbouring_files_can_be_imported(files, tmp_path):
    (tmp_path / "units.py").write_text("SCALE = 3")
    old = "import units\ndef f(xs: list[int]): return sum(xs) * units.SCALE"
    new = "import numpy\ndef f(xs: list[int]): return int(numpy.sum(xs)) * 3"
    assert scg.check(*files(old, new)).same


@pytest.mark.parametrize(
    "old", ["import absent_package\ndef f(n: int): 0", "def f(n: int):\n    import absent_package"]
)
def test_a_package_that_the_reference_lacks_is_a_fault_of_the_environment(files, cli, old):
    ended = cli("check", *files(old, old))
    assert ended.status == 3
    assert "absent_package" in ended.stderr


def test_a_function_that_cannot_be_checked_is_not_called_the_same(files, cli):
    source = "def f(connection): return connection.execute()"
    ended = cli("check", *files(source, source))
    assert ended.status == 2
    assert "could not be checked" in ended.stderr


PRELUDE = (
    "import datetime, re, numpy\nclass Box:\n    def __init__(self, n: int):\n        self.n = n\n"
)


@pytest.mark.parametrize(
    ("parameter", "old", "change"),
    [
        ("s: str", r"bool(re.fullmatch(r'\d{5}-\d{4}', s))", ("{4}", "{3,4}")),
        ("s: str", r"re.sub(r'(\w+)@([a-z]+)\.com', r'\1', s)", (r"\1", r"\2")),
        ("s: str", "datetime.datetime.strptime(s, '%Y-%m-%d').month", ("%m-%d", "%d-%m")),
        ("d: datetime.date", "d.year % 4 == 0 and d.year % 100 != 0", ("100", "4000")),
        ("a: numpy.ndarray", "a - a.mean()", ("mean", "max")),
        ("box: Box", "box.n // 2", ("//", "/")),
        ("user: dict", "user['first'] + user['last']", ("+", "-")),
    ],
)
def test_inputs_are_made_for_everyday_parameters(files, parameter, old, change):
    source = PRELUDE + f"def f({parameter}): return "
    assert (
        scg.check(*files(source + old, source + old.replace(*change))).functions[0].counterexample
    )


def test_doubts_are_voiced(files, cli):
    ended = cli(
        "check", *files("def f(s: str, a=1): return hash(s) == 7", "def f(s, a=2): return False")
    )
    assert ended.status == 0
    assert "Weak suite" in ended.stderr


@pytest.mark.parametrize(
    ("contract", "cause"), [("n = 0", "not a Python condition"), ("m > 0", "'m'")]
)
def test_a_mistyped_contract_is_refused(files, contract, cause):
    with pytest.raises(scg.InputError, match=cause):
        scg.check(*files(*["def f(n: int): return n"] * 2), contract=contract)
