"""One record of a user's file."""

from functools import lru_cache
from typing import Any

import msgspec

from scg.errors import InputError
from scg.source.languages.names import language_named


@lru_cache(1000)  # every row has the same keys
def plain_key(key: str) -> str:
    """The same for `task_id`, `Task ID` and `taskId`."""
    return key.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


class Row:
    """A JSON object whose keys match in any letter case, and whose errors give its place."""

    def __init__(self, where: str, value: Any) -> None:
        self.where = where
        if not isinstance(value, dict):
            raise self.error(f"found {value!r:.40}. Each record must be a JSON object.")
        self._fields = value
        self._spellings: dict[str, list[str]] = {}
        for key in value:
            # A leading underscore, as in a database's `_id`, makes another key.
            if not key.startswith("_"):
                self._spellings.setdefault(plain_key(key), []).append(key)

    def __contains__(self, key: str) -> bool:
        return plain_key(key) in self._spellings

    def has(self, *keys: str) -> bool:
        """Whether none is missing or null. In a table, every row has every other row's keys."""
        return all(self._value(key) is not None for key in keys)

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    def listing(self) -> str:
        return ", ".join(f"{key:.30}" for key in list(self._fields)[:12]) or "none"

    def get(self, key: str, kind: Any = Any) -> Any:
        """Return the field as a `kind`, or None if it is missing or null."""
        value = self._value(key)
        try:
            # Not strict, because spreadsheets and shell scripts put numbers in quotes.
            return None if value is None else msgspec.convert(value, kind, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise self.error(f"`{key}` is {value!r:.40} ({error}). Correct it.") from None

    def require(self, key: str, kind: Any = Any) -> Any:
        value = self.get(key, kind)
        if value is None:
            raise self.error(f"`{key}` is missing or null (keys: {self.listing()}). Add it.")
        return value

    def identifier(self, key: str) -> str:
        # Data frames turn a column of integers into floats, and `int` takes 7.0 back.
        value = self.require(key)
        is_plain = isinstance(value, str | int) and not isinstance(value, bool)
        name = str(value if is_plain else self.require(key, int)).strip()
        if not name or not name.isprintable():
            raise self.error(f"`{key}` is {value!r:.40}. Give the task a printable name.")
        return name

    def language(self) -> str | None:
        name = (self.get("language", str) or "").strip()
        try:
            return language_named(name) if name else None
        except InputError as error:
            raise self.error(str(error)) from None

    def _value(self, key: str) -> Any:
        given = [k for k in self._spellings.get(plain_key(key), ()) if self._fields[k] is not None]
        for other in given[1:]:
            if self._fields[other] != self._fields[given[0]]:
                raise self.error(
                    f"the keys {given[0]!r} and {other!r} are both `{key}`, with different "
                    "values. Keep one."
                )
        return self._fields[given[0]] if given else None
