"""How much a user's file may hold. docs/formats.md lists the same figures.

Each is well above what the largest benchmark, APPS, needs. They are there so that a wrong or
damaged file is refused at once, and does not first fill the memory.
"""

from typing import NamedTuple

from scg.errors import InputError


class Limit(NamedTuple):
    most: int
    unit: str
    advice: str

    def check(self, amount: int, where: object) -> None:
        if amount > self.most:
            raise self.error(where)

    def error(self, where: object) -> InputError:
        return InputError(f"{where} is over the limit of {self.most:,} {self.unit}. {self.advice}")


_SPLIT = "Split it, and run each part."
_WRONG_FILE = "Check that it is the right file."
_ONE_A_LINE = "Write one record a line."

RECORD = Limit(2**28, "characters in a line or record", _ONE_A_LINE)
VALUES = Limit(20_000_000, "values in a record", _ONE_A_LINE)
NESTING = Limit(200, "levels", "Remove the value that is nested too deeply.")
DIGITS = Limit(100_000, "digits in an integer", "Remove that number.")
BLANK = Limit(2**24, "blank characters in a row", _WRONG_FILE)
EMPTY_ARRAYS = Limit(10_000, "empty arrays in place of records", _WRONG_FILE)
UNPACKED = Limit(2**32, "bytes when unpacked", "If it is the right file, unpack it to JSON Lines.")
SOURCE = Limit(2**24, "characters in a source or settings file", _WRONG_FILE)

PROBLEMS = Limit(1_000_000, "problems", _SPLIT)
TESTS = Limit(1_000_000, "tests in a problem", "Keep fewer of them.")
SAMPLES = Limit(10_000_000, "samples", _SPLIT)
SAMPLES_OF_TASK = Limit(100_000, "samples of one task", "Keep fewer of them.")
TABLE_ROWS = Limit(2_000_000, "rows in a table", "Calibrate on a random part of them.")
TABLE_ROW = Limit(2**24, "characters in a CSV row", "Keep only `score` and `correct`.")
FILES = Limit(100_000, "files to read in a folder", "Name a folder inside it.")


def check_unpacked(path: object, size: int, packed: int) -> None:
    """Text packs to about a fifth. A file that packs no better than a twentieth is of any size."""
    if size > 20 * packed:
        UNPACKED.check(size, path)
