"""The statistics, on plain numbers. docs/guarantee.md has the proofs and the assumptions."""

from scg.stats.binomial import lower_bound, upper_bound
from scg.stats.certificate import Certificate, calibrate
from scg.stats.estimates import Interval, auroc, mean_interval, paired_difference, pass_at_k
from scg.stats.labels import Correctness, Label, entails, paper_label, tests_needed
from scg.stats.splits import Heldout, draw_splits, heldout

__all__ = [
    "Certificate",
    "Correctness",
    "Heldout",
    "Interval",
    "Label",
    "auroc",
    "calibrate",
    "draw_splits",
    "entails",
    "heldout",
    "lower_bound",
    "mean_interval",
    "paired_difference",
    "paper_label",
    "pass_at_k",
    "tests_needed",
    "upper_bound",
]
