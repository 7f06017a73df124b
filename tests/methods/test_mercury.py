import gzip
import json

import pytest

import scg
from scg.datasets.problems import read_problems
from scg.errors import InputError
from scg.prompts.tasks import parse_task
from scg.records import Example
from tests.methods.mercury_rows import (
    AS_IS,
    COLOURS,
    DEPTH,
    IN_PLACE,
    LIST,
    ROWS,
    SWAP,
    TREE,
    evaluator,
    row,
    solution,
    starter,
)

OWN_CLASS = "class ListNode:\n    def __init__(self, x):\n        self.val, self.next = x, None\n"
COPYING = solution(
    "swapPairs(self, head)",
    """
if not (head and head.next):
    return head
first, second = ListNode(head.next.val), ListNode(head.val)
first.next, second.next = second, self.swapPairs(head.next.next)
return first
""",
)


@pytest.fixture
def judge(write_jsonl):
    """The results for one row's samples, which are written as a Mercury result file."""

    def run(problem, *codes, **options):
        slug = problem["slug_name"]
        samples = {slug: [{"slug_name": slug, "solution": code} for code in codes]}
        return scg.evaluate(
            write_jsonl("rows.jsonl", [problem]),
            samples=write_jsonl("results.json", [samples]),
            workers=1,
            tests=60,
            **options,
        ).results

    return run


def test_the_task_is_what_a_gate_reads_from_the_prompt(write_jsonl):
    problems = read_problems(write_jsonl("rows.jsonl", ROWS)).problems
    assert [p.task for p in problems] == [parse_task(p.task.prompt, scripts=True) for p in problems]
    task = problems[0].task
    assert "range [0, 10^2]" in task.prompt
    assert "<" not in task.prompt.replace("<=", "")
    call, result = "swapPairs(linked_list([7, 8, 9]))", "linked_list([8, 7, 9])"
    assert task.examples == (Example(call=call, expected=result),)


def test_a_linked_list_with_the_rows_generator(judge):
    two_pairs = SWAP.replace("self.swapPairs(second.next)", "self.rest(second.next)") + (
        "    def rest(self, node):\n"
        "        far = node and node.next and node.next.next and node.next.next.next\n"
        "        return node if far else self.swapPairs(node)\n"
    )
    cyclic = solution("swapPairs(self, head)", "if head:\n    head.next = head\nreturn head")
    right, own, subtle, endless = judge(LIST, SWAP, OWN_CLASS + COPYING, two_pairs, cyclic)
    assert (right.status, own.status) == ("pass", "pass")
    assert (subtle.status, subtle.given_passed) == ("wrong_answer", subtle.given_total)
    assert subtle.counterexample.input.startswith("swapPairs(linked_list([")
    assert subtle.counterexample.input.count(",") == 5  # the fewest nodes that show it
    assert endless.status == "wrong_answer"
    assert endless.counterexample.got.endswith("cycle=0)")


def test_a_tree_with_the_built_in_fuzzer(judge):
    left_only = solution(
        "maxDepth(self, root)", "return 1 + self.maxDepth(root.left) if root else 0"
    )
    right, wrong = judge(TREE, DEPTH, left_only)
    assert (right.status, wrong.status) == ("pass", "wrong_answer")
    assert wrong.given_passed == wrong.given_total == 2
    assert wrong.counterexample.input == "maxDepth(binary_tree([0, None, 0]))"


def test_an_in_place_method_is_judged_by_its_first_argument(judge):
    counting = solution(
        "sortColors(self, nums)",
        "nums[:] = [c for c in (0, 1, 2) for _ in range(nums.count(c))]\nreturn 'done'",
    )
    copying = solution("sortColors(self, nums)", "return sorted(nums)")
    results = judge(IN_PLACE, COLOURS, counting, copying)
    assert [result.status for result in results] == ["pass", "pass", "wrong_answer"]
    assert results[2].counterexample.input == "sortColors([1, 0])"


def test_the_rows_checker_may_read_the_result_and_the_arguments(judge):
    def keeper(rest):
        body = f"kept = [n for n in nums if n % 2]\nnums[:] = {rest}\nreturn len(kept)"
        return solution("keepOdd(self, nums)", body)

    problem = row(
        "keep-odd",
        "keepOdd",
        "Move the odd numbers to the front, and count them.",
        starter("keepOdd", "int", nums="List[int]"),
        [keeper("kept")],
        [([[2, 3, 5]], [3, 5]), ([[1, 4]], [1])],
        AS_IS,
        evaluator("inputs[0][:outputs]"),
    )
    results = judge(problem, keeper("kept + [0]"), keeper("nums"), suite="given")
    assert [result.status for result in results] == ["pass", "wrong_answer"]


def test_a_row_without_tests_has_its_examples(judge):
    (result,) = judge(TREE | {"test_cases": "None"}, DEPTH, suite="given")
    assert (result.status, result.given_total) == ("pass", 2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"test_cases": "[1]"}, "`test_cases` is not a JSON list"),
        ({"convert_offline": "def ("}, "`convert_offline` is not valid Python"),
        ({"evaluate_offline": "x = 1"}, "does not define `evaluate_offline`"),
        ({"entry_point": "other"}, "does not end with an unfinished `other`"),
        ({"solutions": [{"solution": "print 1"}]}, "no solution that is valid Python"),
    ],
)
def test_a_broken_row_is_skipped_with_its_reason(write_jsonl, change, reason):
    assert (
        reason
        in read_problems(write_jsonl("r.jsonl", [LIST | change, TREE])).skipped[LIST["slug_name"]]
    )


def test_a_field_of_the_wrong_type_is_named(write_jsonl):
    with pytest.raises(InputError, match="line 1: `solutions`"):
        read_problems(write_jsonl("rows.jsonl", [LIST | {"solutions": 3}]))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt-4-1106-preview", "deepseek-coder-6.7b-instruct"])
def test_real_samples_get_their_published_verdicts(shared_data, write_jsonl, model):
    path = shared_data / "mercury" / f"{model}_eval.json.gz"
    published = json.loads(gzip.decompress(path.read_bytes()))
    problems = write_jsonl("rows.jsonl", ROWS)
    results = scg.evaluate(problems, samples=path, workers=1, tests=60).results
    assert len(results) == sum(len(published[each["slug_name"]]) for each in ROWS)
    for result in results:
        verdict = published[result.task_id][result.sample]["result"]["result"]
        # Mercury does not take the code out of the prose around it, so these were never run.
        if verdict != "failed@load":
            assert (result.status == "pass") == (verdict == "passed"), result
