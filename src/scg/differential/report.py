"""A check in words, worst first: for a terminal, for a pull request, and as tests."""

import html
import re
from collections.abc import Iterator

from scg.differential.findings import Check, Finding

_MOST_ALIKE, _MOST_NAMED = 5, 20  # of the targets with no difference: a line each, or just a name


def as_text(check: Check, names: tuple[str, str]) -> Iterator[str]:
    """`names` are what the two versions are called."""
    alike = [finding for finding in check.functions if finding.same]
    for finding in check.functions:
        if finding.accepted:
            yield f"{finding.function}: {_state(finding)}, as accepted"
        elif not finding.same:
            yield f"{finding.function}: {_headline(finding)}"
            yield from (f"  {line}" for line in _details(finding, names))
        elif len(alike) <= _MOST_ALIKE:
            bound = _bound(finding, check.confidence)
            yield f"{finding.function}: {_headline(finding)}. {bound}".rstrip()
    if len(alike) > _MOST_ALIKE:
        more = f" and {len(alike) - _MOST_NAMED:,} more" if alike[_MOST_NAMED:] else ""
        yield f"No difference: {', '.join(each.function for each in alike[:_MOST_NAMED])}{more}."
    if len(check.functions) != 1:
        yield summary(check)
    yield from check.notes


def summary(check: Check) -> str:
    if not check.functions:
        return "The change reaches no public function or class."
    states = ["accepted" if each.accepted else _state(each) for each in check.functions]
    counts = ", ".join(f"{states.count(state):,} {state}" for state in dict.fromkeys(states))
    return f"{len(states):,} target{'s' if states[1:] else ''}: {counts}."


def _state(finding: Finding) -> str:
    return {False: "different", None: "not checked", True: "with no difference"}[finding.same]


def _headline(finding: Finding) -> str:
    if finding.same is None:
        return f"not checked: {finding.reason}"
    if not finding.same and finding.counterexample is None:
        return f"DIFFERENT: {finding.reason}"
    if not finding.same:
        agreed = f" ({finding.passed:,} of {finding.total:,} drawn tests agree)"
        if finding.passed == finding.total:
            agreed = f" (rarely: on none of {finding.total:,} drawn tests)"
        return "DIFFERENT" + (agreed if finding.total else "")
    inputs = "1 input" if finding.inputs == 1 else f"{finding.inputs:,} inputs"
    text = f"no difference on {inputs} ({_counts(finding)})"
    covered = []
    if finding.changed_lines:
        covered.append(
            f"all {finding.changed_lines} changed lines"
            if finding.changed_lines > 1
            else "the changed line"
        )
    if finding.health and finding.health.branch_coverage is not None:
        covered.append(f"{finding.health.branch_coverage:.0%} of its branches")
    return f"{text}, which cover {' and '.join(covered)}" if covered else text


def _counts(finding: Finding) -> str:
    return (
        f"{finding.returned:,} returned, {finding.raised:,} raised, {finding.left_out:,} left out"
    )


def _bound(finding: Finding, confidence: float) -> str:
    if finding.agreement_bound is None or finding.inputs == 1:
        return ""
    return (
        f"With {100 * confidence:g}% confidence, the two agree on at least "
        f"{int(finding.agreement_bound * 1000) / 10}% of inputs drawn like these."
    )


def _details(finding: Finding, names: tuple[str, str]) -> Iterator[str]:
    if example := finding.counterexample:
        width = max(map(len, names)) + 1
        # Two files share their names, so there an import would only say which is the old one.
        own = [
            line
            for line in finding.setup
            if ":" in finding.function or not line.startswith("from ")
        ]
        yield from (*own, *example.input.split("\n"))
        yield f"{f'{names[0]}:':<{width}} {example.expected}"
        yield f"{f'{names[1]}:':<{width}} {example.got}"
    elif finding.same is None and (finding.inputs or finding.left_out):
        yield f"Of its inputs, {_counts(finding)}."
    if finding.advice:
        yield finding.advice


def as_markdown(check: Check) -> Iterator[str]:
    yield from ("### scg check", "", summary(check))
    for finding in check.functions:
        if not (finding.same or finding.accepted):
            lines = [_headline(finding), *_details(finding, ("# old", "# new"))]
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "".join(lines)))])
            where = f" in {_code(f'{finding.file}:{finding.line or 1}')}" if finding.file else ""
            yield from ("", f"{_code(finding.function)}{where}", "", f"{fence}python")
            yield from (f"# {lines[0]}", *lines[1:], fence)
    if rest := [finding for finding in check.functions if finding.same or finding.accepted]:
        yield from ("", f"<details><summary>The other {len(rest):,}</summary>", "")
        for finding in rest:
            state = f"{_state(finding)}, as accepted" if finding.accepted else _headline(finding)
            yield f"- {_code(finding.function)}: {state}"
        yield from ("", "</details>")
    for note in check.notes:
        yield from ("", _code(note))


def _code(text: str) -> str:
    """A name comes from the code under test, and Markdown must not act on it."""
    escaped = re.sub(r"[\\`*_\[\]~@\n]", lambda found: f"&#{ord(found[0])};", html.escape(text))
    return f"<code>{escaped}</code>"


def as_annotations(check: Check) -> Iterator[str]:
    """GitHub's workflow commands."""

    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    for finding in check.functions:
        if not (finding.same or finding.accepted):
            fields = {
                "file": finding.file,
                "line": finding.line,
                "title": f"{finding.function}: {_state(finding)}",
            }
            properties = ",".join(f"{k}={escaped(str(v), ':,')}" for k, v in fields.items() if v)
            message = escaped("\n".join([_headline(finding), *_details(finding, ("old", "new"))]))
            yield f"::{'warning' if finding.same is None else 'error'} {properties}::{message}"
    yield summary(check)


def as_tests(check: Check) -> str:
    """A pytest file that passes on the old version, with a test for each difference."""
    lines = [
        '"""What the old version did, where `scg check` found that the new one differs."""',
        "",
        "import pytest",
    ]
    taken: set[str] = set()
    for finding in check.functions:
        if finding.test and not finding.accepted:
            name = "test_" + re.sub(r"[\W_]+", "_", finding.function).strip("_").lower()
            while name in taken:
                name += "_again"
            taken.add(name)
            fixtures = [
                "tmp_path",
                "monkeypatch",
                *(["capsys"] if "capsys." in finding.test[-1] else []),
            ]
            lines += [
                "",
                "",
                f"def {name}({', '.join(fixtures)}):",
                "    monkeypatch.chdir(tmp_path)",
            ]
            lines += (f"    {line}" for line in finding.test)
    return "\n".join(lines) + "\n"
