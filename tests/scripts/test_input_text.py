"""What is learned from examples of input text, checked on the texts that are then written."""

import random
import re

import pytest

from scg.probes.v1.stdin.writer import writers
from scg.values.rng import Rng


def lines(*rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def numbers(text):
    return [list(map(int, line.split())) for line in text.splitlines()]


def counted(r):
    n = r.randint(1, 9)
    return lines([n, r.randint(1, n)], [r.randint(-20, 20) for _ in range(n)])


def is_counted(text):
    (n, k), items = numbers(text)
    return len(items) == n and 1 <= k <= n and all(abs(item) <= 20 for item in items)


def cases(r):
    sizes = [r.randint(1, 5) for _ in range(r.randint(1, 4))]
    rounds = [lines([n], sorted(r.sample(range(1, 30), n))) for n in sizes]
    return lines([len(sizes)]) + "".join(rounds)


def is_cases(text):
    (t,), *rest = numbers(text)
    pairs = zip(rest[::2], rest[1::2], strict=True)
    return len(rest) == 2 * t and all([len(a)] == n and a == sorted(set(a)) for n, a in pairs)


def ranges(r):
    n, m = r.randint(2, 20), r.randint(1, 6)
    return lines([n, m], *(sorted((r.randint(1, n), r.randint(1, n))) for _ in range(m)))


def is_ranges(text):
    (n, m), *rows = numbers(text)
    return len(rows) == m and all(1 <= left <= right <= n for left, right in rows)


def permutation(r):
    n = r.randint(1, 9)
    return lines([n], r.sample(range(1, n + 1), n))


def is_permutation(text):
    (n,), items = numbers(text)
    return sorted(items) == list(range(1, n + 1))


def tree(r):
    n = r.randint(2, 9)
    names = r.sample(range(1, n + 1), n)
    return lines([n], *(r.sample([names[i], r.choice(names[:i])], 2) for i in range(1, n)))


def is_tree(text):
    (n,), *edges = numbers(text)
    reached = {1}
    for _ in edges:
        reached |= {node for edge in edges if reached & set(edge) for node in edge}
    return len(edges) == n - 1 and reached == set(range(1, n + 1))


def maze(r):
    n, m = r.randint(1, 6), r.randint(2, 7)
    cells = [r.choice(".#") for _ in range(n * m)]
    cells[r.randrange(n * m)] = "S"
    return lines([n, m], *(["".join(cells[i * m : i * m + m])] for i in range(n)))


def is_maze(text):
    n, m, *rows = text.split()
    cells = "".join(rows)
    sized = [len(row) for row in rows] == [int(m)] * int(n)
    return sized and set(cells) <= set(".#S") and cells.count("S") == 1


def commands(r):
    rows = [r.choice([["add", r.randint(1, 9)], ["undo"]]) for _ in range(r.randint(1, 8))]
    return lines([len(rows)], *rows)


def is_commands(text):
    n, *rows = text.splitlines()
    return len(rows) == int(n) and all(re.fullmatch("add [1-9]|undo", row) for row in rows)


def clock(r):
    return f"{r.randint(0, 23):02}:{r.randint(0, 59):02}\n"


def is_clock(text):
    return re.fullmatch("([01][0-9]|2[0-3]):[0-5][0-9]\n", text)


def shares(r):
    parts = [r.randint(1, 9) for _ in range(r.randint(1, 6))]
    return lines([len(parts), sum(parts)], parts)


def is_shares(text):
    (n, total), parts = numbers(text)
    return len(parts) == n and sum(parts) == total and min(parts) >= 1


def lucky(r):
    return "".join(r.choices("38", k=r.randint(1, 9))) + "\n"


def is_lucky(text):
    return re.fullmatch("[38]{1,9}\n", text)


def quarter(r):
    k = r.randint(1, 9)
    return lines([4 * k + r.randint(0, 30), k])


def is_quarter(text):
    ((n, k),) = numbers(text)
    return 4 <= 4 * k <= n


KINDS = [counted, cases, ranges, permutation, tree, maze, commands, clock, shares, lucky, quarter]


@pytest.mark.parametrize("make", KINDS)
def test_new_texts_keep_what_the_examples_keep(make):
    r = random.Random(0)
    examples = [make(r) for _ in range(30)]
    written = writers(examples, examples[:2], "", Rng(0))[0].write(150)
    is_valid = globals()[f"is_{make.__name__}"]
    assert len(written.keys() - set(examples)) >= 100
    assert [text for text in written if not is_valid(text)] == []


@pytest.mark.parametrize(
    "bounds",
    [
        "Three integers n, l and r (2 ≤ n ≤ 40, 1 ≤ l < r ≤ n).",
        r"Three integers $n$, $l$ and $r$ ($2 \le n \le 4 \cdot 10^{1}$; $1 \leq l < r \leq n$).",
        "n l r\n\n-----Constraints-----\n - 2 ≦ n ≦ 40\n - 1 ≦ l < r ≦ n",
    ],
)
def test_the_statement_gives_the_range_that_one_example_cannot(bounds):
    (writer, *_) = writers([], ["7 3 5\n"], f"-----Input-----\n{bounds}\n", Rng(0))
    rows = [numbers(text)[0] for text in writer.write(200)]
    assert all(2 <= n <= 40 and 1 <= left < right <= n for n, left, right in rows)
    assert min(n for n, _, _ in rows) == 2
    assert max(n for n, _, _ in rows) > 20


@pytest.mark.parametrize(
    ("story", "about", "repeats"),
    [
        ("Print the second largest distinct value, on the same line.", "n integers.", True),
        ("Print the largest.", "n distinct integers.", False),
        ("All the values are distinct.", "n integers.", False),
    ],
)
def test_few_examples_make_values_distinct_only_with_a_promise(story, about, repeats):
    shown = ["3\n1 5 2\n", "4\n7 4 9 1\n"]
    (writer, *_) = writers([], shown, f"{story}\nInput\n{about}\nOutput\nOne.", Rng(0))
    lists = [numbers(text)[1] for text in writer.write(60)]
    assert any(len(set(items)) < len(items) for items in lists) is repeats


def test_what_is_fixed_in_a_few_examples_stays_fixed():
    shown = ["Dear Anna 4 ABAB\n", "Dear Bob 4 CCCA\n", "Dear Christine 4 BBAC\n"]
    (writer, *_) = writers([], shown, "Input\nThe word Dear, a name, and a code.", Rng(0))
    written = writer.write(40)
    assert len(written) == 40
    assert all(re.fullmatch(r"Dear [A-Z]\w* 4 [A-C]{4}\n", text) for text in written)


def test_bounds_that_the_examples_break_are_about_something_else():
    (writer, *_) = writers([], ["50\n", "60\n"], "-----Input-----\nx, where 1 ≤ k ≤ 3.", Rng(0))
    assert max(int(text) for text in writer.write(30)) > 3


def test_any_text_at_all_can_be_learned_from():
    r = random.Random(1)
    pieces = ["0", "1", "2", "3", "-4", "ab", "(", "1.5", "é", " ", " ", "\n", "\n", "07:5", "\t"]
    chains = ["1 ≤ n ≤ 10^18", "n < m < n", "0 ≤ a_i ≤ n / 0", "9^9^9^9 ≤ k", "|s| ≤ (", "x ≤ 2^n"]
    made = 0
    for seed in range(150):
        texts = ["".join(r.choices(pieces, k=r.randint(0, 14))) for _ in range(r.randint(1, 3))]
        for writer in writers(texts, texts, ", ".join(r.sample(chains, 3)), Rng(seed)):
            made += len(writer.write(5))
    assert made > 300
