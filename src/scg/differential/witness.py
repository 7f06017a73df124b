"""A difference as text: code to paste, what each version gives, and a test of the old behaviour."""

import math
from itertools import takewhile
from typing import Any

import msgspec

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.differences import ABSENT, Difference, is_plain, kind_of
from scg.cases.inside.observing import CALLABLE, INSTANCE, RAISES
from scg.cases.inside.running import FILES, MESSAGE, PRINTED, RESULT
from scg.cases.live import RETURNED, Run
from scg.cases.parts import replaced, scalars
from scg.cases.printing import Code, atom, shown
from scg.differential.pairs import Pair
from scg.execution import outcomes
from scg.records import Counterexample
from scg.values.display import show
from scg.values.encoding import decode
from scg.values.objects import ARRAY, ITERATOR, MEMBER, Object

_CONTEXT = 40  # characters
_ARGUMENT = "argument"
_FAILING = "with contextlib.suppress(Exception)"


class Witness(msgspec.Struct, frozen=True, kw_only=True):
    example: Counterexample
    setup: tuple[str, ...]
    test: tuple[str, ...]  # the body of a pytest function, which may use `capsys` and `tmp_path`
    breaks: bool  # the old version returned, and the new one does not


def witness(pair: Pair) -> Witness:
    assert pair.new
    old, new, case = pair.old, pair.new, pair.old.case
    if pair.is_hang:
        last = len(case) - 1
        difference = Difference(last, RESULT, decode(old.outcome)[last, RESULT], ABSENT)
    else:
        difference = pair.differences[0]
    texts = [
        _told(difference, value, run)
        for value, run in ((difference.old, old), (difference.new, new))
    ]
    if difference.part not in (RESULT, PRINTED, MESSAGE, FILES) and difference.expression == "{0}":
        code, lines = _code(case, difference._replace(part=RESULT), old)
        texts = [_with_arguments(difference.position, run) for run in (old, new)]
    else:
        code, lines = _code(case, difference, old)
    if RAISES == kind_of(difference.old) == kind_of(difference.new) and texts[0] == texts[1]:
        before, after = difference.old.state, difference.new.state
        lost = next((name for name in before if name not in after), None)
        notes = (
            [f"caught by `except {lost}`", "not caught by it"] if lost else [before[0], after[0]]
        )
        texts = [f"{text} ({note})" for text, note in zip(texts, notes, strict=True)]
    if type(difference.old) is str is type(difference.new) and difference.part == RESULT:
        texts = _around_first_change(difference.old, difference.new) or texts
    return Witness(
        example=Counterexample(input="\n".join(lines), expected=texts[0], got=texts[1]),
        setup=tuple(_setup(code, lines)),
        test=tuple(_test(case, difference, old)),
        breaks=kind_of(difference.old) != RAISES
        and (pair.is_hang or kind_of(difference.new) == RAISES),
    )


def _around_first_change(old: str, new: str) -> list[str]:
    """For texts so long that their beginnings might not show it."""
    at = sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))
    if at < _CONTEXT * 3:
        return []
    return [f"...{text[at - _CONTEXT : at + 2 * _CONTEXT]!r}..." for text in (old, new)]


def _code(case: Case, difference: Difference, old: Run) -> tuple[Code, list[str]]:
    """The statements, of which the last is the expression that differs."""
    position, part = difference.position, difference.part
    is_argument = part not in (RESULT, PRINTED, MESSAGE, FILES)
    first = []
    if is_argument:
        given = case[position].state[part]
        case = replaced(case, (position, part), Object(calls.LAMBDA, _ARGUMENT))
    code = Code(case)
    if is_argument:
        first = [f"{_ARGUMENT} = {code.text(given)}"]
    lines = list(code.lines)
    subject = _ARGUMENT if is_argument else code.variables.get(position)
    is_own_failure = difference.expression == "{0}" and RAISES in map(kind_of, difference[2:4])
    if subject is None or is_own_failure or not (is_argument or part == RESULT):
        lines, subject = lines[: position if part != FILES else -1], code.expressions[position]
    for at, (how, _) in enumerate(old.notes[: len(lines)]):
        if how != RETURNED:  # on both versions
            lines[at] = f"{_FAILING}: {lines[at]}"
        elif (
            kind_of(decode(old.outcome).get((at, RESULT))) == ITERATOR and at not in code.variables
        ):
            lines[at] = f"list({lines[at]})"
    expression = difference.expression
    is_whole = expression == "{0}" or "{0}." not in expression.replace("{0}[", "{0}.")
    return code, [*first, *lines, expression.replace("{0}", subject if is_whole else atom(subject))]


def _told(difference: Difference, value: Any, run: Run) -> str:
    if not run.finished:
        return outcomes.describe(run.outcome)
    how, text = run.notes[difference.position]
    if difference.part == PRINTED:
        return "printed nothing" if value == ABSENT else f"printed {show(value)}"
    if difference.part == FILES:
        return "left no files" if value == ABSENT else f"left the files {show(value)}"
    if how != RETURNED and difference.expression == "{0}":
        return f"raised {text}".replace("\n", "\\n")
    return shown(value)


def _with_arguments(position: int, run: Run) -> str:
    outcome, state = decode(run.outcome), run.case[position].state
    changed = {key: outcome[position, key] for key in state if (position, key) in outcome}
    text = _told(Difference(position, RESULT, None, None), outcome[position, RESULT], run)
    if not changed:
        return text
    arguments, keywords = calls.spread(state | changed)
    code = Code(run.case)
    left = [
        shown(a) if any(a is c for c in changed.values()) else code.text(a)
        for a in (*arguments, *keywords.values())
    ]
    return f"{text}, leaving the arguments as ({', '.join(left)}{',' if len(left) == 1 else ''})"


def _test(case: Case, difference: Difference, old: Run) -> list[str]:
    code, (*lines, subject) = _code(case, difference, old)
    value, part = difference.old, difference.part
    how, text = old.notes[difference.position]
    if how != RETURNED and part in (PRINTED, FILES):
        subject = f"{_FAILING}: {subject}"
    if part == PRINTED:
        printed = "" if value == ABSENT else value
        ending = ["capsys.readouterr()", subject, f"assert capsys.readouterr().out == {printed!r}"]
    elif part == FILES:
        files = "{str(p.relative_to(tmp_path)): p.read_bytes() for p in made if p.is_file()}"
        ending = [
            subject,
            "made = tmp_path.rglob('*')",
            f"assert {files} == { ({} if value == ABSENT else value)!r}",
        ]
    elif part == MESSAGE or kind_of(value) == RAISES:
        ending = ["with pytest.raises(BaseException) as caught:", f"    {subject}"]
        if part == MESSAGE:
            ending.append(f"assert str(caught.value).startswith({text.partition(': ')[2][:200]!r})")
        else:
            classes = code.text(set(value.state))
            ending.append(f"assert caught.type.__name__ == {value.state[0]!r}")
            ending.append(f"assert {{c.__name__ for c in caught.type.__mro__}} >= {classes}")
    else:
        is_unchanged = value == ABSENT and part != RESULT
        value = case[difference.position].state[part] if is_unchanged else value
        ending = [f"assert {_claim(code, subject, value, difference.new)}"]
    return [*_setup(code, [*lines, *ending]), *lines, *ending]


def _setup(code: Code, lines: list[str]) -> list[str]:
    used = [name for name in ("contextlib", "itertools") if f"{name}." in "".join(lines)]
    return [*(f"import {name}" for name in used), *code.setup]


def _claim(code: Code, subject: str, old: Any, new: Any) -> str:
    """An expression that is true of the old value."""
    kind = kind_of(old)
    if kind == ARRAY:
        return _claim(code, f"{atom(subject)}.tolist()", old.state[0], new)
    if is_plain(old):
        floats = [leaf for _, leaf in scalars(old) if type(leaf) is float]
        if type(old) is float and math.isfinite(old):
            return f"{subject} == pytest.approx({old!r}, rel=1e-7, abs=1e-9)"
        if any(map(math.isnan, floats)):
            return f"repr({subject}) == {repr(old)!r}"
        is_constant = old is None or type(old) is bool
        return f"{atom(subject)} {'is' if is_constant else '=='} {code.text(old)}"
    if kind == MEMBER:
        return f"{atom(subject)}.name == {old.state[1]!r}"
    if kind == INSTANCE:
        return f"{old.state[0]!r} in [c.__name__ for c in type({subject}).__mro__]"
    if kind == ITERATOR:
        return f"hasattr({subject}, '__next__')"
    if kind == CALLABLE:
        return (
            f"{atom(subject)}.__qualname__ == {old.state!r}"
            if old.state
            else f"callable({subject})"
        )
    if kind == "re.Match":
        return f"{atom(subject)}.span() == {old.state[0]!r}"
    if kind:
        return (
            f"{atom(subject)}.getvalue() == {old.state!r}"
            if kind.startswith("io.")
            else f"{atom(subject)} is not None"
        )
    if type(old) is type(new) and len(old) == len(new):
        return f"sorted(map(str, {subject})) == {sorted(map(_as_str, old))!r}"
    return f"(type(found := {subject}), len(found)) == ({type(old).__name__}, {len(old)})"


def _as_str(value: Any) -> str:
    views = value.state[1] if kind_of(value) == INSTANCE else {}
    return str(views.get("str({0})") or (value if type(value) is str else shown(value)))
