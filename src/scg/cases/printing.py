"""A case as Python code that can be pasted."""

import keyword
import math
import re
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.differences import ABSENT, ANYTHING, is_plain, kind_of
from scg.cases.inside.observing import CALLABLE, INSTANCE, MORE, RAISES
from scg.cases.inside.running import NOT_CALLED
from scg.values.display import show
from scg.values.objects import ARRAY, ITERATOR, Object, revive

_ATOM = re.compile(r"[\w.]+|\w[\w.]*\(.*\)|\[.*\]|\{.*\}|'.*'", re.DOTALL)
_BRACKETS = {"list": "[%s]", "set": "{%s}", "frozenset": "frozenset({%s})"}


class Code:
    """`setup` has the imports and makes the files. `lines` has one statement for each call."""

    def __init__(self, case: Case) -> None:
        self._imports: dict[str, str] = {}  # the statement that binds each name
        self._files: list[str] = []
        self.variables: dict[int, str] = {}
        self.expressions: list[str] = []
        self.lines: list[str] = []
        needed = calls.needed(case)
        for position, step in enumerate(case):
            line = self.text(step)
            self.expressions.append(line)
            if position in needed:
                self.variables[position] = self._variable(step)
                line = f"{self.variables[position]} = {line}"
            self.lines.append(line)

    @property
    def setup(self) -> list[str]:
        return [
            *sorted(self._imports.values(), key=lambda line: (line[0] == "f", line)),
            *self._files,
        ]

    def _variable(self, step: Object) -> str:
        words = re.findall(
            r"[A-Z]?[a-z]+", calls.callee_of(step).rpartition(":")[2].partition(".")[0]
        )
        stem = words[-1].lower() if words and words[-1][0].isupper() else "result"
        taken = {
            *self.variables.values(),
            *self._imports,
            *keyword.kwlist,
            *dir(__import__("builtins")),
        }
        return next(
            name for n in range(1, 99) if (name := stem + (str(n) if n > 1 else "")) not in taken
        )

    def text(self, value: Any) -> str:
        cls = type(value)
        if cls is Object:
            return self._object(value)
        if cls is dict:
            return (
                "{" + ", ".join(f"{self.text(k)}: {self.text(v)}" for k, v in value.items()) + "}"
            )
        if cls in (list, tuple, set, frozenset) and value:
            items = list(map(self.text, value))
            inner = ", ".join(items if cls in (list, tuple) else sorted(items))
            if cls is tuple:
                return f"({inner},)" if len(items) == 1 else f"({inner})"
            return _BRACKETS[cls.__name__] % inner
        return f"float('{value}')" if cls is float and not math.isfinite(value) else repr(value)

    def _object(self, value: Object) -> str:
        kind, state = value.kind, value.state
        if calls.is_call(value):
            return self._call(calls.callee_of(value), state)
        if kind == calls.RESULT:
            return self.variables[state]
        if kind == calls.NAME:
            return self._global(state)
        if kind in (calls.LAMBDA, "builtins.type"):
            return str(state)
        if kind == calls.FILE:
            return self._file(state["name"], state["text"])
        if kind == calls.FOLDER:
            self._files.append(f"{self._global('pathlib:Path')}({calls.FOLDER_PATH!r}).mkdir()")
            for file in state["files"]:
                self._file(f"{calls.FOLDER_PATH}/{file.state['name']}", file.state["text"])
            return repr(calls.FOLDER_PATH)
        module, _, name = kind.rpartition(".")
        if module == "datetime":
            self._imports[module] = f"import {module}"
            return repr(revive(kind, state, {}))
        maker = self._global("numpy:array" if kind == ARRAY else f"{module}:{name}")
        return maker + (
            f"({', '.join(map(self.text, state))})"
            if type(state) is tuple
            else f"({self.text(state)})"
        )

    def _file(self, name: str, text: str) -> str:
        line = f"{self._global('pathlib:Path')}({name!r}).write_bytes({text!r}.encode())"
        self._files += [line] if line not in self._files else []
        return repr(name)

    def _global(self, name: str) -> str:
        module, _, qualname = name.partition(":")
        top = qualname.partition(".")[0]
        statement = f"from {module} import {top}"
        if module == "builtins":
            return qualname
        is_library = module in ("datetime", "numpy", "pandas", "re", "io")
        if is_library or self._imports.setdefault(top, statement) != statement:
            self._imports[module] = f"import {module}"
            return f"{module}.{qualname}"
        return qualname

    def _call(self, callee: str, state: dict[Any, Any]) -> str:
        arguments, keywords = calls.spread(state)
        texts = list(map(self.text, arguments))
        use, name = callee[0], callee[1:]
        if use == "@" and not state:
            return self._global(name)
        if use not in ".@=":
            head = self._global(callee)
        else:
            receiver = atom(self.text(state[calls.RECEIVER]))
            if use != ".":
                return f"{receiver}.{name}" + (f" = {texts[0]}" if use == "=" else "")
            if template := calls.OPERATORS.get(name):
                for module in calls.OPERATOR_MODULES:
                    if template.startswith(f"{module}."):
                        self._imports[module] = f"import {module}"
                is_bare = "(" not in template and "[" not in template
                return template.format(receiver, *(map(atom, texts) if is_bare else texts))
            head = receiver if name == "__call__" else f"{receiver}.{name}"
        for key, item in keywords.items():
            is_name = not keyword.iskeyword(key)
            texts.append(f"{key}={self.text(item)}" if is_name else f"**{self.text({key: item})}")
        return f"{head}({', '.join(texts)})"


def atom(expression: str) -> str:
    """In brackets, unless an attribute or an operator can follow it as it is."""
    is_plain = _ATOM.fullmatch(expression) and not re.search(r"\) (==|in) ", expression)
    return expression if is_plain else f"({expression})"


def shown(value: Any) -> str:
    return show(_readable(value))


class _Text(str):
    def __repr__(self) -> str:
        return str(self)


def _readable(value: Any) -> Any:
    cls, kind = type(value), kind_of(value)
    if cls is dict:
        return {_Text(shown(key)): _readable(item) for key, item in value.items()}
    if cls in (list, tuple):
        return cls(map(_readable, value))
    if cls in (set, frozenset):
        return cls(_Text(shown(item)) for item in value)
    if kind == INSTANCE:
        name, views = value.state
        fields = ", ".join(f"{k[4:]}={shown(v)}" for k, v in views.items() if k.startswith("{0}."))
        own = views.get("repr({0})")
        return _Text(own if type(own) is str else f"{name}({fields})" if fields else f"<{name}>")
    words = {
        MORE.kind: "...",
        ANYTHING.kind: "anything",
        ABSENT.kind: "no such thing",
        NOT_CALLED.kind: "could not be called",
    }
    if kind == RAISES and not value.state:
        return _Text("raised an exception")
    if kind in (RAISES, CALLABLE):
        return _Text(
            f"raised {value.state[0]}" if kind == RAISES else f"<{value.state or 'a function'}>"
        )
    if kind == "scg.key":
        return _readable(value.state)
    if kind and is_plain(value) and kind != ARRAY:
        return _Text(Code(()).text(value))
    return (
        _Text(words[kind])
        if kind in words
        else Object(kind, _readable(value.state))
        if kind == ITERATOR
        else value
    )
