"""For `check`: a Python function and its translation into another language."""

from pathlib import Path

from msgspec.structs import replace

from scg.datasets.language_rows import can_be_called
from scg.datasets.python_files import PythonFile
from scg.errors import InputError
from scg.files.reading import read_text
from scg.probes.v2 import calls
from scg.prompts.languages import interface
from scg.records import Problem
from scg.source.languages.definitions import Definition, definitions
from scg.source.languages.names import plain_name, title
from scg.targets import target_of

_SEEDS = 12


class Port:
    def __init__(self, path: Path, language: str) -> None:
        self.path, self.language = path, language
        self.source = read_text(path)
        found = (each for each in definitions(self.source, language) if each.name != "main")
        self.functions = {each.name: each for each in found}

    def pairs(self, reference: PythonFile, function: str | None) -> dict[str, Definition]:
        """The translation of each Python function. `function` may be "python_name=portName"."""
        name, _, other = (function or "").partition("=")
        alike = {plain_name(each): found for each, found in self.functions.items()}
        names = [n for n in reference.functions if plain_name(n) == plain_name(name)]
        if not function:
            names = [n for n in reference.functions if plain_name(n) in alike and n[0] != "_"]
        elif name in names:
            names = [name]
        wanted = {each: other or each for each in names}
        pairs = {n: self.functions.get(o) or alike.get(plain_name(o)) for n, o in wanted.items()}
        if names and not other and len(self.functions) == 1:
            pairs = dict.fromkeys(names, *self.functions.values())
        found = {each: definition for each, definition in pairs.items() if definition}
        if not found:
            what = f"no function {other or name!r}" if function else "no function"
            raise InputError(
                f"The two files have {what} in common. The Python file has: "
                f"{', '.join(reference.functions) or 'none'}. {self.path} has: "
                f"{', '.join(self.functions) or 'none'}. Name a pair with --function "
                "python_name=portName."
            )
        return found

    def problem(self, original: Problem, function: Definition) -> Problem:
        task = interface(function, self.language)
        if not can_be_called(task):
            raise InputError(
                f"{self.path}: the signature of {function.name} has a type of which scg cannot "
                f"make values. Use {title(self.language)}'s numbers, strings, lists, sets and maps."
            )
        parameters = original.task.parameters or ()
        least = sum(not each.optional for each in parameters)
        count = len(task.parameters or ())
        if task.returns and not least <= count <= len(parameters):
            raise InputError(
                f"{original.entry_point} takes {len(parameters)} arguments, and {function.name} in "
                f"{self.path} takes {count}. Give them the same parameters."
            )
        # Where the Python function says nothing of its types, the translation's are used.
        silent = not (original.tests or all(each.annotation for each in parameters))
        if silent and task.parameters:
            seeds = calls(task, target_of(task).stub("f"), "f", []) or []
            original = replace(original, inputs=tuple(seeds[-_SEEDS:]) or original.inputs)
        return Problem(
            task_id=original.task_id,
            task=task,
            entry_point=function.name,
            references=(),
            comparison=task.comparison,
            original=original,
        )
