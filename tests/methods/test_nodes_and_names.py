"""What a method finds in the sandbox, and how its lists and trees come and go."""

import pytest

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.inputs.mutation import reformed
from scg.values.encoding import decode, encode
from scg.values.nodes import LINKED_LIST, TREE, binary_tree, tree_levels
from scg.values.objects import Object
from scg.values.parts import values_of, with_values
from scg.values.rng import Rng
from tests.methods.mercury_rows import solution


@pytest.fixture
def call(runner):
    def run(body, *values, above=""):
        program = Program(above + solution("f(self, x)", body), "f", owner="Solution")
        return runner.run(program, pack(encode((value,)) for value in values)).outcomes

    return run


def test_names_are_there_without_imports_and_hide_no_built_in(call):
    body = (
        "return [Counter('aa')['a'], bisect.bisect_left([1], 2), bisect_right([1], 1), gcd(4, 6),"
        " pow(2, 5, 7), reduce(xor, [1, 3]), SortedList([2, 1])[0], copy.copy(1), inf > maxsize]"
    )
    assert decode(*call(body, 0)) == [2, 1, 1, 2, 4, 2, 1, 1, True]


def test_each_call_has_a_new_instance(call):
    assert call("self.n = getattr(self, 'n', 0) + 1\nreturn self.n", 0, 0) == [b"1", b"1"]


def test_depth_is_no_limit(call):
    chain = [item for n in range(20_000) for item in (n, None)][:-1]
    values = [Object(LINKED_LIST, list(range(50_000))), Object(TREE, chain)]
    assert list(map(decode, call("return x", *values))) == values


def test_a_cycle_ends_and_a_shared_subtree_is_no_cycle(call):
    ring, tree = Object(LINKED_LIST, ([1, 2, 3], 1)), Object(TREE, [1, 2])
    assert call("return x.next.next.next is x.next", ring) == [b"true"]
    assert decode(*call("return x", ring)) == ring
    assert decode(*call("x.right = x.left\nreturn x", tree)) == Object(TREE, [1, 2, 2])
    (cyclic,) = call("x.left.left = x.left.right = x\nreturn x", tree)
    assert outcomes.describe(cyclic) == "<TreeNode with a cycle>"


def test_inputs_are_of_the_programs_own_class(call):
    own = (
        "class ListNode:\n    def __init__(self, v): self.val, self.next = v, None\n"
        "    def __lt__(self, other): return self.val < other.val\n"
    )
    (least,) = call("return min(x, x.next)", Object(LINKED_LIST, [2, 1]), above=own)
    assert decode(least) == Object(LINKED_LIST, [1])


def test_a_plain_functions_own_nodes_are_still_read_by_field(runner):
    source = "class ListNode:\n    pass\ndef f():\n    n = ListNode()\n    n.val = n.next = None\n"
    (result,) = runner.run(Program(source + "    return n", "f"), pack([encode(())])).outcomes
    assert decode(result) == Object("ListNode", {"val": None, "next": None})


def test_a_tree_keeps_its_values_and_its_form():
    rng, forms = Rng("trees"), set()
    for _ in range(300):
        values = list(range(rng.below(8)))
        tree = reformed(Object(TREE, []), values, rng)
        assert sorted(values_of(tree)) == values or len(values_of(tree)) % 2  # a mirror repeats
        assert with_values(tree, values_of(tree)) == tree
        assert tree_levels(binary_tree(tree.state)) == tree.state
        assert values_of(with_values(tree, [*values, 9])) == [*values, 9]
        forms.add(tuple(value is None for value in tree.state))
    assert len(forms) > 50
