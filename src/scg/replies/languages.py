"""Taking a program in another language than Python out of a reply."""

import re

from scg.prompts.languages import Stub, find_stub
from scg.records import Task
from scg.source.blocks import Extracted
from scg.source.fences import Fence, fences
from scg.source.languages.definitions import Definition, definitions, locate
from scg.source.languages.lexer import brace_depth, lex

_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:# *include[^\n]*|(?:import|using namespace|use) [^\n;]+;"
    r"|(?:const|let|var) [^\n=]+= *require\([^\n]*)"
)
_CODE_LINE = re.compile(
    r"(?m)^[ \t]*+(?:#[ \t]*(?:include|define|!)|/[/*]|template\b"
    r"|[^\n]*[;{}][ \t]*(?:(?://|#)[^\n]*)?\r?$"
    r"|(?:sub|class|public class) \w+[ \t]*\r?$|[^\n]*\)\s*\{)"
)
_LAST_LINE = re.compile(r"(?m)[;}][ \t]*(?:(?://|#)[^\n]*)?\r?$|^\S[^\s(]*+\([^\n]*\)[ \t]*\r?$")
_RETURNS = re.compile(r"\breturn\b(?:(?!\breturn\b)[^\n;])*+;|^[ \t]*return\b", re.MULTILINE)
_COMMENT = re.compile(r"(?s)/\*.*?\*/|(?://|#)[^\n]*|(?P<unclosed>/\*).*")
_WORD = re.compile(r"(?<![\w$])\w+")
_IS_SCRIPT = re.compile(r"\bmain *\(|(?i:\bstdin\b)|<>|\breadline\b|readFileSync\(0")


def extract(task: Task, reply: str, start: int, name: str | None) -> Extracted | None:
    language = task.language
    stub = None if task.script else find_stub(task.prompt, language)
    fenced = [block for block in fences(reply, language, start) if block.code.strip()]
    # A completion may close a fence that its prompt opened, and go on with prose.
    opening = Fence(re.split(r"(?m)^[ \t]*```", reply[start:])[0], start)
    blocks = fenced + ([] if fenced or not (bare := _bare(opening)) else [bare])
    if task.script:
        return _script(blocks)
    own = locate(opening.code, language, name)
    if stub and _is_body(opening, stub, language, own):
        return _continued(stub, opening, language)
    solving = [(block, found) for block in blocks if (found := locate(block.code, language, name))]
    if solving:
        finished = [(block, found) for block, found in solving if _is_finished(block, found)]
        main, function = (finished or solving)[-1]
        return _assemble(main, function, blocks, stub, language)
    for block in fenced or [opening]:
        is_body = _RETURNS.search(block.code) and not _defines_others(block, language)
        if stub and not stub.function.closed and is_body:
            return _continued(stub, block, language)
    attempts = [b for b in blocks if b.labelled or definitions(b.code, language)]
    return (attempts[-1].code, [attempts[-1].span]) if attempts else None


def _bare(text: Fence) -> Fence | None:
    """Code that no fence marks, without the prose before and after it."""
    first, ends = _CODE_LINE.search(text.code), list(_LAST_LINE.finditer(text.code))
    if first is None or not ends:
        return None
    return Fence(text.code[first.start() : ends[-1].end()] + "\n", text.start + first.start())


def _script(blocks: list[Fence]) -> Extracted | None:
    programs = [block for block in blocks if _IS_SCRIPT.search(block.code)]
    closed = [block for block in programs if block.closed]
    main = next(reversed(closed or programs or [b for b in blocks if b.labelled]), None)
    return (main.code, [main.span]) if main else None


def _is_body(text: Fence, stub: Stub, language: str, own: Definition | None) -> bool:
    """Whether the text goes on where the prompt stops."""
    if stub.function.closed:
        return False
    before = text.code[: own.start] if own else text.code
    indented = re.match(r"(?:[ \t]*\r?\n)*(?:\t| {2})[ \t]*\S", before) and own is None
    depth = 0
    for token in lex(before, language):
        depth += (token.text == "{") - (token.text == "}")
        if depth < 0:
            return True
    return bool(indented and re.search("[;{(]|return", before)) and not _defines_others(
        text, language
    )


def _defines_others(block: Fence, language: str) -> bool:
    """Whether it is whole functions and nothing else, so that one has the wrong name."""
    found = definitions(block.code, language)
    return bool(found) and not _RETURNS.search(block.code, found[-1].end) and found[-1].closed


def _is_finished(block: Fence, function: Definition) -> bool:
    body = _COMMENT.sub(r"\g<unclosed>", block.code[function.body : function.end])
    return block.closed and body.strip() not in ("}", "")


def _continued(stub: Stub, block: Fence, language: str) -> Extracted:
    """The prompt's code and the text, less what is written after the last whole function."""
    text, opened = block.code, brace_depth(stub.code, language)
    ends = [each.end() for each in re.finditer(r"(?m)^\};?[ \t]*\r?$", text)]
    if ends and opened + brace_depth(text[: ends[-1]], language) == 0:
        rest = text[ends[-1] :]
        if brace_depth(rest, language) or not rest.rstrip().endswith((";", "}")):
            text = text[: ends[-1]] + "\n"
    # A chat model asked for the body leaves out the braces that the prompt opened.
    depth = brace_depth(text, language)
    sure = depth == text.count("{") - text.count("}") and text.rstrip()[-1:] in ";}"
    closing = "\n}" * (opened + depth) if sure and depth <= 0 else ""
    return stub.code + text + closing, [(block.start, block.start + len(text))]


def _assemble(
    main: Fence, function: Definition, blocks: list[Fence], stub: Stub | None, language: str
) -> Extracted:
    """Add what the main block needs from the reply's earlier blocks, and from the prompt."""
    code, spans = main.code, [main.span]
    imports = _IMPORT.findall(stub.code[: stub.function.start]) if stub else []
    others = [b for b in blocks if b is not main and not locate(b.code, language, function.name)]
    imports += [line for b in others if b.start < main.start for line in _IMPORT.findall(b.code)]
    offered = [(b, each) for b in others for each in definitions(b.code, language)]
    if stub:
        given = Fence(stub.code, -1)
        offered += [(given, each) for each in definitions(stub.code, language)]
    helpers: list[str] = []
    defined = {each.name for each in definitions(code, language)} | {"main"}
    words = set(_WORD.findall(code))
    for block, each in reversed(offered):
        if not each.closed or each.name in defined:
            continue
        if _WORD.fullmatch(each.name):
            used = each.name in words
        else:
            spelt = rf"(?<![\w$]){re.escape(each.name)}\b"
            used = re.search(spelt, "".join([code, *helpers])) is not None
        if used:
            defined.add(each.name)
            helpers.insert(0, block.code[each.start : each.end] + "\n")
            words.update(_WORD.findall(helpers[0]))
            if block.start >= 0:  # it is not the prompt's
                spans.append(block.span)
    own = {line.strip() for line in _IMPORT.findall(code)}
    missing = [line for line in dict.fromkeys(map(str.strip, imports)) if line not in own]
    if language == "javascript":  # a second declaration of a name is an error there
        missing = [line for line in missing if line.split("=")[0] not in code]
    if language == "java":
        code = _in_class(code, function, helpers, stub)
        helpers = []
        if re.match(r"\s*package\b", code):  # nothing may come before that line
            missing = []
    return "\n".join([*missing, *helpers, code]), spans


def _in_class(code: str, function: Definition, helpers: list[str], stub: Stub | None) -> str:
    if function.owner:
        return code[: function.end] + "".join(f"\n{h}" for h in helpers) + code[function.end :]
    owner = (stub and stub.function.owner) or "Solution"
    imports = "".join(f"{line}\n" for line in _IMPORT.findall(code))
    return f"{imports}class {owner} {{\n{''.join(helpers)}{_IMPORT.sub('', code)}\n}}\n"
