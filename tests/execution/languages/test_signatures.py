"""What is particular to each language: its types, and the ways its programs are written."""

import pytest

from scg.execution import languages

STD = "#include <bits/stdc++.h>\nusing namespace std;\n"


def unfit(result):
    return isinstance(result, str) and result.startswith("error") and "cannot hold" in result


@pytest.mark.slow
def test_cpp_takes_and_returns_the_standard_containers(run):
    source = f"""{STD}
    auto f(const set<int>& a, pair<char, float> b, optional<unsigned char> c, array<bool, 2> d,
           unordered_map<int, list<string>>&& e, int g[], const char* h, vector<bool> i) {{
        return make_tuple(a, b, c, d, e, g[1], h, i, multiset<int>{{1, 1}},
                          set<vector<int>>{{{{1}}}}, ~0ull);
    }}"""
    given = ([2, 1], ("x", 0.1), None, [True, False], {1: ("a",)}, [4, 5], "h", [True])
    expected = [{1, 2}, ["x", 0.1], None, [True, False], {1: ["a"]}, 5, "h", [True]]
    assert run("cpp", source, given) == [[*expected, [1, 1], {(1,)}, 2**64 - 1]]


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("cpp", "int f(int a, char b, float c) { return a; }"),
        ("java", "class A { int f(int a, char b, float c) { return a; } }"),
    ],
)
def test_an_input_that_the_signature_cannot_hold_fails_that_test_alone(run, language, source):
    wrong = [(2**31, "a", 1), (1.5, "a", 1), (None, "a", 1), (1, "ab", 1), (1, "𝄞", 1)]
    wrong += [(1, "a", 1e39), (True, "a", 1), (10**5000, "a", 1), (b"1", "a", 1)]
    *refused, few, last = run(language, source, *wrong, (1,), (-(2**31), "a", 1))
    assert [result for result in refused if not unfit(result)] == []
    assert "does not take 1 arguments" in few
    assert last == -(2**31)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["std", "boost"])
def test_cpp_any(run, need, library):
    need("cpp")
    if library == "boost" and "boost/any.hpp" not in languages.fingerprint("cpp"):
        pytest.skip("Boost's headers are not installed")
    include = "#include <boost/any.hpp>\n" * (library == "boost")
    source = f"""{include}auto f(std::list<{library}::any> x) {{
        x.push_back(x.front().type() == typeid(int)); return x; }}"""
    values = [1, 2**40, 1.5, "a", None, [1, ["b"]]]
    assert run("cpp", source, (values,)) == [[*values, True]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "fields"),
    [
        ("int f(int x) { return x + 1; }\nint main() { return 9; }", {}),
        ("#define int long long\nint f(int x, int y = 1) { return x + y; }", {}),
        ("int f(int x, int y) { return x + y; }\nint f(int x) { return f(x, 1); }", {}),
        ("int remove(int x) { return x + 1; }", {"entry": "remove"}),
        (f"{STD}int count(int x) {{ return x + 1; }}", {"entry": "count"}),
        ("using namespace std;\nint left = 1;\nint f(int x) { return x + left; }", {}),
        (f"{STD}int f(int x) {{ return valarray<int>{{x, 1}}.sum(); }}", {}),
        ("struct Solution { int f(int x) { return x + 1; } };", {"owner": "Solution"}),
    ],
    ids=["main", "default", "overload", "libc", "std", "clash", "rare header", "method"],
)
def test_cpp_finds_the_function(run, source, fields):
    assert run("cpp", source, (1,), **fields) == [2]


def test_cpp_bytes_that_are_not_utf8_equal_no_text(run):
    assert run("cpp", "std::string f(std::string s) { return {s[0]}; }", ("é",)) == ["\udcc3"]


def test_a_failed_assert_fails_a_script(run):
    (got,) = run("cpp", "#include <cassert>\nint main() { assert(1 == 2); }", "", script=True)
    assert got.startswith("error: crashed (Aborted)") and "1 == 2" in got


def test_static_data_counts_as_memory(run):
    source = "char big[1500 << 20];\nint main() { return big[5]; }"
    assert run("cpp", source, "", script=True) == ["limit: ran out of memory"]


@pytest.mark.slow
def test_a_checked_build_crashes_on_undefined_behaviour(run):
    source = "int f(std::vector<int> a, int i) { return a[i] * 2; }"
    got = run("cpp", source, ([1], 1), ([2**30], 0), ([4], 0), checked=True)
    assert [str(result)[:14] for result in got] == ["error: crashed"] * 2 + ["8"]
    assert run("cpp", source, ([4], 0), ([2**30], 0)) == [8, -(2**31)]


def test_java_takes_and_returns_its_own_types_and_gets_the_usual_imports(run):
    source = """package p; class Other {} class A {
        Object[] f(Set<Long> a, BigInteger b, Optional<String> c, Object d, float[][] e,
                   HashMap<List<Integer>, ? extends Number> g, Double h, Character i) {
            return new Object[] {a, b.negate(), c, d, e, g, h, i, d.getClass().getSimpleName()};
    } }"""
    given = ((1,), 10**30, None, [1, "a", {2: None}], [[0.1]], {(1, 2): 1.5}, 2, "é")
    expected = [{1}, -(10**30), None, given[3], [[0.1]], given[5], 2.0, "é", "ArrayList"]
    assert run("java", source, given) == [expected]


def test_java_prefers_the_owner_and_an_overload_that_fits(run):
    source = """class A { int f(int x) { return 0; } }
    class B { public int f(double x) { return 1; } public int f(int x) { return 2; } }"""
    assert run("java", source, (1.5,), (1,), owner="B") == [1, 2]
    assert run("java", source, (1,), owner="Absent") == [0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        "Scanner s = new Scanner(System.in); System.out.print(s.next()); s.close();"
        " System.out.close();",
        "try (var i = new FileInputStream(FileDescriptor.in);"
        " var o = new FileOutputStream(FileDescriptor.out)) { o.write(i.read()); }",
        "var o = new FileOutputStream(FileDescriptor.out);"
        " o.write(new FileInputStream(FileDescriptor.in).read());",
        "int c = System.in.read();"
        ' new Thread(null, () -> System.out.print((char) c), "big", 1 << 30).start();',
        "try { System.out.print((char) System.in.read()); System.exit(0); }"
        " finally { System.out.print(0); }",
        "int c = System.in.read();"
        " Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.print((char) c)));",
        'System.out.print(System.getProperty("k", "") + (char) System.in.read());'
        ' System.setProperty("k", "left");',
        'System.out.print(String.format("%.1f", 0.5).replace("0.5", "") + (char) System.in.read());'
        " Locale.setDefault(Locale.GERMANY); System.setOut(null);",
        "System.out.print((char) System.in.read()); Thread t = new Thread(() -> { while (true)"
        " if (Thread.activeCount() > 2) System.out.print(0); }); t.setDaemon(true); t.start();",
    ],
    ids=["close", "closed", "descriptors", "stack", "exit", "hook", "property", "locale", "daemon"],
)
def test_a_java_script_leaves_nothing_to_the_next_test(run, body):
    source = f"class code {{ public static void main(String[] a) throws Exception {{ {body} }} }}"
    assert run("java", source, "a", "b", "c", script=True) == ["a", "b", "c"]


def test_java_scripts_share_a_jvm_even_after_an_exception(run):
    source = """class A { public static void main(String[] a) throws Exception {
        if (System.in.read() == '!') throw new Error();
        System.out.print(""
            + java.lang.management.ManagementFactory.getRuntimeMXBean().getStartTime()); } }"""
    first, failed, last = run("java", source, "", "!", "", script=True)
    assert (failed, last) == ("error: Error", first)
    assert not first.startswith("error")


@pytest.mark.slow
def test_javas_library_finds_its_settings_and_its_randomness(run, confined):
    source = """class A { int f() throws Exception {
        java.time.ZoneId.of("Europe/Paris");
        return MessageDigest.getInstance("MD5").digest().length
            + new java.security.SecureRandom().nextInt(1); } }"""
    assert run("java", source, (), on=confined) == [16]


def test_javascript_values(run):
    source = """const f = (s) => [2.0, -0, 1e21, 10n ** 30n, undefined, s, new Map([[1, {a: 1}]]),
        new Set([[1], [1]]), [, 1], new Uint8Array(1)]"""
    (got,) = run("javascript", source, ({3},))
    expected = [2, 0, 10**21, 10**30, None, {3}, {1: {"a": 1}}, [[1], [1]], [None, 1], [0]]
    assert repr(got) == repr(expected)
    assert unfit(run("javascript", source, ({1: 0, "1": 0},))[0])


def test_a_javascript_built_in_does_not_stand_in_for_the_function(run):
    assert "defines no function" in run("javascript", "", ("a",), entry="escape")[0]
    assert run("javascript", "exports.escape = () => 1", ("a",), entry="escape") == [1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("cpp", "int f(int n) { return n ? f(n) + 1 : 0; }"),
        ("java", "class A { int f(int n) { return n > 0 ? f(n) + 1 : 0; } }"),
        ("javascript", "const f = (n) => (n ? f(n) + 1 : 0)"),
    ],
)
def test_endless_recursion_is_an_error(run, language, source):
    endless, after = run(language, source, (1,), (0,), options={"seconds": 10})
    assert (endless[:5], after) == ("error", 0)


def test_a_javascript_script_runs_until_its_events_are_over(run):
    source = """if (require.main === module)
        require("readline").createInterface({input: process.stdin}).on("line", async (line) => {
            if (line === "!") throw new Error("late");
            setTimeout(() => console.log(line), 1) })"""
    got = run("javascript", source, "a\n", "!\n", script=True)
    assert got == ["a\n", "error: Error: late"]


def test_perl_scalars_keep_their_kind(run):
    source = """sub f { my ($n, $s) = @_; my $used = "$n" . ($s + 1);
        return [$n, $s, 4 / 2, 1 / 4, undef, wantarray ? 'list' : 'scalar', 'é', {1 => 2}] }"""
    (got,) = run("perl", source, (5, "6"))
    assert repr(got) == repr([5, "6", 2, 0.25, None, "scalar", "é", {"1": 2}])
    assert unfit(run("perl", source, (2**64, ""))[0])


@pytest.mark.parametrize("first", ["#!/usr/bin/perl -w", "#!/bin/sh", "#!/usr/bin/env perl -T"])
def test_a_perl_script_is_run_by_perl_whatever_its_first_line(run, first):
    assert run("perl", f"{first}\nprint __LINE__, <DATA>;\n__END__\nx", "", script=True) == ["2x"]


@pytest.mark.parametrize(
    ("language", "library", "source"),
    [
        ("javascript", "lodash", "const f = (x) => +require('lodash').isEqual([x], [1])"),
        ("perl", "Data::Compare", "use Data::Compare; sub f { Compare([@_], [1]) }"),
        (
            "cpp",
            "openssl/md5.h",
            "#include <openssl/md5.h>\nint f(int) { MD5_CTX c; return MD5_Init(&c); }",
        ),
    ],
)
def test_the_benchmarks_libraries_can_be_loaded(run, need, confined, language, library, source):
    need(language)
    if library not in languages.fingerprint(language):
        pytest.skip(f"{library} is not installed")
    assert run(language, source, (1,), on=confined) == [1]
