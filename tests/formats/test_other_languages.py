"""Prompts, tests and replies in C++, Java, JavaScript and Perl. Nothing is run here."""

import random

import pytest

from scg.datasets.pairing import in_language, with_originals
from scg.datasets.problems import read_problems
from scg.errors import InputError
from scg.prompts.tasks import parse_task, task_of_version
from scg.replies.extraction import candidate_from_reply
from scg.source.languages.claims import read_claims
from scg.source.languages.declared import Unfit, fit, parse_type
from scg.source.languages.definitions import definitions, locate
from scg.values.comparison import Comparison
from scg.values.encoding import decode

CPP = """/*
Tally the words, as in `tally(words)`.
>>> tally_words({"a", "b", "a"}, 1)
{{"a", 2}, {"b", 1}}
tally_words({}, 0) => {}
*/
#include <map>
using namespace std;
int twice(int n) { return 2 * n; }
map<string, int> tally_words(const vector<string>& words, long long lambda) {
"""
JAVA = """import java.util.*;

class Shelf {
    /**
     * > firstOver([1, 5], 2.5)
     * 5
     * > firstOver(Arrays.asList(), 0)
     * Optional.empty
     */
    public static Optional<Integer> firstOver(List<Integer> sizes, double limit) {
"""
JAVASCRIPT = "// padLeft('7', 3) should return '007'.\nconst padLeft = (text, width) => {\n"
PERL = '# >>> pick({"a" => 1}, "a")\n# 1\nsub pick\n{\n  my ($table, $key) = @_;\n'


@pytest.mark.parametrize(
    ("language", "prompt", "entry", "owner", "parameters", "examples"),
    [
        (
            "cpp",
            CPP,
            "tally_words",
            "",
            [("words", "list[str]"), ("argument2", "int")],
            [("tally_words(['a', 'b', 'a'], 1)", "{'a': 2, 'b': 1}"), ("tally_words([], 0)", "{}")],
        ),
        (
            "java",
            JAVA,
            "firstOver",
            "Shelf",
            [("sizes", "list[int]"), ("limit", "float")],
            [("firstOver([1, 5], 2.5)", "5"), ("firstOver([], 0.0)", "None")],
        ),
        (
            "javascript",
            JAVASCRIPT,
            "padLeft",
            "",
            [("text", None), ("width", None)],
            [("padLeft('7', 3)", "'007'")],
        ),
        (
            "perl",
            PERL,
            "pick",
            "",
            [("table", None), ("key", None)],
            [("pick({'a': 1}, 'a')", "1")],
        ),
        (
            "cpp",
            "Write `int add(int a, int b)`. It's easy: add(1, 2) returns 3.",
            "add",
            "",
            [("a", "int"), ("b", "int")],
            [("add(1, 2)", "3")],
        ),
        (
            "java",
            'def halve(n: int):\n    """\n    >>> halve(4)\n    2\n    """\n',
            "halve",
            "",
            [("n", "int")],
            [("halve(4)", "2")],
        ),
    ],
)
def test_a_prompt_gives_its_signature_and_examples(
    language, prompt, entry, owner, parameters, examples
):
    task = parse_task(prompt, language)
    assert (task.entry_point, task.owner, task.language) == (entry, owner, language)
    assert [(p.name, p.annotation) for p in task.parameters] == parameters
    assert [(e.call, e.expected) for e in task.examples] == examples


def test_a_gate_of_the_first_version_still_reads_every_prompt_as_python():
    task = task_of_version(1, CPP, "python", scripts=False)
    assert (task.language, task.returns, task.comparison) == ("python", None, Comparison())


@pytest.mark.parametrize(
    ("language", "returns", "test", "claims", "unread"),
    [
        ("cpp", "int", "int main(){ int a = 2*3; assert(f(a, 7/2) == -1); }", [([6, 3], -1)], 0),
        ("cpp", "bool", 'int main(){ assert(not f(string("a\\n"))); }', [(["a\n"], False)], 0),
        ("cpp", "int", "int main(){ assert(f(1)); }", [], 1),  # true is any number but 0
        ("cpp", "int", "int main(){ assert(f(1) != 2); assert(f(1) < 2); }", [], 2),
        ("cpp", "int", "int main(){ for (int i=0;i<3;i++) assert(f(1) == 1); }", [], 1),
        ("cpp", "int", "int main(){ int a = 1; a++; assert(f(a) == 1); }", [], 1),
        ("cpp", "int", "void unused(){ assert(f(1) == 1); } int main(){}", [], 1),
        ("cpp", "int", "int main(){ assert(f(1) == 1 || f(1) == 2); }", [], 2),
        (
            "java",
            "Boolean",
            "class Main { static void main(String[] a) { Map<String, Integer> m = new HashMap<>();"
            ' m.put("k", 1); List<Boolean> ok = Arrays.asList(!s.f(m), s.f(other()));'
            " if (ok.contains(false)) { throw new AssertionError(); } } }",
            [([{"k": 1}], False)],
            1,
        ),
        (
            "javascript",
            None,
            "const t = () => {\n console.assert(JSON.stringify(f({a: [1]})) === JSON.stringify([]))"
            "\n assert.deepStrictEqual(f(null), new Set([2]))\n}\nt()",
            [([{"a": [1]}], []), ([None], {2})],
            0,
        ),
        (
            "perl",
            None,
            "my $x = f('a\\n'); unless (Compare($x, [1])) { die; }",
            [(["a\\n"], [1])],
            0,
        ),
        ("perl", None, 'is(f("me@home"), 1);', [], 1),  # the string holds a variable
    ],
)
def test_a_test_is_read_only_if_its_meaning_is_sure(language, returns, test, claims, unread):
    found, left = read_claims(test, language, "f", parse_type(returns, language))
    assert ([(claim.arguments, claim.expected) for claim in found], left) == (claims, unread)


def test_a_row_keeps_its_tolerance_and_takes_its_language_from_its_id(write_jsonl):
    row = {
        "task_id": "CPP/4",
        "prompt": "float third(float x) {\n",
        "canonical_solution": "    return x / 3;\n}\n",
        "test": "int main() { assert(abs(third(1) - 0.33) < 0.01); }",
    }
    (problem,) = read_problems(write_jsonl("p.jsonl", [row])).problems
    assert (problem.task.language, problem.comparison.abs_tol, problem.tests) == ("cpp", 0.01, ())
    assert list(map(decode, problem.cases.inputs + problem.cases.expected)) == [(1.0,), 0.33]
    assert problem.references == (row["prompt"] + row["canonical_solution"],)


@pytest.mark.parametrize(
    ("language", "written", "value", "held"),
    [
        ("cpp", "int", 2**31 - 1, 2**31 - 1),
        ("cpp", "int", 2**31, Unfit),
        ("cpp", "unsigned long long", 2**64 - 1, 2**64 - 1),
        ("cpp", "size_t", -1, Unfit),
        ("cpp", "int", 2.5, Unfit),
        ("cpp", "float", 0.1, Unfit),
        ("cpp", "double", 0.1, 0.1),
        ("cpp", "char", "ab", Unfit),
        ("cpp", "std::string", "é", Unfit),
        ("cpp", "string", None, Unfit),
        ("cpp", "vector<pair<int, string>>", ((1, "a"),), [[1, "a"]]),
        ("cpp", "vector<int>", {1}, Unfit),
        ("java", "String", "é", "é"),
        ("java", "String", "😀", Unfit),
        ("java", "Integer", None, None),
        ("java", "int[]", [1, 2**40], Unfit),
        ("java", "java.math.BigInteger", 10**30, 10**30),
        ("javascript", None, 2**53, Unfit),
        ("javascript", None, {1: (2,)}, {"1": [2]}),
        ("javascript", None, {1: 0, "1": 0}, Unfit),
        ("perl", None, {1}, Unfit),
        ("perl", None, 1j, Unfit),
    ],
)
def test_what_a_type_holds(language, written, value, held):
    if held is Unfit:
        with pytest.raises(Unfit):
            fit(value, parse_type(written, language), language, exact=True)
    else:
        assert fit(value, parse_type(written, language), language, exact=True) == held


@pytest.mark.parametrize(
    ("language", "got", "expected", "same"),
    [
        ("perl", "", False, True),
        ("perl", None, False, True),
        ("perl", "0.0", True, True),
        ("perl", [], True, False),
        ("perl", ["3", 4], [3, "4"], True),
        ("perl", "007", 7, False),
        ("perl", 7, "007", False),
        ("perl", "1.0", "1", False),
        ("perl", None, 0, False),
        ("perl", 5, 1, False),
        ("javascript", [1], [True], False),
        ("javascript", 2, 2.0, True),
        ("javascript", "2", 2, False),
        ("javascript", {"1": [True]}, {1: (True,)}, True),
        ("java", "2", 2, False),
        ("python", "", False, False),
    ],
)
def test_comparison_allows_for_a_language_and_no_more(language, got, expected, same):
    assert Comparison(language=language, tuples_as_lists=True).same(got, expected) is same


def test_only_a_float_result_is_compared_loosely():
    single, double = (parse_task(f"{t} f(int n) {{", "cpp") for t in ("float", "double"))
    assert single.comparison.same(0.1 + 1e-7, 0.1)
    assert not double.comparison.same(0.1 + 1e-7, 0.1)


BODY = "    return text.padStart(width, '0');\n"
WHOLE = "function padLeft(text, width) {\n" + BODY + "}\n"


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (BODY + "}\n", JAVASCRIPT + BODY + "}\n"),
        (BODY + "}\n\nfunction cutOff(a) {\n  if (", JAVASCRIPT + BODY + "}\n"),
        (BODY + "}\n```\nThat's all.", JAVASCRIPT + BODY + "}\n"),
        (f"The body:\n```js\n{BODY}```", JAVASCRIPT + BODY + "\n}"),
        (f"```\n{WHOLE}```\nUse it so:\n```js\npadLeft('1', 2);\n```", WHOLE),
        (f"<think>```js\nfunction padLeft() {{ draft }}\n```</think>```js\n{WHOLE}", WHOLE),
        (f"```js\nfunction padLeft(a, b) {{\n  // to do\n}}\n```\n```js\n{WHOLE}```", WHOLE),
        (f"Here it is.\n\n{WHOLE}\nIt doesn't trim.", WHOLE),
        ("I can't help with that.", None),
        ("```python\ndef padLeft(text, width):\n    return text.zfill(width)\n```", None),
    ],
)
def test_the_code_is_found_in_a_reply(reply, code):
    assert candidate_from_reply(parse_task(JAVASCRIPT, "javascript"), reply).code == code


def test_a_whole_function_gets_the_imports_helpers_and_class_that_it_needs():
    reply = "```cpp\nmap<string, int> tally_words(vector<string> w, long long n) { twice(n); }\n```"
    code = candidate_from_reply(parse_task(CPP, "cpp"), reply).code
    assert code.startswith("#include <map>\nusing namespace std;\nint twice(")
    reply = (
        "```java\nimport java.io.*;\nInteger firstOver(List<Integer> s, double l) { go(); }\n```"
    )
    code = candidate_from_reply(parse_task(JAVA, "java"), reply).code
    assert code.startswith("import java.util.*;\nimport java.io.*;\nclass Shelf {")
    assert locate(code, "java", "first_over").owner == "Shelf"


def test_a_script_is_the_last_whole_program():
    task = parse_task("Add two numbers.", "java", scripts=True)
    program = "class A { public static void main(String[] a) {} }\n"
    reply = f"```java\n{program}```\nRun:\n```\njava A\n```"
    assert candidate_from_reply(task, reply).code == program


def test_brackets_in_strings_comments_and_patterns_do_not_count():
    source = "function a(s) { /* } */ return s.split(/[}]/).join('}') + `}`; }\nfunction b() {}"
    assert [each.name for each in definitions(source, "javascript")] == ["a", "b"]
    source = "sub a { my $s = shift; $s =~ s/}//; return $#{$s}; } # {\nsub b { 1 }"
    assert [each.name for each in definitions(source, "perl")] == ["a", "b"]


@pytest.mark.slow
@pytest.mark.parametrize("language", ["cpp", "java", "javascript", "perl"])
def test_damaged_text_never_raises(language):
    rng = random.Random(language)
    test = (
        'class M { void main() { v = new HashMap(){{put("a", (int) 1.5);}}; assert(f(v) == 1); }}'
    )
    for _ in range(300):
        texts = []
        for text in (rng.choice([CPP, JAVA, JAVASCRIPT, PERL]), rng.choice([WHOLE, CPP]), test):
            for _ in range(rng.randrange(4)):
                at = rng.randrange(len(text) + 1)
                text = text[:at] + rng.choice('(){}[]<>",:.') + text[at + rng.choice([0, 1, 999]) :]
            texts.append(text)
        assert candidate_from_reply(parse_task(texts[0], language), texts[1]).task_id == ""
        claims, unread = read_claims(texts[2], language, "f", parse_type("int", language))
        assert len(claims) + unread <= 1


def rows(write_jsonl, name, **languages):
    python = {"prompt": "def f(n):\n", "canonical_solution": "    return n\n"}
    perl = {"prompt": "sub f {\n", "language": "perl", "test": "is(f(1), 1);"}
    made = [{"task_id": t} | (perl if x == "perl" else python) for t, x in languages.items()]
    return read_problems(write_jsonl(name, made))


def test_a_file_of_two_languages_needs_a_choice(write_jsonl):
    mixed = rows(write_jsonl, "p.jsonl", a="perl", b="python")
    with pytest.raises(InputError, match="Choose one with --language"):
        in_language(mixed, None, "p.jsonl")
    assert in_language(mixed, "perl", "p.jsonl").skipped == {"b": "it is in Python"}
    with pytest.raises(InputError, match="cannot judge code in Java"):
        in_language(mixed, "java", "p.jsonl")


def test_references_are_paired_by_number(write_jsonl):
    perl = rows(write_jsonl, "p.jsonl", x_7="perl", x_8="perl")
    paired = with_originals(perl, rows(write_jsonl, "r.jsonl", y_007="python"), "r.jsonl")
    assert [p.original and p.original.task_id for p in paired.problems] == ["y_007", None]
    with pytest.raises(InputError, match="No task of r"):
        with_originals(perl, rows(write_jsonl, "r.jsonl", y_9="python"), "r.jsonl")
    with pytest.raises(InputError, match="problems in Python"):
        with_originals(perl, perl, "p.jsonl")
