"""One program of a solution and a test program, which prints a mark if it reaches its end."""

import re

from scg.source.languages.definitions import locate
from scg.source.languages.lexer import CLOSING, lex, partners

FINISHED = "scg: the tests have ended"
_JAVA_IMPORT = re.compile(r"(?m)^[ \t]*import [^\n;]+;")


def link(code: str, test: str, language: str) -> str:
    if language == "javascript":
        strict = "console.assert = (holds) => { if (!holds) throw new Error('assertion failed') };"
        return f"{code}\n;{strict}\n{test}\n;console.log('{FINISHED}');\n"
    if language == "perl":
        return f"{code}\n;\n{test}\n;print '{FINISHED}';\n"
    if language == "cpp":
        test = _ending_with(f'puts("{FINISHED}");', test, language)
        return f"#include <cstdio>\n#define main solution_main\n{code}\n#undef main\n{test}\n"
    test = _ending_with(f'System.out.println("{FINISHED}");', _with_asserts_on(test), language)
    if own := locate(code, language, "main"):
        code = code[: own.start] + code[own.end :]
    code = re.sub(r"\bpublic +(?=(?:final +)?class\b)", "", code)
    return "\n".join([*_JAVA_IMPORT.findall(test), code, _JAVA_IMPORT.sub("", test)])


def _ending_with(statement: str, test: str, language: str) -> str:
    main = locate(test, language, "main")
    ending = main and re.compile(r"(\breturn\b[^;{}]*;\s*)?\}\Z").search(test, main.body, main.end)
    return f"{test[: ending.start()]}{statement}\n{test[ending.start() :]}" if ending else test


def _with_asserts_on(test: str) -> str:
    """Java skips `assert` unless it is started otherwise."""
    tokens = lex(test, "java")
    partner = partners(tokens)
    for start in reversed([i for i, token in enumerate(tokens) if token.text == "assert"]):
        end, message, choices = start, None, 0
        while end < len(tokens) - 1 and (text := tokens[end].text) != ";":
            choices += (text == "?") - (text == ":")
            message = message or (end if choices < 0 else None)
            end = min(partner[end] + 1 if text in CLOSING else end + 1, len(tokens) - 1)
        condition = test[tokens[start].end : tokens[message or end].start]
        check = f"if (!({condition})) throw new AssertionError()"
        test = test[: tokens[start].start] + check + test[tokens[end].start :]
    return test
