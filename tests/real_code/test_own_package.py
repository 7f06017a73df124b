"""A package's functions, methods and classes as problems, with candidates laid over the package."""

import pytest

import scg
from scg.pipeline.loading import load_problems
from scg.source.overlays import laid_over

pytestmark = pytest.mark.slow
FILES = {
    "shop/__init__.py": "from .cart import Cart, with_tax\n",
    "shop/rates.py": "TAX = 20\n",
    "shop/cart.py": '''
        from .rates import TAX

        def _rounded(cents: float) -> int:
            """To the nearest cent."""
            return int(cents + 0.5)

        def with_tax(cents: int) -> int:
            """Add the tax. A negative price raises ValueError.

            >>> shop.with_tax(100)
            120
            """
            if cents < 0:
                raise ValueError(cents)
            return _rounded(cents * (100 + TAX) / 100)

        class Cart:
            """Prices."""

            def __init__(self):
                self._prices = []

            def add(self, cents: int) -> None:
                self._prices.append(cents)

            @property
            def dearest(self) -> int:
                """The highest price, or 0."""
                return max(self._prices, default=0)

            def pay(self):
                """Left to subclasses."""
                raise NotImplementedError
        ''',
}
TAX = "def with_tax(cents):\n    if cents < 0:\n        raise ValueError\n    return _rounded({})\n"


@pytest.fixture
def judged(tree, write_jsonl):
    def run(task, *replies, files=FILES, **options):
        samples = write_jsonl("s", [{"task_id": task, "response": reply} for reply in replies])
        folder = tree("project", files)
        return scg.evaluate(folder, samples=samples, workers=1, tests=90, **options)

    return run


def test_the_prompt_has_the_context_and_never_the_body(tree):
    found = load_problems(tree("project", FILES) / "shop", {})
    prompts = {problem.task_id: problem.task.prompt for problem in found.problems}
    assert list(prompts) == ["cart.py::with_tax", "cart.py::Cart", "cart.py::Cart.dearest"]
    assert "no body" in found.skipped["cart.py::Cart.pay"]
    function, whole, method = prompts.values()
    assert "from shop.rates import TAX" in function and "(cents: float) -> int" in function
    assert "100 + TAX" not in function and "0.5" not in function
    assert "append" in method and "max(" not in method
    assert "append" not in whole and "max(" not in whole


def test_a_function_is_laid_over_its_package(judged):
    replies = {
        TAX.format("cents * (100 + TAX) / 100"): "pass",
        TAX.format("cents * 6 // 5"): "wrong_answer",
        TAX.format("cents * 1.2").replace("cents < 0", "False"): "wrong_answer",
        "def other(cents):\n    return 120": "wrong_answer",
        TAX.format("120 * ('100 + TAX' in open(__file__).read())"): "wrong_answer",
    }
    results = judged("shop/cart.py::with_tax", *replies).results
    assert [each.status for each in results] == list(replies.values())
    assert [each.given_passed for each in results] == [1, 1, 1, 0, 0]
    assert results[2].counterexample.expected == "raised ValueError"


def test_a_score_runs_the_doctests_and_warns_if_it_cannot_import_the_package(tree, write_jsonl):
    def run(files):
        reply = {"task_id": "shop/cart.py::with_tax", "response": "def with_tax(cents): return 120"}
        samples = write_jsonl("s", [reply])
        found = scg.run(tree("project", files), samples=samples, workers=1, tests=400)
        return found.results[0].score, " ".join(found.summary.certificate.warnings)

    score, warnings = run(FILES)
    assert score == 0.5 and "No module named 'shop'" in warnings
    alone = 'def with_tax(cents: int):\n    """\n    >>> shop.with_tax(100)\n    120\n    """\n'
    score, warnings = run(FILES | {"shop/cart.py": f"{alone}    return cents + 20\nCart = 1"})
    assert score == 1 and "No module" not in warnings


def test_a_method_is_tested_by_sequences_of_calls(judged):
    body = "def dearest(self):\n    return {}\n"
    right = body.format("sorted(self._prices or [0])[-1]")
    in_class = "class Cart:\n    @property\n" + "".join(f"    {x}\n" for x in right.splitlines())
    last = body.format("(self._prices or [0])[-1]")
    results = judged("shop/cart.py::Cart.dearest", right, in_class, last).results
    assert [each.status for each in results] == ["pass", "pass", "wrong_answer"]
    assert results[2].counterexample.input.count("cart.add(") >= 2


def test_the_projects_tests_seed_the_fuzzer(judged):
    """The package even has the name of ours."""
    code = "def opens(key):\n    '''A key.'''\n    return len(key) * (hash_of(key) == 3421780262)\n"
    files = {
        "scg/__init__.py": f"from zlib import crc32 as hash_of\n{code}",
        "tests/test_lock.py": "import scg\ndef test_it():\n    assert scg.opens(b'123456789')\n",
    }
    task, never = "scg/__init__.py::opens", "def opens(key):\n    return 0"
    for options, status in (({}, "pass"), ({"from_tests": ""}, "wrong_answer")):
        assert judged(task, never, files=files, **options).results[0].status == status


def test_an_overlay_keeps_decorators_and_adds_helpers():
    module = "import os\n\n@cache\ndef f():\n    return 1\n\nx = f()\n"
    code = "from __future__ import annotations\nimport os\nimport re\nimport given\n"
    code += "def f(): return g()\ndef g(): pass"
    laid = "import os\n\nimport re\n@cache\ndef f(): return g()\ndef g(): pass\n\nx = f()\n"
    assert laid_over(module, "f", code, "import given") == laid


STORE = """
    from .names import Shelf, shelf_of

    class Store:
        def __init__(self):
            self._stock = {}

        def count(self, shelf: str) -> int:
            return self._stock.get(shelf_of(shelf), 0)

        def put(self, shelf: str, n: int) -> None:
            '''Add to what is there.

            >>> store = Store(); store.put("A1", 2); store.count("A1")
            2
            '''
            self._stock[shelf_of(shelf)] = self.count(shelf) + n
"""
NAMES = """
    from dataclasses import dataclass

    @dataclass(frozen=True)
    class Shelf:
        number: int

    def shelf_of(name: str) -> Shelf:
        return Shelf("ABCDEFGH".index(name[:1] or "?") * 100 + int(name[1:]))
"""
DEPOT = {"depot/__init__.py": "", "depot/names.py": NAMES, "depot/store.py": STORE}


def test_the_prompt_shows_what_is_imported_from_the_package(tree):
    (problem,) = load_problems(tree("project", DEPOT), {}).problems
    prompt = problem.task.prompt
    assert "@dataclass(frozen=True)" in prompt and "shelf_of(name: str) -> Shelf" in prompt
    assert "ABCDEFGH" not in prompt


def test_private_state_is_read_back_often_enough_to_label_a_reply(judged):
    put = "def put(self, shelf, n):\n    self._stock[shelf_of(shelf)] = {}\n"
    replies = put.format("n + self.count(shelf)"), put.format("n")
    right, wrong = judged("depot/store.py::Store.put", *replies, files=DEPOT).results
    assert right.status == "pass" and wrong.pass_rate < 0.9
