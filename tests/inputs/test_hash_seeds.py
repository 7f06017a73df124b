"""Each worker hashes texts with a seed of its own, and all must make the same inputs."""

import os
import subprocess
import sys

PRINT_PROBES = """
from scg.probes import v1
from scg.records import Task
from scg.values.encoding import encode

groups = [frozenset(word) for word in ("cat", "dog", "bird", "fish", "emu")]
for example in ((set(groups),), ({(group, 1) for group in groups},)):
    print(*v1.calls(Task(prompt="Write f."), "def f(xs): pass", "f", [encode(example)]))
"""


def test_sets_of_texts_give_the_same_inputs_under_any_hash_seed():
    def printed(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, "-c", PRINT_PROBES], env=environment)

    first = printed("1")
    assert first.count(b'{"f":') > 50
    assert first == printed("2")
