"""LiveCodeBench's rows: scripts and methods, with tests and no reference."""

import base64
import pickletools
import zlib
from typing import Any

from scg.datasets import json_tests
from scg.errors import Unusable
from scg.files import json_reader, limits
from scg.files.row import Row
from scg.prompts.starters import read_starter
from scg.prompts.tasks import parse_task
from scg.records import Problem, Tests
from scg.values.encoding import encode

# All that a pickle of one string holds, besides the string.
_FRAMING = ("PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "STOP")


def from_livecodebench(row: Row, task_id: str) -> Problem:
    statement, code = row.require("question_content", str), row.get("starter_code", str) or ""
    if code.strip():
        starter = read_starter(code)
        task, _ = json_tests.task_of(statement, code, starter.name if starter else "Solution")
    elif not (task := parse_task(statement, scripts=True)).script:
        raise Unusable("its statement ends with a function, and it has no `starter_code`")
    inputs, expected = [], []
    for key in ("public_test_cases", "private_test_cases"):
        try:
            for test in _tests(row.get(key)):
                given, result = test["input"] + "", test["output"] + ""  # both must be text
                if task.script:
                    arguments, result = [json_tests.as_lines(given)], json_tests.as_lines(result)
                else:
                    lines = given.strip().split("\n")  # an argument on each
                    *arguments, result = (json_reader.loads(x, "it") for x in (*lines, result))
                inputs.append(encode(tuple(arguments)))
                expected.append(encode(result))
        except (ValueError, TypeError, KeyError, zlib.error) as error:
            raise Unusable(f"its `{key}` cannot be read as tests ({error!s:.200})") from None
    limits.TESTS.check(len(inputs), row.where)
    return Problem(
        task_id=task_id,
        task=task,
        entry_point=task.entry_point or "",
        references=(),
        cases=Tests(inputs=tuple(inputs), expected=tuple(expected)),
        comparison=task.comparison,
    )


def _tests(field: Any) -> Any:
    if not isinstance(field, str) or not field.strip():
        return field or []
    return json_reader.loads(field if field.lstrip()[0] == "[" else _unpacked(field), "it")


def _unpacked(field: str) -> str:
    """Loading a pickle can run code, so this one is only disassembled, for its one string."""
    data = zlib.decompressobj().decompress(base64.b64decode(field), limits.RECORD.most + 1)
    limits.RECORD.check(len(data), "it")
    parts = ((op.name, value) for op, value, _ in pickletools.genops(data))
    content = (part for part in parts if part[0] not in _FRAMING)
    name, text = next(content, ("", None))
    if "UNICODE" not in name or next(content, None):
        raise ValueError("it is a pickle of something other than one string")
    return str(text)
