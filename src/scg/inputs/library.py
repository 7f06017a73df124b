"""Values of the standard library's types, such as dates and decimals."""

import datetime

from scg.inputs.shapes import Shape
from scg.values.objects import Object
from scg.values.rng import Rng

# A value to start from, for a parameter that has only its annotation.
LIBRARY_TYPES = {
    "date": Object("datetime.date", "2024-02-28"),
    "datetime": Object("datetime.datetime", "2024-02-28T23:30:00"),
    "timedelta": Object("datetime.timedelta", (1, 0, 0)),
    "Decimal": Object("decimal.Decimal", "2.5"),
    "Fraction": Object("fractions.Fraction", "1/2"),
}


def library_value(old: Object, shape: Shape, rng: Rng) -> Object:
    amount = rng.pick((1, -1, rng.between(-40, 40), rng.between(-800, 800)))
    if old.kind in ("datetime.date", "datetime.datetime"):
        clock, minutes = old.kind.endswith("time"), rng.below(1440)
        shift = datetime.timedelta(days=amount, minutes=minutes if clock else 0)
        try:
            moved = datetime.datetime.fromisoformat(old.state) + shift
            if rng.chance(0.3):  # the ends of months, in the years that leap-year rules turn on
                year = rng.pick((moved.year, moved.year, 1900, 1970, 2000, 2100))
                moved = moved.replace(year, rng.pick((1, 3, moved.month)), 1)
                moved -= datetime.timedelta(days=rng.below(3))
        except OverflowError:
            return old
        return Object(old.kind, (moved if clock else moved.date()).isoformat())
    if old.kind == "datetime.timedelta":
        return Object(old.kind, (amount // 10, rng.pick((0, rng.below(86400))), 0))
    if old.kind == "decimal.Decimal":
        return Object(old.kind, str(amount / rng.pick((1, 10, 100, 1000))))
    if old.kind == "fractions.Fraction":
        return Object(old.kind, f"{amount}/{rng.between(1, 12)}")
    other: Object = rng.pick(shape.seen)
    return other
