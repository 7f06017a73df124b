"""A row of HumanEval-X, of MBXP or of the native format, in another language than Python."""

from msgspec.structs import replace

from scg.datasets.problem_rows import contract_of, source_field, stated_comparison
from scg.errors import Unusable
from scg.files.row import Row
from scg.prompts.languages import interface, settled
from scg.prompts.tasks import parse_task
from scg.records import Problem, Task, Tests
from scg.replies.languages import extract
from scg.source.languages.claims import read_claims
from scg.source.languages.declared import Unfit, is_known, parse_type
from scg.source.languages.definitions import locate
from scg.source.languages.names import title
from scg.values.encoding import encode


def from_foreign(row: Row, task_id: str, language: str) -> Problem:
    """`cases` holds the tests that could be read. If others remain, `tests` holds the program."""
    task = parse_task(row.require("prompt", str), language)
    name = (row.get("entry_point", str) or "").strip() or task.entry_point
    if not name:
        raise Unusable(
            f"it has no `entry_point`, and its prompt shows no {title(language)} function"
        )
    if contract_of(row) or source_field(row, "generator"):
        raise row.error(
            "`contract` and `generator` need a Python reference. Put them in a Python problem of "
            "the same number, and name its file with --reference."
        )
    solutions = [row.get("canonical_solution", str), *(row.get("references", list[str]) or [])]
    programs = [extract(task, text, 0, name) for text in solutions if text and text.strip()]
    references = tuple(program[0] for program in programs if program)
    test = row.get("test", str) or ""
    # A prompt in prose leaves the types of the tests' literals to the reference.
    typed = task
    if task.returns is None and references and (found := locate(references[0], language, name)):
        typed = interface(found, language)
    cases, tolerance, unread = _cases(typed, name, test)
    comparison = replace(task.comparison, abs_tol=max(task.comparison.abs_tol, tolerance))
    comparison = stated_comparison(row, comparison)
    return Problem(
        task_id=task_id,
        task=task,
        entry_point=name,
        references=references,
        tests=(test,) if unread else (),
        cases=cases,
        comparison=comparison,
        checker=source_field(row, "checker"),
        rules=row.get("rules", tuple[str, ...]),
    )


def can_be_called(task: Task) -> bool:
    """Whether scg can make values of each of the signature's types."""
    written = [task.returns, *(parameter.declared for parameter in task.parameters or ())]
    return all(is_known(parse_type(each, task.language)) for each in written)


def _cases(task: Task, name: str, test: str) -> tuple[Tests, float, bool]:
    """The tests, the widest tolerance that one states, and whether any could not be read."""
    if not can_be_called(task):
        return Tests(), 0.0, bool(test.strip())
    claims, unread = read_claims(test, task.language, name, parse_type(task.returns, task.language))
    inputs, expected = [], []
    for claim in claims:
        try:
            arguments, result = settled(task, claim.arguments, claim.expected)
        except Unfit:
            unread += 1
            continue
        inputs.append(encode(arguments))
        expected.append(encode(result))
    tolerance = max((claim.tolerance for claim in claims), default=0.0)
    return Tests(inputs=tuple(inputs), expected=tuple(expected)), tolerance, unread > 0
