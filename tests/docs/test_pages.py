"""What can be checked without running an example: links, command lines, and the references."""

import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import scg
from scg.cli import build_app
from scg.pipeline.run import Sampling
from scg.pipeline.workbench import Options
from tests.docs.pages import PAGES, PYTHON, ROOT, blocks, programs, tokens
from tools.cli_reference import reference

SCG = get_command(build_app())
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def read(page):
    return page.read_text(encoding="utf-8")


def inline(page):
    return [child for token in tokens(read(page)) for child in token.children or ()]


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in inline(page))
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    every = tokens(read(page))
    titles = [
        "".join(child.content for child in every[at + 1].children)
        for at, token in enumerate(every)
        if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def descend(arguments):
    """The command that the first words name, and the other words."""
    command = SCG
    while hasattr(command, "commands") and arguments and arguments[0].islower():
        if arguments[0].startswith("-"):
            break
        assert arguments[0] in command.commands, f"There is no command {arguments[0]}."
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command, arguments


def parse(arguments):
    """Raises where `scg` would print its usage. Nothing is run."""
    command, rest = descend(arguments)
    if rest not in (["--help"], ["--version"]):
        command.make_context("scg", rest)


@pytest.mark.slow
@each_page
def test_links_and_anchors_resolve(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {ROOT / link.partition("#")[0] for link in links(PAGES[0])} >= set(PAGES[1:])


def test_the_manual_is_short():
    """Words as `wc -w` counts them. The command reference is generated, and does not count."""
    counts = {page.name: len(read(page).split()) for page in PAGES if page.name != "cli.md"}
    assert sum(counts.values()) <= 24_000, counts


def test_pages_that_the_source_names_exist():
    files = [path for folder in ("src", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in files for name in re.findall(r"\bdocs/\w+\.md", read(path))}
    assert named
    assert {ROOT / name for name in named} <= set(PAGES)


@each_page
def test_examples_that_are_not_run_still_parse(page):
    for block in blocks(read(page), page.name):
        if block.marker != "not run":
            continue
        if block.language == "python":
            compile(block.text, block.place, "exec")
        for command in block.commands:
            for name, *arguments in programs(command.line):
                if Path(name).name == "scg":
                    parse(arguments)


@pytest.mark.parametrize("arguments", ["p", "p --samples s --quick", "p --samples s --seed low"])
def test_a_wrong_command_line_does_not_parse(arguments):
    parse(["eval", "p", "--samples", "s"])
    with pytest.raises(Exception) as raised:  # its class has moved between Typer's releases
        parse(["eval", *arguments.split()])
    assert raised.value.exit_code == 2


@each_page
def test_commands_in_prose_have_the_flags_that_it_names(page):
    spans = [token.content.split() for token in inline(page) if token.type == "code_inline"]
    for _, *arguments in (span for span in spans if span[:1] == ["scg"]):
        command, rest = descend(arguments)
        flags = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
        assert {word for word in rest if word.startswith("--")} <= flags, arguments


def test_the_command_reference_is_current():
    assert read(ROOT / "docs" / "cli.md") == reference(), "Run `make docs`."


def parameters(function):
    """Names and defaults, as the page writes them."""
    kept = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(kept)).replace("'", '"')


def section(name):
    found = re.search(rf"(?ms)^### `{name}`\n(.*?)(?=^##|\Z)", read(ROOT / "docs" / "api.md"))
    assert found, f"docs/api.md has no section on {name}."
    return found[1]


@pytest.mark.parametrize("name", scg.__all__)
def test_the_api_page_has_each_name_with_its_signature_and_an_example(name):
    thing, text = getattr(scg, name), section(name)
    examples = [block for block in blocks(text, name) if block.language in PYTHON]
    assert any(block.marker is None for block in examples)
    text = re.sub(r"\s+", " ", text)
    if inspect.isfunction(thing):
        assert f"scg.{name}{parameters(thing)}" in text
        return
    for field in getattr(thing, "__struct_fields__", ()):
        assert f"`{field}`" in text
    for member, value in vars(thing).items():
        if member.startswith("_"):
            continue
        if inspect.isfunction(value) or isinstance(value, classmethod):
            assert f"{member}{parameters(getattr(thing, member))}" in text
        elif isinstance(value, property):
            assert f"`{member}`" in text


def test_the_api_page_has_nothing_else_and_every_shared_option():
    text = read(ROOT / "docs" / "api.md")
    assert sorted(re.findall(r"(?m)^### `(\w+)`", text)) == sorted(scg.__all__)
    assert f"scg.Monitor{parameters(scg.Monitor)}" in re.sub(r"\s+", " ", text)
    for option in Options.__optional_keys__ | Sampling.__optional_keys__:
        assert f"`{option}`" in text
