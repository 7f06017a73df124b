"""What each language is called: in flags, rows, fences, task ids and file names."""

from pathlib import Path
from typing import NamedTuple

from scg.errors import InputError


class Names(NamedTuple):
    title: str
    spellings: tuple[str, ...]
    suffixes: tuple[str, ...]
    task_prefixes: tuple[str, ...] = ()  # HumanEval-X and MBXP name the language there


LANGUAGES = {
    "python": Names("Python", ("python", "python3", "py"), (".py",)),
    "cpp": Names("C++", ("cpp", "c++", "cxx", "cc"), (".cpp", ".cc", ".cxx"), ("cpp", "mbcpp")),
    "java": Names("Java", ("java",), (".java",), ("java", "mbjp")),
    "javascript": Names(
        "JavaScript",
        ("javascript", "js", "node", "nodejs"),
        (".js", ".cjs"),
        ("javascript", "mbjsp"),
    ),
    "perl": Names("Perl", ("perl", "pl"), (".pl", ".pm"), ("mbplp",)),
}


def title(language: str) -> str:
    return LANGUAGES[language].title


def language_named(name: str) -> str:
    for language, names in LANGUAGES.items():
        if name.strip().lower() in names.spellings:
            return language
    raise InputError(f"scg does not know the language {name!r:.30}. Use {', '.join(LANGUAGES)}.")


def language_of_task(task_id: str) -> str | None:
    prefix, slash, _ = task_id.lower().partition("/")
    return next((k for k, v in LANGUAGES.items() if slash and prefix in v.task_prefixes), None)


def language_of_file(path: Path) -> str | None:
    return next((k for k, v in LANGUAGES.items() if path.suffix.lower() in v.suffixes), None)


def plain_name(name: str) -> str:
    """The same for `count_words` and `countWords`."""
    return name.replace("_", "").lower()
