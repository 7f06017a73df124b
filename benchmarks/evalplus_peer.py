"""Times EvalPlus's own judge on a workload that speed.py prepared. Started by speed.py.

EvalPlus has no sandbox, so this whole process runs inside bubblewrap, which costs it nothing per
candidate. It imports nothing of scg, so that its forks are no dearer than they would be.
"""

import pickle
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from evalplus.eval import untrusted_check


def check(job):
    code, entry, tests = job
    inputs, expected = pickle.loads(tests)
    start = time.perf_counter()
    status, _ = untrusted_check("humaneval", code, inputs, entry, expected, 0, [0.0] * len(inputs))
    return status, time.perf_counter() - start


def main():
    workers, jobs = pickle.load(sys.stdin.buffer)
    with ProcessPoolExecutor(workers) as pool:
        list(pool.map(check, jobs[:workers]))
        start = time.perf_counter()
        results = list(pool.map(check, jobs))
        print(time.perf_counter() - start, *(f"{status}:{took}" for status, took in results))


if __name__ == "__main__":
    main()
