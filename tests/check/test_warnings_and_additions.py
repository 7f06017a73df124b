"""What is equal but not alike, what is new, and inputs that are the fuzzer's own doing."""

import pytest

import scg

pytestmark = pytest.mark.slow

BOOK = """
    class Book:
        def __init__(self):
            self._pages = {}
        def write(self, page: str, words: int) -> None:
            self._pages[page] = self._pages.get(page, 0) + words
        def words(self, page: str) -> int:
            return self._pages.get(page, 0)
        def pages(self):
            return dict(self._pages)
"""


@pytest.mark.parametrize(
    ("source", "before", "after", "said"),
    [
        ("def f(n: int): return n * 2 // 2", "//", "/", "`f(0)` gave 0, and now gives 0.0"),
        ("def f(s: str): return {c: 1 for c in sorted(s)}", "sorted(s)", "s", "show differently"),
        ("def f(n: int): return [[0] for _ in 'ab']", "[[0] for _ in 'ab']", "[[0]] * 2", "shares"),
        ("def f(ns: list[int]): return list(ns)", "list(ns)", "ns", "shares"),
        (BOOK, "dict(self._pages)", "self._pages", "result of `book = Book(); book.pages()`"),
    ],
)
def test_equal_results_that_a_caller_can_tell_apart_get_a_warning(
    edited, source, before, after, said
):
    findings = edited(source, before, after).values()
    assert all(finding.same for finding in findings)
    (note,) = (finding.note for finding in findings if finding.note)
    assert said in note


def test_a_float_s_last_digits_and_a_fresh_copy_get_none(edited):
    found = edited("def f(x: float): return [x * 0.1 * 3]", "[x * 0.1 * 3]", "list([x * 0.3])")
    assert (found["f"].same, found["f"].note) == (True, None)


def test_new_code_is_named_and_a_new_module_must_import(folders):
    old, new = folders({"pkg/__init__.py": ""}, {"pkg/extra.py": "def f(n): return n"})
    result = scg.check(old, new, workers=1)
    assert (result.exit_status, result.notes) == (
        0,
        ("New, with nothing to be compared with: pkg.extra.",),
    )
    (new / "pkg/extra.py").write_text("def f(:")
    result = scg.check(old, new, workers=1)
    assert result.exit_status == 2 and "SyntaxError" in result.functions[0].reason


def test_a_path_that_the_fuzzer_made_up_is_left_out_and_one_of_the_code_s_is_not(edited):
    source = """
        def save(path: str, note: str):
            "Such as '/notes-of-today.txt'."
            with open(path, 'a') as file:
                file.write(note + ';')
    """
    edit = "file.write(note + ';')", "print(note, end=';', file=file)"
    assert edited(source, *edit)["save"].same
    fixed = source.replace("open(path,", "open(path if note else '/own-log.txt',")
    assert "sandbox allows" in edited(fixed, *edit)["save"].reason


def test_an_input_that_the_docstring_quotes_is_tried(edited):
    source = """
        import datetime
        def day(line: str):
            '''Read a line such as "on 2031-03-01 paid by acme".'''
            _, text, _, _, _ = line.split()
            return datetime.date.fromisoformat(text).day
    """
    assert edited(source, ").day", ").month")["day"].same is False


def test_a_contract_that_no_call_keeps_is_named(edited):
    found = edited("def f(s: str): return s", function="f", contract="hash(s) == 12345")
    assert "keeps the contract" in found["f"].reason


def test_a_huge_range_that_is_never_gone_through_does_not_stop_an_import(edited):
    source = "IDS = range(2**70)\n_next = iter(range(2**62))\ndef f(n: int): return n in IDS"
    assert edited(source, "n in IDS", "n + 1 in IDS")["f"].same is False
