import pytest

import scg
from scg.datasets.problems import read_problems
from scg.errors import InputError

HAS = "Is k among xs?\n\nclass Solution:\n    def has(self, xs: List[int], k: int) -> bool:\n"
BODY = "        return k in xs\n"


@pytest.fixture
def statuses(write_jsonl):
    def judge(prompt, reference, test, *bodies, suite="given"):
        row = {"task_id": "t", "prompt": prompt, "canonical_solution": reference, "test": test}
        samples = write_jsonl("s.jsonl", [{"task_id": "t", "completion": b} for b in bodies])
        problems = write_jsonl("p.jsonl", [row])
        found = scg.evaluate(problems, samples=samples, suite=suite, tests=60, workers=1)
        return [result.status == "pass" for result in found.results]

    return judge


@pytest.mark.parametrize(
    ("reference", "test"),
    [
        (BODY, "assert Solution().has([2, 2], 2) == True"),
        (HAS.partition("\n\n")[2] + BODY, "s = Solution()\nassert s.has(xs=[2, 2], k=2) == True"),
        (BODY, "def check(candidate):\n    assert candidate([2, 2], 2) == True"),
    ],
)
def test_each_way_of_calling_the_method_is_a_test(statuses, reference, test):
    assert statuses(HAS, reference, test, BODY, "        return xs.count(k) == 1\n") == [1, 0]


def test_nodes_are_compared_by_content(statuses):
    prompt = "class Solution:\n    def rest(self, head: ListNode) -> Optional[ListNode]:\n"
    test = "assert Solution().rest(linked_list([1, 2])) == linked_list([2])"
    right = "        return head.next\n"
    assert statuses(prompt, right, test, right, "        return head\n") == [1, 0]


def test_distinct_in_the_question_does_not_hide_a_bug_on_duplicates(statuses):
    prompt = "Count the distinct values.\n\nclass Solution:\n    def f(self, xs: List[int]):\n"
    right, wrong = "        return len(set(xs))\n", "        return len(xs)\n"
    test = "assert Solution().f([1, 5, 3]) == 3"
    assert statuses(prompt, right, test, right, wrong, suite="fuzzed") == [1, 0]


def test_a_reference_without_the_method_is_told_what_to_give(write_jsonl):
    row = {"task_id": "t", "prompt": HAS, "canonical_solution": "class Other:\n    pass"}
    with pytest.raises(InputError, match="the method's body, or the whole class"):
        read_problems(write_jsonl("p.jsonl", [row]))
