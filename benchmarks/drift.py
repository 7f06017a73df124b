"""False alarms and delays of the drift and risk monitors, in seeded simulations.

    python benchmarks/drift.py [--runs N]
    python benchmarks/drift.py --calibrated-on FIRST --fed SECOND
    python benchmarks/drift.py --prompts DATA

FIRST and SECOND are gate files, or folders that `scg run` wrote. SECOND's scores come in random
order, each once, as the monitor counts a prompt once. Both must have the same score.
With --prompts, each benchmark's prompts are sent to a gate that was calibrated on another's.
"""

import argparse
import itertools
import math
import random
import statistics
import sys
from pathlib import Path

from scg.gate.familiarity import familiarity, profile
from scg.gate.file import read_gate
from scg.pipeline.loading import load_problems
from scg.scores.recipe import NO_CODE
from scg.stats import upper_bound
from scg.stats.drift import Ranks, Wealth, drift_factors, risk_factors

CALIBRATION = 200
BOUND = 0.2
PROBLEMS = {"HumanEval": "HumanEval", "MBPP": "mbpp", "APPS": "apps_test_subset"}


def continuous(rng, shift=0.0, spread=1.0):
    return rng.gauss(shift, spread)


def tied(rng, shift=0.0, spread=1.0):
    """Four values, with half of the scores at the top one. The shift is before the rounding."""
    value = rng.gauss(shift, spread)
    return NO_CODE if value < -1.6 else 0.0 if value < -0.7 else 0.5 if value < 0 else 1.0


def first_alarm(factors, false_alarm):
    wealth = Wealth()
    for paid in factors:
        wealth = wealth.after(paid, false_alarm)
        if wealth.alarm_at:
            return wealth.alarm_at
    return math.inf


def drift_alarm(calibration, live, rng, false_alarm):
    ranks = Ranks(calibration, rng.randbytes(16))
    return first_alarm(map(drift_factors, map(ranks.add, live)), false_alarm)


def score_run(name, draw, quiet, changed, false_alarm, **change):
    rng = random.Random(name)
    calibration = [draw(rng) for _ in range(CALIBRATION)]
    live = itertools.chain(
        (draw(rng) for _ in range(quiet)), (draw(rng, **change) for _ in range(changed))
    )
    return drift_alarm(calibration, live, rng, false_alarm)


def feedback_run(name, phases, false_alarm):
    rng = random.Random(name)
    outcomes = (rng.random() >= risk for risk, length in phases for _ in range(length))
    return first_alarm((risk_factors(correct, BOUND) for correct in outcomes), false_alarm)


def report_false_alarms(name, alarms):
    raised, runs = sum(map(math.isfinite, alarms)), len(alarms)
    print(f"| {name} | {raised} of {runs} | {upper_bound(raised, runs, 0.05):.2%} |", flush=True)


def report_delays(name, alarms, quiet, horizon):
    """A run that raised its alarm before the change says nothing of the delay."""
    delays = sorted(alarm - quiet for alarm in alarms if alarm > quiet)
    cells = [
        f"{delay:,.0f}" if math.isfinite(delay) else f"over {horizon:,}"
        for delay in (statistics.median_high(delays), delays[int(0.9 * len(delays))])
    ]
    found = f"{sum(map(math.isfinite, delays))} of {len(delays)}"
    print(f"| {name} | {' | '.join(cells)} | {found} |", flush=True)


def simulate(runs, false_alarm):
    print("| Change | Median delay | 90th percentile | Found |\n|---|---|---|---|")
    few = range(max(runs // 10, 1))
    for draw, quiet, change in (
        *((draw, 5000, {"shift": shift}) for draw in (continuous, tied) for shift in (-1, 1)),
        (continuous, 5000, {"shift": -0.5}),
        (continuous, 5000, {"spread": 2}),
        (continuous, 0, {"shift": -1}),
    ):
        [(kind, size)] = change.items()
        name = f"{draw.__name__} scores, {kind} of {size} after {quiet:,}"
        alarms = [score_run(f"{name} {i}", draw, quiet, 2000, false_alarm, **change) for i in few]
        report_delays(name, alarms, quiet, 2000)
    for quiet, risk in ((0, 0.3), (0, 0.5), (1000, 0.5)):
        name = f"feedback, bound {BOUND}, risk {risk} after {quiet:,} at 0.1"
        phases = (0.1, quiet), (risk, 2000)
        alarms = [feedback_run(f"{name} {i}", phases, false_alarm) for i in few]
        report_delays(name, alarms, quiet, 2000)
    print("\n| No change, 10,000 observations | False alarms | 95% upper bound |\n|---|---|---|")
    for draw in (continuous, tied):
        name = f"{draw.__name__} scores"
        alarms = [score_run(f"{name} {i}", draw, 10_000, 0, false_alarm) for i in range(runs)]
        report_false_alarms(name, alarms)
    name = "feedback, risk at the bound"
    alarms = [feedback_run(f"{name} {i}", [(BOUND, 10_000)], false_alarm) for i in range(runs)]
    report_false_alarms(name, alarms)


def replay(first, second, runs, false_alarm):
    gates = [read_gate(path) for path in (first, second)]
    for path, gate in zip((first, second), gates, strict=True):
        if not gate.scores:
            sys.exit(f"{path} holds no scores. Make it again with `scg run`.")
        mean = statistics.fmean(score for score in gate.scores if score != NO_CODE)
        print(f"{path}: {len(gate.scores)} scores, mean {mean:.3f} with code; {gate.score}")
    if len({gate.score and gate.score.parts for gate in gates}) > 1:
        sys.exit("The scores are made of different parts. Run both with the same --score.")
    calibration, live = (gate.scores for gate in gates)
    alarms = []
    for index in range(runs):
        rng = random.Random(index)
        alarms.append(drift_alarm(calibration, rng.sample(live, len(live)), rng, false_alarm))
    print("\n| Fed | Median delay | 90th percentile | Found |\n|---|---|---|---|")
    report_delays(second, alarms, 0, len(live))


def unfamiliar(data, runs, false_alarm):
    """On its own kind, a gate is calibrated on a random part, and is sent all the rest."""
    prompts = {}
    for name, file in PROBLEMS.items():
        problems = load_problems(data / "problems" / f"{file}.jsonl.gz", {}, None).problems
        prompts[name] = list(dict.fromkeys(problem.task.prompt for problem in problems))

    def run(first, size, second, index):
        rng = random.Random(index)
        order = rng.sample(prompts[first], len(prompts[first]))
        known = profile(order[:size], index)
        sent = order[size : size + 300] if first == second else rng.sample(prompts[second], 100)
        live = (familiarity(known.shares, prompt) for prompt in sent)
        return drift_alarm(known.scores, live, rng, false_alarm)

    print("| Calibrated on, and sent | Median delay | 90th percentile | Found |")
    for first, size in (("HumanEval", 164), ("HumanEval", 50), ("MBPP", 164), ("APPS", 164)):
        for second in (name for name in prompts if name != first):
            alarms = [run(first, size, second, i) for i in range(runs // 5)]
            report_delays(f"{size} of {first}, {second}", alarms, 0, 100)
    print("\n| Calibrated on, and sent up to 300 others | False alarms | 95% upper bound |")
    for name in prompts:
        report_false_alarms(f"64 of {name}", [run(name, 64, name, i) for i in range(runs)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="a tenth as many for each delay")
    parser.add_argument("--false-alarm", type=float, default=0.01)
    parser.add_argument("--calibrated-on", type=Path, metavar="FIRST")
    parser.add_argument("--fed", type=Path, metavar="SECOND")
    parser.add_argument("--prompts", type=Path, metavar="DATA")
    args = parser.parse_args()
    if (args.calibrated_on is None) != (args.fed is None):
        parser.error("give both --calibrated-on and --fed, or neither")
    if args.prompts:
        unfamiliar(args.prompts, args.runs, args.false_alarm)
    elif args.fed:
        replay(args.calibrated_on, args.fed, args.runs, args.false_alarm)
    else:
        simulate(args.runs, args.false_alarm)


if __name__ == "__main__":
    main()
