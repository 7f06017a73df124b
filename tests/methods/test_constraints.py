import pytest

from scg.inputs.constraints import with_constraints
from scg.inputs.signature import read_signature
from scg.probes.v1 import calls
from scg.prompts.tasks import parse_task
from scg.targets import target_of
from scg.values.encoding import decode
from scg.values.parts import values_of


def task_and_signature(parameters, text):
    task = parse_task(f"Constraints:\n{text}\n\nclass Solution:\n    def f(self, {parameters}):\n")
    return task, read_signature(target_of(task).stub("f"), "f", [])


@pytest.mark.parametrize(
    ("parameters", "text", "rules"),
    [
        (
            "xs: List[int], k: int",
            "1 <= k <= xs.length <= 5 * 10^4",
            [
                "xs: length >= 1",
                "xs: length <= 50000",
                "k: >= 1",
                "k: <= length of xs",
                "k: <= 50000",
            ],
        ),
        ("n: int", "-2^31 <= n <= 2^31 - 1", ["n: >= -2147483648", "n: <= 2147483647"]),
        (
            "xs: List[int]",
            "n == xs.length\n0 <= xs[i] < n",
            ["xs[*]: >= 0", "xs[*]: < length of xs", "xs: length > 0"],
        ),
        (
            "g: List[List[int]]",
            "m == g.length\nn == g[i].length\n2 <= m, n\ng[i][j] is 0 or 1.",
            ["g: length >= 2", "g[*]: length >= 2", "g: rectangular", "g[*][*]: one of [0, 1]"],
        ),
        ("xs: List[int]", "xs[i] is either 0, 1, or 2.", ["xs[*]: one of [0, 1, 2]"]),
        ("a: int, b: int", "a <= min(b, 9)", ["a: <= b", "a: <= 9"]),
        ("a: int, b: int", "a <= b - a + 1\n3 * a <= 12\nb = 2", []),
        ("xs: List[int]", "10^9 <= xs.length\nx <= " + "100," * 90 + "!", []),
        ("s: str", "s consists of digits, '+' and '.'.", ['s: alphabet "+.0123456789"']),
        ("xs: List[int]", "All values of xs are unique.", ["xs: unique"]),
        (
            "root: TreeNode",
            "The number of nodes is in the range [1, 1,000].",
            ["root.values: length >= 1", "root.values: length <= 1000"],
        ),
    ],
)
def test_constraints_become_rules(parameters, text, rules):
    stated, _ = with_constraints(*task_and_signature(parameters, text), [], [])
    assert sorted(rule.text for rule in stated) == sorted(rules)


def test_a_rule_that_an_example_breaks_is_dropped():
    stated, _ = with_constraints(*task_and_signature("n: int", "1 <= n <= 99"), [(500,)], [])
    assert [rule.text for rule in stated] == ["n: >= 1"]


def test_search_trees_are_made_as_stated():
    text = (
        "root is a binary search tree.\nThe number of nodes is in the range [2, 9].\n"
        "0 <= Node.val <= 50"
    )
    task, _ = task_and_signature("root: Optional[TreeNode]", text)
    probes = calls(task, target_of(task).stub("f"), "f", [])
    rows = [values_of(decode(data)[0]) for data in probes]
    assert len(rows) == 60
    assert all(row == sorted(set(row)) and 2 <= len(row) <= 9 for row in rows)
    assert all(row[0] >= 0 and row[-1] <= 50 for row in rows)
