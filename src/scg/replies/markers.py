"""The markers that open models put around their thinking and their answer.

A server that knows the model takes them out. Others pass them on as text, and a chat template may
have put the opening one in the prompt, so that a reply has only the closing one.
"""

import re
from collections.abc import Iterator

from scg.source.blocks import Spans

_THINK = r"(?:\w+[:|])?(?:think|thinking|thought|reasoning)"  # with a prefix, as in <seed:think>
_NEXT_CHANNEL = r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>"  # gpt-oss
_OWN_LINE = r"(?:^|(?<=[>▷:])|(?<=: ))"  # or straight after another marker, or after "Here it is:"
_KINDS = {
    "thinking": (
        rf"(?:^[ \t]*+|(?<=>))<{_THINK}>",  # DeepSeek, Qwen, GLM, Kimi, Phi, Granite, Seed
        r"^[ \t]*+\[THINK\]",  # Mistral
        r"◁think▷|<\|open\|>think<\|sep\|>",  # Kimi
        r"<\|channel>thought",  # Gemma
        r"<\|(?:start_thinking|begin_of_thought)\|>",
        rf"{_NEXT_CHANNEL}(?:analysis|commentary)",
    ),
    "thinking_end": (
        rf"</{_THINK}>|\[/THINK\]|◁/think▷|<\|close\|>think<\|sep\|>|<channel\|>",
        r"<\|(?:end_thinking|end_of_thought)\|>",
        rf"{_NEXT_CHANNEL}final[^\n]{{0,40}}?<\|message\|>",
        r"assistantfinal",  # the same, from a server that drops the special tokens
        r"\[BEGIN FINAL RESPONSE\]|^Here(?: is|'s) my response:",  # Apriel, Granite
    ),
    "answer": (
        rf"{_OWN_LINE}(?:<(?:answer|response|solution)>|\[BEGIN\])",
        r"<\|(?:begin_of_box|begin_of_solution)\|>|<\|open\|>response<\|sep\|>",
    ),
    "answer_end": (r"</(?:answer|response|solution)>(?=[ \t\r]*+(?:$|<))",),
    # Around one piece of code. A reply may have several.
    "code": (rf"{_OWN_LINE}(?:<code>|\[(?:PYTHON|CODE)\])",),
    "code_end": (r"(?:</code>|\[/(?:PYTHON|CODE)\])(?=[ \t\r]*+(?:$|<))",),
    # Any other special token ends the text, or starts it with the speaker's name.
    "token": (
        r"(?:<[|｜][\w▁]{1,40}+[|｜]>|<\|turn>|<start_of_turn>)(?:(?:assistant|model)\b)?",  # noqa: RUF001
        r"<turn\|>|<end_of_turn>|<seed:eos>|<file_sep>|<fim_\w+>|\[\|endofturn\|\]|\[e~\[",
        r"(?<![\w/])<(?:eos|EOT)>|(?:<(?:eos|EOT)>|</s>)(?=[ \t\r]*+(?:$|<))",
        r"^[ \t]?\[(?:DONE|END|END FINAL RESPONSE)\]|\[DONE\](?=\s*+\Z)",
    ),
}
# Where a marker is only text. A reply mixes prose with any language, so no lexer can read it: a
# quote opens a string only where an apostrophe could not be meant.
_QUOTING = (
    r"""(?:^[ \t]*+|(?<=[=(,\[{+:])[ \t]*+|(?<=return ))[rbfu]{0,2}(?P<long>"{3}|'{3})"""
    r"(?s:.*?)(?P=long)",
    r"""(?<![\w\\])[rbfu]{0,2}(?P<quote>["'])(?:(?!(?P=quote))[^\\\n]|\\.)*+(?P=quote)(?!\w)""",
    r'R"\((?s:(?!R"\().)*?\)"',  # C++
    r"(?<!`)`[^`\n]++`(?!`)|(?:(?<=[=(,])|(?<== )|(?<=return ))`[^`]++`(?!`)",
    # A comment, unless the model stopped, or stopped thinking, in the middle of it.
    r"(?<!\S)(?:#(?!#)|//)(?:<\w+>.*|(?!(?<=[\w.!?])<[|｜/]).)*+",  # noqa: RUF001
)
_MARKER = "|".join(f"(?P<{kind}>{'|'.join(forms)})" for kind, forms in _KINDS.items())
# A marker that a bracket or a separator follows is in a pattern: /</think>/ or q{</think>}.
_MARKER_OR_QUOTING = re.compile(rf"(?mi)(?:{_MARKER})(?![)\]}},;|]|/(?![/*]))|{'|'.join(_QUOTING)}")
_ANY = re.compile(r"<[/|｜\w]|\[[/|A-Za-z]|◁|assistantfinal|my response:")  # noqa: RUF001
_IN_SENTENCE = re.compile(r"\.| (?!(?:def|class|import|from) )[a-z]")


def answers(reply: str) -> Spans:
    """The parts of a reply that may be its answer, in order. The last is the likeliest."""
    found: Spans = []
    drafts: Spans = []
    start, state, has_thought = 0, "answer", False
    for marker in _markers(reply):
        kind = marker.lastgroup
        if state == "thinking" and kind != "thinking_end":
            continue
        text = reply[start : marker.start()].strip()
        if text and state == "answer":
            found.append(_part(reply, start, marker.start()))
        if kind == "token" and (text or state == "answer_end"):
            return found or drafts  # what follows is another turn, or another document
        if kind == "thinking_end":
            # With no opening marker, all so far was thinking. But one that comes straight after a
            # fence, or that nothing follows, is a stray from a model that did not think.
            if state != "thinking" and not has_thought and not text.endswith(("```", "~~~")):
                found, drafts = [], found
            has_thought = True
        start, state = marker.end(), kind if kind in ("thinking", "answer_end") else "answer"
    if state == "answer" and reply[start:].strip():
        found.append(_part(reply, start, len(reply)))
    return found or drafts


def _markers(reply: str) -> Iterator[re.Match[str]]:
    if not _ANY.search(reply):
        return
    found = [each for each in _MARKER_OR_QUOTING.finditer(reply) if each.lastgroup in _KINDS]
    # Several pieces of code may need each other, so they stay in one answer.
    several = sum(each.lastgroup == "code" for each in found) > 1
    is_variable = re.search(r"\bDONE\b[\w, ]{0,80}= ", reply) is not None
    for marker in found:
        start, end = marker.span()
        if several and marker.lastgroup in ("code", "code_end"):
            continue
        if is_variable and marker[0] == "[DONE]" and reply[start - 1] != "\n":
            continue
        if re.fullmatch(r"\w ", reply[start - 2 : start]) and _IN_SENTENCE.match(reply, end):
            continue  # the model speaks of it
        yield marker


def _part(reply: str, start: int, end: int) -> tuple[int, int]:
    """Without the line breaks that follow a marker."""
    while start and reply[start] in "\r\n":
        start += 1
    return start, end
