"""An experiment's tables, once, for the terminal, the page and LaTeX; and its figures as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from scg.reporting.findings import right_code
from scg.reporting.stored import FIRST, Experiment, Method, Study
from scg.stats import Interval
from scg.stats.splits import Spread

NOTHING = "-"
_UNLIKE = "The rows do not all cover the same problems, so their splits differ too."
_MOSTLY_SILENT = (
    "Where most splits are silent, risk tends to be high: the few that certify do so because the "
    "wrong answers fell among their held-out problems."
)
_SWEPT = ("heuristic", "paper", "default")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after a row's end, these would be its options
    | dict.fromkeys(map(chr, range(32)), " ")
)


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()
    names: int = 1  # how many columns name the row; the rest are figures
    minor: bool = False  # the page folds it away


def tables(experiment: Experiment) -> Iterator[Table]:
    yield _methods(experiment)
    studies = experiment.studies
    if any(study.strategy != FIRST for study in studies):
        yield _studies("Each strategy, without and with the gate", studies, experiment.alike)
    elif len(studies) > 1:
        yield _studies("Each file and score, without and with the gate", studies, experiment.alike)
    for name, points in experiment.sweeps.items():
        rows = [[f"{p.value:g}", *(pair(p.methods[m]) for m in ("none", *_SWEPT))] for p in points]
        unable = any(point.methods[m].unable for point in points for m in _SWEPT)
        notes = ["Each cell is pooled risk / answered."]
        if unable:
            notes.append("no label: too few tests to show the pass rate.")
        yield Table(f"By {name}", [name, "none", *_SWEPT], rows, notes, minor=True)
    yield from _estimates(experiment.studies)


def setting(experiment: Experiment) -> list[str]:
    """What the figures of the first study hold under."""
    first = experiment.studies[0]
    served = "the first sample" if first.strategy == FIRST else f"the choice of {first.strategy}"
    return [
        f"The score is {first.score}, and {served} is served.",
        right_code(experiment),
        f"Confidence is {experiment.confidence:g}, and label error {experiment.label_error:g}.",
        *experiment.notes,
    ]


def pair(method: Method) -> str:
    if method.unable:
        return "no label"
    silent = f" ({method.silent:.0%} silent)" if 0 < method.silent < 1 else ""
    return f"{_share(method.risk)} / {method.answered:.3f}{silent}"


def _methods(experiment: Experiment) -> Table:
    methods = experiment.methods
    rows = [
        [name, "no label", *[NOTHING] * 5]
        if one.unable
        else [
            name,
            *map(_spread, (one.failing_by_split, one.risk_by_split, one.answered_by_split)),
            _share(one.risk),
            f"{one.violations:.0%}",
            f"{one.silent:.0%}",
        ]
        for name, one in methods.items()
    ]
    notes = [
        f"Mean ± standard deviation over {experiment.splits} splits. 1 - pass@1 is the share of "
        "a method's held-out answers that fail any test; replies that are not served do not count. "
        "It and risk leave out the silent splits, which answered nothing. "
        "Pooled risk is all wrong answers over all answers.",
        "Over is the share of splits over the target. It is mostly the noise of a small "
        "held-out set, and does not estimate the chance that a bound fails.",
        *(
            f"{name} can label nothing: {one.unable}."
            for name, one in methods.items()
            if one.unable
        ),
    ]
    if any(0.5 < one.silent < 1 for one in methods.values()):
        notes.append(_MOSTLY_SILENT)
    header = ["method", "1 - pass@1", "risk", "answered", "pooled", "over", "silent"]
    return Table(f"Each method, at a target of {experiment.max_risk:g}", header, rows, notes)


def _studies(title: str, studies: Sequence[Study], alike: bool) -> Table:
    keys = [
        k for k in ("samples", "strategy", "score") if len({getattr(s, k) for s in studies}) > 1
    ]
    keys = keys or ["strategy"]
    rows = [
        [
            *(getattr(study, key) for key in keys),
            f"{study.problems:,}",
            _share(study.auroc),
            _share(study.methods["none"].risk),
            *(pair(study.methods[name]) for name in ("paper", "default")),
        ]
        for study in studies
    ]
    notes = [
        "The other tables are of the first row. With a gate, each cell is pooled risk / answered. "
        "A row that is picked because it did best here is certified only on fresh problems."
    ]
    if not alike:
        notes.append(_UNLIKE)
    header = [*keys, "problems", "AUROC", "no gate", "paper", "default"]
    return Table(title, header, rows, notes, len(keys))


def _estimates(studies: Sequence[Study]) -> Iterator[Table]:
    if (found := studies[0].estimates) is None:
        return

    def row(name: str, tests: str, error: Interval) -> list[str]:
        return [name, tests, f"{error.value:.3f}", f"{error.low:.3f} to {error.high:.3f}"]

    rows = [
        row("the problem's own", f"{found.own_tests:.1f}", found.own),
        row("fuzzed, as many", f"{found.same_tests:.1f}", found.fuzzed_same_number),
        row("fuzzed", str(found.fuzzed_tests), found.fuzzed),
    ]
    note = (
        f"Over {found.programs:,} served programs. The truth here is the pass rate on "
        f"{found.truth_tests} further draws from the fuzzed distribution, which no estimate used. "
        "That favours the fuzzed tests: the table shows how far a problem's own tests are from "
        "this distribution, and not which of the two is closer to real use."
    )
    header = ["tests", "a problem", "mean error", "95% interval"]
    yield Table("Error in a program's estimated pass rate", header, rows, [note])


def _share(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.3f}"


def _spread(spread: Spread | None) -> str:
    return NOTHING if spread is None else f"{spread.mean:.3f} ± {spread.sd:.3f}"


def as_text(table: Table) -> str:
    """The header and the rows, in columns."""
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < table.names else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        for line in lines
    )


def as_latex(table: Table, remarks: Iterable[str] = ()) -> str:
    """A table that needs no package."""

    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    caption = " ".join([f"{table.title}.", *table.notes, *remarks]).translate(_LATEX)
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    opening = [r"\begin{table}", r"  \centering\small", rf"  \caption{{{caption}}}"]
    opening += [rf"  \begin{{tabular}}{{{columns}}}", r"    \hline", line(table.header)]
    closing = [r"    \hline", r"  \end{tabular}", r"\end{table}", ""]
    return "\n".join([*opening, r"    \hline", *map(line, table.rows), *closing])


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""

    def safe(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        text = _CONTROL.sub("\ufffd", cell)
        return f"'{text}" if _FORMULA.match(text) else text

    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(map(safe, row) for row in rows)
    return buffer.getvalue()


def figures(experiment: Experiment) -> Iterator[list[object]]:
    """A header, then a row for each method in each study and at each point of a sweep."""
    pooled = ("risk", "answered", "violations", "silent", "failing", "risk_silent_as_zero")
    spreads = ("risk", "answered", "failing")
    yield [
        *("samples", "strategy", "score", "sweep", "value", "method", *pooled),
        *(f"{name}_{part}" for name in spreads for part in ("mean", "sd")),
        "unable",
    ]
    first = experiment.studies[0]
    sets: list[tuple[Study, str | None, float | None, dict[str, Method]]]
    sets = [(study, None, None, study.methods) for study in experiment.studies]
    sets += [(first, n, p.value, p.methods) for n, ps in experiment.sweeps.items() for p in ps]
    for study, swept, value, methods in sets:
        for name, method in methods.items():
            row: list[object] = [study.samples, study.strategy, study.score, swept, value, name]
            row += [getattr(method, key) for key in pooled]
            for spread in (getattr(method, f"{key}_by_split") for key in spreads):
                row += [spread.mean, spread.sd] if spread else [None, None]
            yield [*row, method.unable]
