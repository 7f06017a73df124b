"""A reply to an edit gives the whole new file, however it is written."""

import difflib
import random

import pytest

from scg.prompts.edits import edit_prompt
from scg.prompts.tasks import parse_task
from scg.replies.extraction import candidate_from_reply

BEFORE = """import sys

def low(x):
    y = x
    return y

def high(x):
    y = x
    return y

print(high(1))
"""
AFTER = BEFORE.replace("return y\n\nprint", "return y + 1\n\nprint")
HUNK = " def high(x):\n     y = x\n-    return y\n+    return y + 1\n"
HEADER = "--- a/m.py\n+++ b/m.py\n"
TESTS = "--- /dev/null\n+++ b/test_m.py\n@@ -0,0 +1 @@\n+import m\n"


def read(reply, before=BEFORE):
    return candidate_from_reply(parse_task(edit_prompt(before, "Add one.")), reply)


def fence(code, label="python"):
    return f"```{label}\n{code}```\n"


def blocks(*pairs):
    return "".join(f"<<<<<<< SEARCH\n{a}=======\n{b}>>>>>>> REPLACE\n" for a, b in pairs)


REPLIES = {
    "bare": AFTER,
    "fenced": f"Sure.\n{fence(AFTER)}Use it:\n{fence('high(2)')}",
    "the original last": f"{fence(AFTER)}It was:\n{fence(BEFORE)}",
    "a draft first": fence(AFTER.replace("+ 1", "- 1")) + "No, rather:\n" + fence(AFTER),
    "in prose": f"Here is the file.\n{AFTER}This adds one.\n",
    "thinking": f"<think>{blocks(('y', 'z'))}</think>\n{fence(AFTER)}",
    "the file and a sketch": fence(AFTER) + fence("-  return y\n+  return y + 1\n", "diff"),
    "git": f"diff --git a/m.py b/m.py\nindex 1..2 100644\n{HEADER}@@ -7,3 +7,3 @@ def low\n{HUNK}",
    "mail": f"Subject: x\n\n---\n m.py | 2 +-\n\n{HEADER}@@ -7,3 +7,3 @@\n{HUNK}-- \n2.39\n",
    "a list after it": f"{HEADER}@@ -7,3 +7,3 @@\n{HUNK}\n- adds one\n",
    "miscounted": fence(f"{HEADER}@@ -1,9 +1,2 @@\n{HUNK}", "diff") + "- adds one\n",
    "no numbers": fence(f"@@ ... @@\n{HUNK}", ""),
    "no header": fence(HUNK.removeprefix(" "), "diff"),
    "only the number tells": "@@ -9 +9 @@\n-    return y\n+    return y + 1\n",
    "other files": f"{TESTS}{HEADER}@@ -7,3 +7,3 @@\n{HUNK}",
    "apply_patch": f"*** Begin Patch\n*** Update File: m.py\n@@\n{HUNK}*** End Patch",
    "crlf": f"{HEADER}@@ -7,3 +7,3 @@\n{HUNK}".replace("\n", "\r\n"),
    "blocks": "m.py\n" + fence(blocks(("    return y\n\nprint(high(1))\n", AFTER[-33:]))),
    "blocks in turn": blocks(
        ("    return y\n", "    return z\n"),
        ("    return y\n", "    return y + 1\n"),
        ("return z\n", "return y\n"),
    ),
    "a part of a line": blocks(("y\n\nprint\n", "y + 1\n\nprint\n")),
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_each_form_gives_the_new_file(reply):
    assert read(reply).code == AFTER


@pytest.mark.parametrize(
    "reply",
    [
        "@@ -9 +9 @@\n-    return z\n+    return 1\n",
        f"@@ -7,3 +7,3 @@\n{HUNK}@@ -11 +11 @@\n-print(2)\n",
        blocks(("import sys\n", ""), ("import os\n", "")),
    ],
)
def test_a_patch_applies_whole_or_not_at_all(reply):
    assert (read(reply).code, read(reply).flaw) == (None, "unapplied")


def test_other_replies():
    assert read("Sorry").code is None
    broken = AFTER.replace("def high(x):", "def high(x:")
    assert read(broken).code == read(fence(broken)).code == broken
    quoting = f'{AFTER}EXAMPLE = """\n{blocks(("import sys" + chr(10), ""))}"""\n'
    assert read(fence(quoting)).code == quoting
    assert read(blocks(("", "x = 1\n")), "").code == "x = 1\n"
    windows = BEFORE.replace("\n", "\r\n")
    assert read(REPLIES["git"], windows).code == AFTER.replace("\n", "\r\n")


def test_any_true_diff_gives_its_file():
    rng, words = (
        random.Random(0),
        ["x = 1", "", "  y", "-z", "+ 1", "@w", "index = 2", "index += 1"],
    )
    for _ in range(400):
        old, new = ([rng.choice(words) + "\n" for _ in range(rng.randrange(12))] for _ in "ab")
        if diff := "".join(difflib.unified_diff(old, new, "m.py", "m.py", n=rng.randrange(4))):
            assert read(diff, "".join(old)).code == "".join(new), diff


SKELETON = 'import math\n\nclass Disc:\n    r = 2\n    def area(self):\n        """Its area."""\n'
METHOD = "def area(self):\n    return math.pi * self.r ** 2\n"
DISC = "class Disc:\n    r = 2\n    def area(self):\n        return math.pi * self.r ** 2\n"


@pytest.mark.parametrize(
    "reply",
    [
        f"{DISC}\nThis is the class.",
        f"Here it is:\n\n{DISC}\nassert Disc().area() == 0\n",
        fence(DISC) + "You gave me:\n" + fence(SKELETON),
        fence(METHOD),
        "".join(f"    {line}\n" for line in METHOD.splitlines()),
    ],
)
def test_a_reply_for_a_class(reply):
    names = {}
    exec(candidate_from_reply(parse_task(SKELETON), reply).code, names)
    assert round(names["Disc"]().area()) == 13
