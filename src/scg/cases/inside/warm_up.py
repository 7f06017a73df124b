"""Loads every harness for live code first: that code may hide ours, by being called `scg` too."""

from scg.cases.inside import examples, inspection
from scg.cases.inside.running import warm_up

__all__ = ["examples", "inspection", "warm_up"]
