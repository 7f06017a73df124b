"""Where the outcomes of one case on two programs differ, in terms that a caller could write."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside.observing import CALLABLE, INSTANCE, MORE, RAISES
from scg.cases.inside.running import NOT_CALLED, RESULT
from scg.values.comparison import Comparison
from scg.values.encoding import Undecodable, decode
from scg.values.objects import ITERATOR, OPAQUE, Object

View = tuple[str, str]  # a class's name, and an expression in which {0} is an instance of it
ABSENT = Object("scg.absent", None)  # nothing was printed, an argument is as it was, and so on
ANYTHING = Object("scg.anything", None)  # in the first outcome: whatever is returned will do
NO = "scg.no"  # in the first outcome: None and False will both do. Its state is the one it gave
ANY_ORDER = "scg.any order"  # in the first outcome. Its state is a list

_ITEMS = "list({0})"
_EXACT, _UNORDERED = Comparison(), Comparison(mode="unordered")


class Difference(NamedTuple):
    position: int  # of the call
    part: Any  # see `inside.running`
    old: Any
    new: Any
    expression: str = "{0}"  # leads from the part to these two values
    view: View | None = None  # the innermost on the way


class Rules(NamedTuple):
    """What does not count, since the first program does not settle it either."""

    unordered: bool = False
    ignored: Collection[View] = ()
    # The first outcome is all that is asked for: only its parts, and its exceptions' classes.
    only_first: bool = False
    as_shown: bool = False  # equal values differ too if their types, digits or dicts' orders do

    def differences(self, case: Case, old: bytes, new: bytes) -> list[Difference]:
        """What calls gave comes first, and then the state that they left."""
        if old == new:
            return []
        try:
            before, after = decode(old), decode(new)
            needed = calls.needed(case)
            places = sorted(
                before if self.only_first else before | after,
                key=lambda p: (
                    p[0] in needed and not _raises(before, after, p),
                    p[0],
                    p[1] != RESULT,
                ),
            )
            return [
                Difference(place[0], place[1], *found)
                for place in places
                for found in self._within(before.get(place, ABSENT), after.get(place, ABSENT))
            ]
        except (Undecodable, TypeError, ValueError, LookupError, AttributeError, RecursionError):
            return [Difference(len(case) - 1, RESULT, ABSENT, Object(OPAQUE, ("unreadable", True)))]

    def _within(self, old: Any, new: Any) -> Iterator[tuple[Any, Any, str, View | None]]:
        kinds = kind_of(old), kind_of(new)
        if kinds[0] == ANYTHING.kind:
            if kinds[1] in (RAISES, NOT_CALLED.kind):
                yield old, new, "{0}", None
        elif kinds[0] == ANY_ORDER:
            if type(new) is not list or any(
                self._replace(unordered=True)._containers(old.state, new)
            ):
                yield old.state, new, "{0}", None
        elif kinds[0] == NO:
            if not (new is None or new is False):
                yield old.state, new, "{0}", None
        elif kinds == (RAISES, RAISES):
            # An `except` for any of the old classes must still catch it.
            is_another = not self.only_first and old.state[0] != new.state[0]
            if is_another or not set(old.state) <= set(new.state):
                yield old, new, "{0}", None
        elif kinds == (INSTANCE, INSTANCE) and old.state[0] == new.state[0]:
            name, views = old.state
            for text in sorted(views, key=lambda text: not text.startswith("{0}.")):
                if (name, text) not in self.ignored:
                    for *pair, inner, view in self._within(
                        views[text], new.state[1].get(text, ABSENT)
                    ):
                        yield pair[0], pair[1], inner.replace("{0}", text), view or (name, text)
        elif (plainer := _as_kind_of(old, new)) is not new:
            yield from self._within(old, plainer)
        elif kinds == (ITERATOR, ITERATOR):
            yield from self._items(old.state, new.state)
        elif kinds[0] == kinds[1] and kinds[0] in (OPAQUE, CALLABLE):
            # Whatever can be called is known by its calls, unless both have a public name.
            if old.state != new.state and old.state and new.state:
                yield old, new, "{0}", None
        elif is_plain(old) and is_plain(new):
            if not (_UNORDERED if self.unordered else _EXACT).same(new, old):
                yield from (
                    ()
                    if self.unordered and _sorted(old) == _sorted(new)
                    else [(old, new, "{0}", None)]
                )
            elif self.as_shown and not self.unordered and _look(old) != _look(new):
                yield old, new, "{0}", None
        else:
            yield from self._containers(old, new)

    def _containers(self, old: Any, new: Any) -> Iterator[tuple[Any, Any, str, View | None]]:
        cls = type(old)
        if (
            cls is not type(new)
            or cls not in (list, tuple, dict, set, frozenset)
            or len(old) != len(new)
        ):
            yield old, new, "{0}", None
        elif (
            cls in (set, frozenset)
            or (self.unordered and cls is not dict)
            or (cls is dict and old.keys() != new.keys())
        ):
            rest = list(new.items() if cls is dict else new)
            for item in old.items() if cls is dict else old:
                twin = next(
                    (i for i, each in enumerate(rest) if not any(self._within(item, each))), None
                )
                if twin is None:
                    yield old, new, "{0}", None
                    return
                del rest[twin]
        elif cls is dict and self.as_shown and not self.unordered and list(old) != list(new):
            yield old, new, "{0}", None
        else:
            for at, key in enumerate(old if cls is dict else range(len(old))):
                text = (
                    f"{{0}}[{key!r}]" if type(key) in (int, str) else f"list({{0}}.values())[{at}]"
                )
                for one, other, inner, view in self._within(old[key], new[key]):
                    yield one, other, inner.replace("{0}", text), view

    def _items(self, old: list[Any], new: list[Any]) -> Iterator[tuple[Any, Any, str, View | None]]:
        """One that is endless, or that ends in an exception, is read as far as the difference."""
        text = _ITEMS
        if any(kind_of(item) in (MORE.kind, RAISES) for item in (*old[-1:], *new[-1:])):
            pairs = enumerate(zip(old, new, strict=False))
            count = 1 + next(
                (at for at, pair in pairs if any(self._within(*pair))), min(len(old), len(new))
            )
            text, old, new = f"list(itertools.islice({{0}}, {count}))", old[:count], new[:count]
            if count > max(len(old), len(new)):
                return
        ends = [
            items[-1] if items and kind_of(items[-1]) == RAISES else items for items in (old, new)
        ]
        for one, other, inner, view in self._within(*ends):
            yield one, other, inner.replace("{0}", text), view


def kind_of(value: Any) -> str:
    return value.kind if type(value) is Object else ""


def is_plain(value: Any) -> bool:
    """Whether it can be written as Python, and compared with `==`."""
    if type(value) is Object:
        return not value.kind.startswith(("scg.", "re.", "io.")) and is_plain(value.state)
    if type(value) is dict:
        return all(map(is_plain, value.items()))
    return type(value) not in (list, tuple, set, frozenset) or all(map(is_plain, value))


def _raises(before: dict[Any, Any], after: dict[Any, Any], place: Any) -> bool:
    return RAISES in (kind_of(before.get(place)), kind_of(after.get(place)))


def _as_kind_of(old: Any, new: Any) -> Any:
    """A named tuple does all that a tuple did, and an iterator's class is no promise."""
    if kind_of(new) != INSTANCE:
        return new
    views = new.state[1]
    if kind_of(old) == ITERATOR and "len({0})" not in views and type(views.get(_ITEMS)) is list:
        return Object(ITERATOR, views[_ITEMS])
    return new if type(old) is Object else views.get(f"{type(old).__name__}({{0}})", new)


def _look(value: Any) -> Any:
    """What `repr` shows and `==` does not. A float's last digits and a set's order are left out."""
    if type(value) is dict:
        return [(_look(key), key, _look(item)) for key, item in value.items()]
    if type(value) in (list, tuple):
        return [*map(_look, value)]
    return value.state if kind_of(value) == "decimal.Decimal" else type(value)


def _sorted(value: Any) -> Any:
    """With every list in one order, at any depth."""
    if type(value) is dict:
        return {key: _sorted(item) for key, item in value.items()}
    is_sequence = type(value) in (list, tuple)
    return type(value)(sorted(map(_sorted, value), key=repr)) if is_sequence else value
