import json
import os
import subprocess
import sys
import venv

import pytest

import scg

pytestmark = pytest.mark.slow

SHOP = {
    "src/shop/__init__.py": "from ._prices import net as price\nfrom .cart import Cart",
    "src/shop/_prices.py": """
        import json, pathlib
        _RATES = json.loads((pathlib.Path(__file__).parent / 'rates.json').read_text())
        _FREE = 50
        def _rounded(cents): return cents // 5 * 5
        def net(cents: int, land: str = 'de'): return _rounded(cents * 100 // _RATES[land])
        def postage(cents: int): return 0 if cents > _FREE else 7
        """,
    "src/shop/rates.json": '{"de": 119, "fr": 120}',
    "src/shop/cart.py": """
        from ._prices import postage
        class _Base:
            def total(self): return self._sum() + postage(self._sum())
        class Cart(_Base):
            def __init__(self): self._lines = []
            def add(self, cents: int): self._lines.append(cents)
            def _sum(self): return sum(self._lines)
        def label(name: str): return name.title()
        """,
    "README.md": "A shop.",
}


def edit(file, before, after):
    assert before in SHOP[f"src/shop/{file}"]
    return {f"src/shop/{file}": SHOP[f"src/shop/{file}"].replace(before, after)}


def verdicts(found):
    return {name: finding.same for name, finding in found.items()}


@pytest.mark.parametrize(
    ("change", "target"),
    [
        (edit("_prices.py", "// 5 * 5", "// 5 * 5 + 5"), "shop:price"),
        (edit("_prices.py", "= 50", "= 51"), "shop.cart:Cart.total"),
        (edit("rates.json", "120", "125"), "shop:price"),
        (edit("cart.py", "sum(self._lines)", "sum(set(self._lines))"), "shop.cart:Cart.total"),
        (edit("__init__.py", "net as", "postage as"), "shop:price"),
        (edit("cart.py", "def label", "def _label"), "shop.cart:label"),
    ],
    ids=["a helper", "a constant", "a data file", "a hook", "a re-export", "a name"],
)
def test_what_the_change_reaches_is_found(compared, change, target):
    found = compared(SHOP, change)
    assert found[target].same is False
    assert "shop.cart:label" not in found.keys() - {target}


def test_reformatting_and_private_names_reach_nothing(folders, cli):
    change = edit("_prices.py", "_rounded", "_to_five") | edit("cart.py", ": return", ":  return")
    ended = cli("check", *folders(SHOP, change | {"README.md": "The shop."}))
    assert (ended.status, ended.stdout) == (0, "The change reaches no public function or class.\n")


def test_a_helper_may_change_with_its_callers(compared):
    change = edit(
        "_prices.py", "_rounded(cents): return cents // 5 * 5", "_rounded(n, to): return n - n % to"
    )
    change = {name: text.replace("[land])", "[land], 5)") for name, text in change.items()}
    assert verdicts(compared(SHOP, change)) == {"shop:price": True}


@pytest.mark.parametrize(
    "name", ["shop.cart:label", "shop.cart.label", "src/shop/cart.py::label", "label"]
)
def test_one_target_by_any_usual_name(compared, name):
    found = compared(SHOP, edit("cart.py", "title", "upper"), function=name, tests=10)
    assert verdicts(found) == {"shop.cart:label": False}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (edit("cart.py", "def label", "deff label"), "does not import: SyntaxError"),
        ({"src/shop/cart.py": None, "src/shop/__init__.py": ""}, "the module is gone"),
    ],
)
def test_a_module_that_is_broken_or_gone(compared, change, reason):
    assert any(f.same is False and reason in f.reason for f in compared(SHOP, change).values())


@pytest.mark.parametrize("file", ["src/shop/fast.c", "src/shop/__main__.py"])
def test_what_cannot_be_called_is_not_checked(compared, file):
    found = compared(SHOP | {file: "def main(): return 1"}, {file: "def main(): return 2"})
    assert verdicts(found) == {file: None}


def test_changed_tools_and_unused_helpers_are_named(folders):
    files = {"tools/make.py": "def main(): return 1", "src/shop/old.py": "def _unused(): return 1"}
    result = scg.check(*folders(SHOP | files, {k: v.replace("1", "2") for k, v in files.items()}))
    assert result.functions == ()
    assert [note.rpartition(": ")[2] for note in result.notes] == [
        "shop.old:_unused.",
        "tools/make.py.",
    ]


@pytest.mark.parametrize(("before", "after"), [("return 1", "return 2"), ("= 7", "= 8")])
def test_a_private_class_that_is_met_only_by_its_instances(compared, before, after):
    source = """
        class _Rule:
            size = 7
            def apply(self): return 1
        def run(rule, n: int): return rule.apply() + rule.size if n == hash(str(n)) else 0
        """
    found = compared({"m.py": source}, {"m.py": source.replace(before, after)}, tests=30)
    assert None in verdicts(found).values()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--function", "shop.card:label"], 2, "It has: shop.cart"),
        (["--function", "shop.cart:lable"], 2, "Its functions: label"),
        (["--function", "nothing"], 2, "MODULE:QUALNAME"),
        (["--python", "no-such-python"], 2, "no Python interpreter"),
        (["--budget", "0"], 2, "seconds"),
        (["--from-tests"], 2, "found no tests"),
        (["--git", "HEAD"], 2, "no second path"),
    ],
)
def test_bad_arguments(folders, cli, arguments, status, cause):
    ended = cli("check", *folders(SHOP, edit("cart.py", "title", "upper")), *arguments)
    assert (ended.status, ended.stdout) == (status, "")
    assert cause in ended.stderr


@pytest.mark.parametrize(("line", "status"), [("import absent", 3), ("1 / 0", 2)])
def test_an_old_version_that_does_not_import(folders, cli, line, status):
    sides = folders(SHOP | {"src/shop/__init__.py": line}, edit("cart.py", "title", "upper"))
    ended = cli("check", *sides)
    assert ended.status == status
    assert "The old version of shop" in ended.stderr


@pytest.fixture
def repository(commit, tree):
    folder = commit(SHOP)
    tree("repo", edit("cart.py", "title", "upper"))
    return folder


def test_git_leaves_the_working_tree_and_the_index_alone(repository, git, monkeypatch):
    def state():
        return {path: path.read_bytes() for path in repository.rglob("*") if path.is_file()}

    before = state()
    monkeypatch.chdir(repository / "src/shop")
    (finding,) = scg.check(git="HEAD", tests=10).functions
    assert (finding.function, finding.file, finding.line) == (
        "shop.cart:label",
        "src/shop/cart.py",
        9,
    )
    assert state() == before
    git(repository, "commit", "-qam", "shout")
    assert scg.check(git="HEAD").same
    assert not scg.check(git="HEAD~..HEAD", tests=10).same


def test_an_accepted_change_passes_and_a_further_one_does_not(repository, tree, cli):
    def status(*more):
        return cli(
            "check", repository, "--git", "HEAD", "--tests", 10, "--workers", 1, *more
        ).status

    assert [status(), status("--accept"), status()] == [1, 0, 0]
    path = repository / ".scg-accepted"
    assert "shop.cart:label differs: label(" in path.read_text()
    path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().upper().replace(b"\n", b"\r\n"))
    assert status() == 0
    tree("repo", edit("cart.py", "title", "lower"))
    assert status() == 1
    path.write_text("label is fine")
    assert status() == 2


def test_unchanged_targets_come_from_the_cache(repository, tree):
    def cached():
        # Ours has an editable install, whose files other tests may touch.
        python = sys.base_prefix
        found = scg.check(repository, git="HEAD", tests=10, workers=1, python=python).functions
        return {finding.function: finding.cached for finding in found}

    assert cached() == {"shop.cart:label": False}
    tree("repo", edit("_prices.py", "// 5 * 5", "// 5 * 4"))
    assert cached() == {"shop.cart:label": True, "shop:price": False}
    tree("repo", edit("cart.py", "title", "lower"))
    assert cached() == {"shop.cart:label": False, "shop:price": True}


def test_a_budget_that_runs_out_is_no_pass(repository):
    (finding,) = scg.check(repository, git="HEAD", budget=1e-6).functions
    assert (finding.same, finding.reason) == (None, "the time ran out")
    assert scg.check(repository, git="HEAD", tests=10).functions[0].same is False


def test_reports_for_a_pull_request_keep_text_as_text(folders, cli):
    sides = folders(SHOP, edit("cart.py", "name.title()", "'```<b>%,'"))
    lines = cli("check", *sides, "--format", "github", "--tests", 10).stdout.splitlines()
    assert lines[0].startswith("::error file=src/shop/cart.py,line=9,title=shop.cart%3Alabel")
    assert lines[0].endswith("%0Anew: '```<b>%25,'")
    markdown = cli("check", *sides, "--format", "markdown", "--tests", 10).stdout
    assert "\n````python\n" in markdown
    assert markdown.endswith("# new: '```<b>%,'\n````\n")


GATE = """
    import hashlib
    def level(token: str):
        if hashlib.md5(token.encode()).hexdigest() == 'f1adcb5c8b6b0bb9f6e24d1b2ba48c0e':
            return 1
        return 0
    """


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        ({"README.md": "```python\nimport door\ndoor.level('open ' + 'sesame')\n```"}, {}),
        (
            {"tests/test_door.py": "import door\ndef test(): door.level('open ' + 'sesame')"},
            {"from_tests": ""},
        ),
    ],
)
def test_seeds_from_the_readme_and_the_tests(compared, seed, options):
    digest = __import__("hashlib").md5(b"open sesame").hexdigest()
    source = GATE.replace("f1adcb5c8b6b0bb9f6e24d1b2ba48c0e", digest)
    files, change = {"door.py": source}, {"door.py": source.replace("return 1", "return 2")}
    assert compared(files, change, tests=10)["door:level"].same is None
    found = compared(files | seed, change, tests=10, **options)
    assert found["door:level"].counterexample.input == "level('open sesame')"


EXPORTED = """
    import enum
    class Colour(enum.Enum):
        RED, BLUE = 1, 2
    class Box:
        def __init__(self, n: int): self.size = n + {0}
    def value(n: int): return [n, {0} / 3]
    def raises(n: int): return 1 // (n + {0})
    def member(n: int): return Colour({0} + 1)
    def boxes(n: int): return {{'a': [Box(0), *[None] * {0}]}}
    def sorts(xs: list[int]): xs.sort(reverse={0})
    def prints(n: int): print(n + {0})
    def writes(n: int): open('f', 'w').write(str({0}))
    def endless(n: int):
        while True: yield n + {0}
    def gone{1}(): pass
    def renamed(a{1}): pass
    """


def test_exported_tests_pass_on_the_old_version_and_fail_on_the_new(folders, cli, tmp_path):
    sides = folders({"m.py": EXPORTED.format(0, "")}, {"m.py": EXPORTED.format(1, "_2")})
    ended = cli("check", *sides, "--export", "pytest", "--tests", 30, "--workers", 1, "--json")
    assert [each["same"] for each in json.loads(ended.stdout)["functions"]] == [False] * 11
    for side, result in zip(sides, ("11 passed", "11 failed"), strict=True):
        command = [sys.executable, "-m", "pytest", "-q", "scg-out/test_differences.py"]
        environment = os.environ | {"PYTHONPATH": str(side), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result in ran.stdout, ran.stdout


def test_the_active_environment_gives_the_packages(compared, tmp_path, monkeypatch):
    venv.create(tmp_path / "env", symlinks=True)
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "only_here.py").write_text("N = 3")
    source = "import only_here\ndef f(n: int): return n * only_here.N"
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    found = compared({"m.py": source}, {"m.py": source.replace("*", "+")}, tests=10)
    assert found["m:f"].counterexample.got == "3"


@pytest.mark.slow
def test_code_whose_modules_have_the_names_of_the_harness_s(compared):
    files = {f"scg/{folder}__init__.py": "" for folder in ("", "cases/", "execution/")}
    files |= {"scg/cases/members.py": "", "scg/execution/tracing.py": ""}
    source = (
        "import scg.cases.members, scg.execution.tracing\ndef f(n: int): return n // {} if n else 0"
    )
    found = compared(files | {"scg/a.py": source.format(2)}, {"scg/a.py": source.format(3)})
    assert found["scg.a:f"].same is False


@pytest.mark.slow
def test_a_private_name_that_only_a_reformatted_test_still_uses_is_renamed(compared):
    source = "def {0}(n): return n + 1\ndef f(n: int): return {0}(n)"
    files = {"pkg/__init__.py": source.format("_a"), "pkg/tests/test_f.py": "import pkg\npkg._a(1)"}
    changes = {
        "pkg/__init__.py": source.format("_b"),
        "pkg/tests/test_f.py": "import pkg\npkg._a( 1 )",
    }
    assert compared(files, changes) == {}
