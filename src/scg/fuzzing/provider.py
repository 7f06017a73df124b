"""Runs in the sandbox: what an Atheris-style generator needs, where Atheris is not installed."""

import math
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from types import ModuleType, SimpleNamespace
from typing import Any

_MOST = sys.float_info.max
_SPECIAL = (0.0, -0.0, math.inf, -math.inf, math.nan, 5e-324, _MOST, -_MOST)


class FuzzedDataProvider:
    """Atheris's interface. When the bytes run out, each method gives its lowest value."""

    def __init__(self, data: bytes) -> None:
        self._data = bytearray(data)

    def remaining_bytes(self) -> int:
        return len(self._data)

    def buffer(self) -> bytes:
        return bytes(self._data)

    def ConsumeBytes(self, count: int) -> bytes:
        taken = bytes(self._data[: max(count, 0)])
        del self._data[: len(taken)]
        return taken

    def ConsumeUInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little")

    def ConsumeInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little", signed=True)

    def ConsumeBool(self) -> bool:
        return self.ConsumeUInt(1) % 2 == 1

    def ConsumeIntInRange(self, min: int, max: int) -> int:
        if min > max:
            raise ValueError(f"ConsumeIntInRange: the minimum {min} is above the maximum {max}")
        number = 0
        for _ in range(((max - min).bit_length() + 7) // 8):
            if self._data:
                number = number << 8 | self._data.pop()
        return min + number % (max - min + 1)

    def PickValueInList(self, values: Sequence[Any]) -> Any:
        return values[self.ConsumeIntInRange(0, len(values) - 1)]

    def ConsumeProbability(self) -> float:
        return self.ConsumeUInt(8) / (2**64 - 1)

    def ConsumeFloatInRange(self, min: float, max: float) -> float:
        if min > max:
            raise ValueError(f"ConsumeFloatInRange: the minimum {min} is above the maximum {max}")
        share = self.ConsumeProbability()
        # Not `max - min`, which can overflow. Rounding may step outside, hence the middle of three.
        return float(sorted((min, min * (1 - share) + max * share, max))[1])

    def ConsumeRegularFloat(self) -> float:
        return self.ConsumeFloatInRange(-_MOST, _MOST)

    def ConsumeFloat(self) -> float:
        kind = self.ConsumeUInt(1)
        return _SPECIAL[kind] if kind < len(_SPECIAL) else self.ConsumeRegularFloat()

    def ConsumeUnicode(self, count: int) -> str:
        if count <= 0:
            return ""
        kind = self.ConsumeUInt(1)
        width, bound = (1, 0x80) if kind & 1 else (2, 0x10000) if kind & 2 else (4, 0x110000)
        length = min(count, len(self._data) // width)
        return "".join(chr(self.ConsumeUInt(width) % bound) for _ in range(length))

    ConsumeString = ConsumeUnicode

    def ConsumeUnicodeNoSurrogates(self, count: int) -> str:
        codes = map(ord, self.ConsumeUnicode(count))
        return "".join(chr(code - 0xD800 if 0xD800 <= code < 0xE000 else code) for code in codes)

    def ConsumeIntList(self, count: int, size: int) -> list[int]:
        return [self.ConsumeInt(size) for _ in range(count)]

    def ConsumeIntListInRange(self, count: int, min: int, max: int) -> list[int]:
        return [self.ConsumeIntInRange(min, max) for _ in range(count)]

    def ConsumeFloatList(self, count: int) -> list[float]:
        return [self.ConsumeFloat() for _ in range(count)]

    def ConsumeRegularFloatList(self, count: int) -> list[float]:
        return [self.ConsumeRegularFloat() for _ in range(count)]

    def ConsumeProbabilityList(self, count: int) -> list[float]:
        return [self.ConsumeProbability() for _ in range(count)]

    def ConsumeFloatListInRange(self, count: int, min: float, max: float) -> list[float]:
        return [self.ConsumeFloatInRange(min, max) for _ in range(count)]


def stand_in(module: ModuleType | None = None) -> ModuleType:
    """Make `import atheris` give a module on which starting and instrumenting do nothing.

    Given the real module, this keeps its provider.
    """
    if module is None:
        module = sys.modules["atheris"] = ModuleType("atheris")
        vars(module).update(FuzzedDataProvider=FuzzedDataProvider, ALL_REMAINING=2**64 - 1)
    vars(module).update(
        dict.fromkeys(("Setup", "Fuzz", "instrument_all"), lambda *_, **__: None),
        instrument_func=lambda function: function,
        instrument_imports=lambda *_, **__: nullcontext(),
        enabled_hooks=SimpleNamespace(add=lambda _: None),
    )
    return module
