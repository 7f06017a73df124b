"""Plays a suite's sequences of calls on a module, and prints the first difference, if any.

It has a process and a working folder of its own, since the calls may write files there.
"""

import json
import os
import sys
from types import SimpleNamespace

from scg.cases.differences import Rules
from scg.cases.inside import names, running
from scg.cases.printing import Code, shown
from scg.values.encoding import decode


def main() -> None:
    suite = json.load(sys.stdin)
    report = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    sys.path[:0] = names.ROOTS[:] = sys.argv[1:]
    sys.setrecursionlimit(10_000)
    running.tame_time_and_chance()
    unused = dict.fromkeys(("contract", "messages", "known", "hangs", "branches"))
    options: dict[str, object] = {"targets": [], "seed": 0, "steps": 10**18, **unused}
    play = running.build(SimpleNamespace(module=suite["module"]), options)
    for test in suite["tests"]:
        data, expected = (part.encode("utf-8", "surrogatepass") for part in test)
        case, got = decode(decode(data)[0]), play(decode(data))
        found = (
            [] if got.startswith(b"!") else Rules(only_first=True).differences(case, expected, got)
        )
        if found or got.startswith(b"!"):
            print("\n".join(Code(case).lines), file=report)
            for each in found[:1]:
                where = each.expression.replace("{0}", f"call {each.position + 1}")
                print(f"{where}: expected {shown(each.old)}, got {shown(each.new)}", file=report)
            report.close()
            sys.exit(1)


if __name__ == "__main__":
    main()
