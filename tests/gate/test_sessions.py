"""Scores for classes and edits, from the prompt alone."""

import pytest

from scg.prompts.edits import edit_prompt
from scg.prompts.tasks import parse_task
from scg.scores.behaviour import Behaviour, observe

pytestmark = pytest.mark.slow

SKELETON = '''class Shelf:
    def __init__(self):
        self.stock = {}

    def add(self, item, count):
        """
        >>> shelf = Shelf()
        >>> shelf.add("pen", 2)
        >>> shelf.stock
        {'pen': 2}
        """

    def total(self):
        """
        >>> store.stock = {"pen": 2,
                           "ink": 3}
        >>> store.total()
        5
        >>> total()
        5
        """
'''


def shelf(add="self.stock.get(item, 0) + count", total="sum(self.stock.values())", more=""):
    return (
        f"class Shelf:\n    def __init__(self): self.stock = {{}}; {more}\n"
        f"    def add(self, item, count): self.stock[item] = {add}\n"
        f"    def total(self): return {total}\n"
    )


BEFORE = """class Account:
    def __init__(self, balance):
        self.balance = balance

    def deposit(self, amount):
        self.balance += amount


def fee(amount):
    return amount // 10
"""
ASKED = "Add `withdraw(amount)` to Account. It raises ValueError if the balance is too low."
CHECKED = "if amount > self.balance: raise ValueError\n        self.balance -= amount"


def edited(body=CHECKED):
    method = f"\n    def withdraw(self, amount):\n        {body}\n"
    return BEFORE.replace("\n\ndef fee", f"{method}\n\ndef fee")


@pytest.fixture
def seen(runner):
    return lambda prompt, *codes: observe(parse_task(prompt), codes, (), runner)


def test_a_classs_examples_are_its_doctests_however_loosely_written(seen):
    assert seen(SKELETON, shelf()) == Behaviour(examples=1)
    assert seen(SKELETON, shelf(total="len(self.stock)")).examples == 0.5
    assert seen(SKELETON, "class Shelf(").examples == 0


def test_classes_agree_on_sequences_of_calls_and_not_by_their_private_parts(seen):
    twin = shelf(add="count + self.stock.get(item, 0)", more="self._log = self.spare = 1")
    assert seen(SKELETON, shelf(), twin) == Behaviour(examples=1, agreement=1)
    forgetful = seen(SKELETON, shelf(add="count"), shelf(), twin)
    assert forgetful.examples == 1 and 0.2 < forgetful.agreement < 0.5


@pytest.mark.parametrize("total", ["__import__('random').random()", "sum(1 for _ in iter(int, 1))"])
def test_a_result_that_rests_on_chance_or_never_comes_is_not_compared(seen, total):
    assert seen(SKELETON, shelf(total=total), shelf(total=f"0 + {total}")).agreement == 1


def test_edits_agree_by_what_they_do(seen):
    prompt = edit_prompt(BEFORE, ASKED)
    twin = edited(CHECKED.replace("amount > self.balance", "self.balance < amount"))
    assert seen(prompt, edited(), twin, twin) == Behaviour(examples=1, agreement=1)
    assert seen(prompt, edited("self.balance -= amount"), edited(), twin).agreement < 0.5
    careless = edited().replace("// 10", "// 5")
    assert seen(prompt, careless, edited(), twin).examples < 0.5
    assert seen(prompt, careless, careless, edited().replace("// 10", "//  5")).examples == 1


@pytest.mark.parametrize(
    ("code", "low", "high"),
    [
        (edited(), 1, 1),
        (f"# Done.\n{BEFORE}", 0, 0),
        (f"{edited()}\nundefined", 0, 0),
        (BEFORE.replace("amount // 10", "amount // 10 + 0"), 0.5, 0.5),
        (edited().replace("amount // 10", "amount // ten"), 0.1, 0.499),
        (edited().partition("def fee")[0], 0.1, 0.499),
    ],
)
def test_one_patch_must_change_something_and_break_nothing(seen, code, low, high):
    assert low <= seen(edit_prompt(BEFORE, ASKED), code).examples <= high


@pytest.mark.parametrize(
    "tests",
    [
        "assert fee(10) == 1\n>>> a = Account(1)\n>>> a.withdraw(2)\nTraceback",
        "```python\nimport pytest\nfrom bank.accounts import Account\n"
        "def test_low():\n    with pytest.raises(ValueError): Account(1).withdraw(2)\n"
        "def test_enough(): Account(3).withdraw(2)\ndef test_with(fixture): 1 / 0\n```",
        "```\nimport unittest, bank\nclass T(unittest.TestCase):\n"
        "    def setUp(self): self.a = bank.Account(1)\n"
        "    def test_low(self): self.assertRaises(ValueError, self.a.withdraw, 2)\n"
        "    def test_fee(self): self.assertEqual(bank.fee(10), 1)\n```",
    ],
)
def test_visible_tests_are_an_edits_examples(seen, tests):
    prompt = edit_prompt(BEFORE, f"{ASKED}\n\n{tests}")
    assert [seen(prompt, c).examples for c in (edited(), edited("self.balance -= 1"))] == [1, 0.5]


def test_a_missing_package_is_no_evidence_either_way(seen):
    codes = [f"import not_installed\n{code}" for code in (BEFORE, edited(), edited("pass"))]
    prompt = edit_prompt(codes[0], ASKED)
    assert seen(prompt, codes[1], codes[1] + "# again", codes[2]) == Behaviour(agreement=0.75)
    assert seen(edit_prompt(BEFORE, ASKED), codes[1]).examples == 0
