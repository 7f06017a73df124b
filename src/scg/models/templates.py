"""The message around a prompt when the user gives none. A set-up has one for all its tasks."""

from collections.abc import Iterable

from scg.errors import InputError
from scg.models.specs import TEMPLATE
from scg.records import Task
from scg.source.languages.names import title

_ONLY_CODE = "Output only the code."
_EDIT = (
    "{prompt}\n\nChange the code as the instruction says. Answer with the whole new file in one "
    "block, or for a long file with a unified diff. Output nothing else."
)


def template_for(tasks: Iterable[Task]) -> str:
    kinds, forms = set(), set()
    for task in tasks:
        kinds.add((task.language, task.script, bool(task.owner) or task.is_class))
        forms.add(task.before is not None)
    if forms == {True}:
        return _EDIT
    if True in forms:
        raise InputError(
            "Some problems are edits and some are not, and one message cannot ask for both. "
            "Generate for each kind on its own, or give --template."
        )
    languages = sorted({language for language, _, _ in kinds})
    if len(languages) > 1:
        raise InputError(
            f"The problems are in {' and '.join(languages)}, and one message cannot ask for both. "
            "Generate for each language on its own, or give --template."
        )
    language = languages[0] if languages else "python"
    name = title(language)
    scripts, methods = {script for _, script, _ in kinds}, {method for _, _, method in kinds}
    if True in scripts:
        main = ", in a class Main," if language == "java" else ""
        program = f"a whole {name} program{main} that reads standard input and prints the answer"
        if False not in scripts:
            return f"{{prompt}}\n\nWrite {program}. {_ONLY_CODE}"
        return (
            f"{{prompt}}\n\nIf the problem ends with starter code, complete it in {name}, keeping "
            f"its names. If not, write {program}. {_ONLY_CODE}"
        )
    if language != "python":
        return (
            f"```{language}\n{{prompt}}\n```\n\nComplete this {name} code. Write it out whole, "
            f"with the same signature, and add no tests and no main. {_ONLY_CODE}"
        )
    if True not in methods:
        return TEMPLATE
    whole = "class" if False not in methods else "function, or the whole class if it is a method"
    return f"{{prompt}}\n\nWrite the whole {whole}, in Python, keeping its names. {_ONLY_CODE}"
