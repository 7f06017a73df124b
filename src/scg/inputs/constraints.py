"""What a prompt promises of its arguments, as input rules.

It says so in comparisons, "1 <= k <= nums.length <= 10^5", or in words, "s consists of lowercase
English letters". A rule that the examples break is taken as misread and dropped, so that a
misreading costs only some variety.
"""

import json
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from typing import NamedTuple

from scg.errors import InputError
from scg.inputs.inference import STATED, integer, promises_distinct, without_denials
from scg.inputs.notation import plain_notation, with_powers
from scg.inputs.rules import Rule, parse_rule
from scg.inputs.shapes import Shape, places
from scg.inputs.signature import Signature
from scg.records import Task
from scg.values.nodes import TREE
from scg.values.parts import LINKED, VALUES, Arguments

_POWER = r"\d{1,18}(?: *(?:\^|\*\*) *\d{1,2})?"
_NUMBER = rf"-?(?:\d{{1,3}}(?:,\d{{3}})+|\d+e\d\d?|\d+\.\d+|(?:\d+ *\* *)?{_POWER}(?: *- *1\b)?)"

_RANGE = re.compile(
    rf"(?:range(?: of)? \[|(?:is|are|be|integers?|numbers?) (?:between|from) )({_NUMBER})"
    rf"(?:, *| and | to )({_NUMBER}(?![\w^])|\w+ *- *1)"
)
_AT_MOST = re.compile(
    rf"(?:(?:not|n't) exceed|at most|(?:no|not) (?:larger|more) than) ({_NUMBER})"
)
_AT_LEAST = re.compile(rf"(?:is at least|not less than) ({_NUMBER})")
_SIZE = re.compile(r"(?i)\b(lengths?|size|number of)\b")
_MADE_OF = re.compile(r"(?i)\b(consists?|consisting|contains?|only|composed|made|is|are|of)\b|=")
_QUOTED = re.compile(r"""(?<!\w)['"](.)['"](?!\w)|\b(\d)'s|(?:like|or) ([^\w\s'"])(?= or|\.?$)""")
_CLASSES = {
    r"lower[- ]?case|a ?[-~] ?z": string.ascii_lowercase,
    r"upper[- ]?case|capital|A ?[-~] ?Z": string.ascii_uppercase,
    r"\bdigits?\b|alphanumeric": string.digits,
    r"\bspaces?\b": " ",
    r"\bbinary string": "01",
}
_SIGNS = {r"\b(dash|hyphen)": "-", r"\bunderscore": "_"}
# These speak of one position, or define a term.
_NOT_OF_ALL = re.compile(r"\[\d+\] *==|\b[Aa]n? \w+ is\b")
_SIZE_NAME = re.compile(r"(?i:\b(?:length|size|number) of)[\w ]{1,60}? is ([A-Za-z_]\w*)")
_ASKING = re.compile(
    r"(?i)\b(return|if|whether|find|determine|explanation|output|input:|write|print|check|count)"
)
# After these a comparison picks a case of the answer, and bounds nothing.
_CONDITIONAL = re.compile(
    r"(?i)\b(if|when|unless|whether|such that|otherwise|pairs?)\b.*|>>>.*|\bassert .*"
)
_CLAUSE = re.compile(
    r"[;:]|\.(?: |$)|[()]"
    r"|, (?=-?\d[^,<>]*[<>])"
    r"|(?i:,? ?\b(?:and|where|with|that|assume|assuming|satisfy|satisfies)\b)"
)
_COLUMNS = re.compile(r"(\w+)\[[a-z]\] ==? [\[(]((?:\w+(?:\[[a-z]\])?, ?)+\w+(?:\[[a-z]\])?)[\])]")
_DIVISIBLE = re.compile(
    r"(length of )?(?:the )?([\w.\[\]]+?)(\.length)? "
    r"(?:(?:is|be) (?:always )?(?:(?:divisible by|a multiple of) (\w+)|(even)\b)|% (\w+) == 0)"
)
_REARRANGED = re.compile(r"(\w+) is an? (?:permutation|anagram|rearrangement) of (\w+)")
_PRIME = re.compile(
    r"([\w\[\]]+) (?:is (?:always )?(?:an? )?|consists of |contains only )prime\b"
    r"|\b(?:[Gg]iven|[Ff]or|and|takes) a prime (?:number |integer )?(\w+)"
)
_FEWEST = re.compile(
    r"\b(?:has|have|with|of|contains?) at least (\d{1,2}|one|two|three) (?:\w+ )?"
    r"(?:item|element|number|integer|value|character)s?\b"
)
_ONE_ANSWER = re.compile(
    r"(?i)[^.\n]*\b(assum|guarantee|generated)[^.\n]*"
    r"((exactly|only) one (valid )?(answer|solution)|(answer|solution) is unique)[^.\n]*"
)
_GUARANTEE = re.compile(r"(?i)[^.\n]*\b(guaranteed|generated (such|so|in))\b[^.\n]*")
_QUANTIFIED = re.compile(r"(?i)\bthere (is|are|exists?) (exactly|at least|at most)\b|overlap")
_EXISTS = re.compile(
    r"(?i)\b(guarantee|assum|generated|always)[^.\n]*\b(answer|solution|result)[^.\n]*\bexist"
    r"|\b(answer|solution) (always |will always |is guaranteed to )exist"
    r"|\b(always|exactly|at least) (be )?(an?|one) (valid )?(answer|solution)"
)

_NAME = r"[A-Za-z_]\w*(?:\[\w+\])*(?:\.\w+)?"
_LINEAR = rf"(?:[2-9] *\* *)?{_NAME}(?: *[-+] *\d\d?\b)?"
_TERM = rf"(?>{_LINEAR}|{_NUMBER}(?![\w(]))(?! *[-+*/(^])"
_GROUP = rf"(?:min\{{{_TERM},{_TERM}\}}|{_TERM}(?: *, *{_TERM})*)"
_ORDER = r"(<=|>=|==|!=|<|>|=)"
_CHAIN = re.compile(
    rf"[\s*•-]*?({_GROUP}(?: *{_ORDER} *{_GROUP})+)(?: *[.,;]?\s*$| +(for|where)\b)"
)
_HEADING = re.compile(r"(?im)^\W*(constraints?|notes?)\b")
_TURNED = {"<=": ">=", "<": ">", ">=": "<=", ">": "<", "==": "==", "!=": "!="}
# A served prompt may be anything, so the work and the inputs that it can cause are bounded.
_LONGEST_PROMPT = 20_000
_LONGEST_LINE, _MOST_CHAINS, _MOST_TERMS, _LONGEST_REQUIRED = 400, 60, 8, 200


class _Quantity(NamedTuple):
    """`times * place + plus`, or the same of the place's length."""

    place: str
    is_length: bool
    plus: int
    times: int


_Operand = int | float | _Quantity


def with_constraints(
    task: Task, signature: Signature, shown: list[Arguments], inferred: list[Rule]
) -> tuple[list[Rule], list[Rule]]:
    """The stated rules that the examples bear out, and the inferred ones that are not replaced."""
    stated = _stated(task, signature, shown)
    settled = {_topic(rule.text) for rule in stated}
    return stated, [rule for rule in inferred if _topic(rule.text) not in settled]


def may_state_bounds(prompt: str) -> bool:
    """Far quicker than reading them."""
    return (
        re.search(r"<|≤|>=|≥|\\[lg]e|range \[|between|exceed|at (most|least)", prompt) is not None
    )


def broken_bounds(
    task: Task, signature: Signature, shown: list[Arguments]
) -> list[tuple[Rule, int]]:
    """Each stated rule that an example breaks, with the first such example's position."""
    found = ((rule, [*map(rule.holds, shown)]) for rule in _stated(task, signature, shown))
    return [(rule, kept.index(False)) for rule, kept in found if not all(kept)]


def promises_an_answer(prompt: str) -> bool:
    return _EXISTS.search(prompt[:_LONGEST_PROMPT]) is not None


def unread_promises(prompt: str) -> list[str]:
    """The guarantees about the input for which there is no kind of rule."""
    lines = [line[:_LONGEST_LINE] for line in prompt[:_LONGEST_PROMPT].split("\n")]
    found = [match[0].strip() for line in lines for match in _GUARANTEE.finditer(line)]
    limits = prompt[:_LONGEST_PROMPT].partition("Constraints:")[2].split("\n")
    found += [line.strip()[:_LONGEST_LINE] for line in limits if _QUANTIFIED.search(line)]
    read = r"\bfits?\b|\btree\b|permutation|anagram|distinct|sorted|divisible|is (a )?prime"
    found = [text for text in found if not (re.search(read, text) or promises_an_answer(text))]
    # The reference shows that an input has an answer, but not that it has no second one.
    return found + [match[0].strip() for match in map(_ONE_ANSWER.search, lines) if match]


def _stated(task: Task, signature: Signature, shown: list[Arguments]) -> list[Rule]:
    text = plain_notation(task.prompt[:_LONGEST_PROMPT])
    text = re.sub(r"\blen\((\w+(?:\[\w\])?)\)|\|(\w+)\|", r"\1\2.length", text)
    text = re.sub(r"\b([A-Za-z]+)_\{?([ij])(?:, ?(j))?\b\}?", r"\1[\2][\3]", text).replace("[]", "")
    text = re.sub(r"\bmin\(([^(),]+), *([^(),]+)\)", r"min{\1,\2}", text).replace('"""', "\n")
    # Any other call or bracketed formula is unknown, and so is the chain that it stands in.
    text = re.sub(r"(?<=\w)\([^()<>\n]*\)|\([^()<>\n]*\)(?= *[-+*/<>])", "?", text)
    # Before the heading, a comparison is more often a part of the question.
    start = heading.start() if (heading := _HEADING.search(text)) else 0
    head, limits = text[:start], with_powers(text[start:]) if heading else text
    lines = [_CONDITIONAL.sub("", line[:_LONGEST_LINE]) for line in limits.split("\n")]
    lines += re.findall(r"\([^()\n]{1,200}[<>][^()\n]{1,200}\)", _CONDITIONAL.sub("", head))
    lines = [re.sub(r"(?<!\w)(\d+), ", r"\1;", line) for line in lines]
    clauses = [clause for line in lines for clause in _CLAUSE.split(line)]
    places = _Places(task, signature, text)
    written = [*_compared(clauses, places), *_worded_rules(without_denials(head + limits), places)]
    rules = []
    for each in dict.fromkeys(written):
        with suppress(InputError):  # it names a place that the arguments do not have
            rules.append(parse_rule(each, signature, STATED))
    credible = {rule.text: rule for rule in rules if _is_credible(rule, shown)}
    return [credible[text] for text in _affordable(_tightest(list(credible)))]


def _is_credible(rule: Rule, shown: list[Arguments]) -> bool:
    """A formula is seldom misread, so there a few examples that break it are the ones at fault."""
    broken = sum(not rule.holds(arguments) for arguments in shown)
    is_bound = _topic(rule.text)[1][-1] in "<>" and "non-empty" not in rule.text
    return broken <= len(shown) // (2 if is_bound else 10)


def _topic(rule: str) -> tuple[str, str]:
    """Equal for rules that bound one thing on one side."""
    place, _, condition = rule.partition(": ")
    condition = re.sub(
        r"^(tree|permutation) .*", r"\1", condition.replace("non-empty", "length > 0")
    )
    bound = re.fullmatch(r"((?:length )?[<>])=? -?[\d.]+", condition)
    return place, bound[1] if bound else re.sub(r"^(alphabet) .*", r"\1", condition)


def _tightest(rules: list[str]) -> list[str]:
    """One bound a side. Lengths come first, since mending them makes values that others mend."""
    kept: dict[tuple[str, str], str] = {}
    for rule in rules:
        topic = _topic(rule)
        old = kept.setdefault(topic, rule)
        if topic[1][-1] in "<>" and "non-empty" not in old + rule:
            pick = min if topic[1][-1] == "<" else max
            kept[topic] = pick(old, rule, key=lambda text: float(text.rpartition(" ")[2]))
    return sorted(kept.values(), key=lambda rule: ": length" not in rule)


def _affordable(rules: list[str]) -> list[str]:
    """Without the rules that call for a vast collection, by a number or through a parameter."""
    least = (re.fullmatch(r"(.+): (length )?(?:>=?|==) (\S+)", rule) for rule in rules)
    floors = [found for found in least if found]
    vast = [f for f in floors if f[3][0].isdigit() and float(f[3]) > _LONGEST_REQUIRED]
    dropped = {f[0] for f in floors if f[2] and (f in vast or (vast and f[3].isidentifier()))}
    return [rule for rule in rules if rule not in dropped]


def _number(text: str) -> int | float:
    """The value of what `_NUMBER` matched."""
    text = re.sub(r"[ ,]", "", text).replace("**", "^").replace("e", "*10^")
    if "." in text:
        return float(text)
    parts = re.fullmatch(r"(-?)(?:(\d+)\*)?(\d+)(?:\^(\d+))?(-1)?", text)
    assert parts is not None
    sign, factor, base, exponent, less = parts.groups()
    return int(f"{sign}{factor or 1}") * int(int(base) ** int(exponent or 1)) - bool(less)


class _Places:
    """From the statement's names to the places of rules, which have the reference's names."""

    def __init__(self, task: Task, signature: Signature, text: str) -> None:
        self.names = signature.names
        self.shapes: dict[str, Shape] = {}
        for name, slot in zip(signature.names, signature.slots, strict=True):
            self.shapes |= {label: shape for _, label, shape in places(slot, (), name)}
        stated = [parameter.name for parameter in task.parameters or ()] or signature.names
        self.roots = {
            word: f"{name}.{VALUES}" if f"{name}.{VALUES}" in self.shapes else name
            for word, name in zip(stated, signature.names, strict=False)
        }
        self.linked = [label for label, shape in self.shapes.items() if shape.name in LINKED]
        self.collections = [r for r in self.roots.values() if self.kind(r) in (list, str)]
        self.sizes: dict[str, list[tuple[str, int]]] = {}  # `n` is these lengths, plus so much
        self._size_names = {"n", "N", *_SIZE_NAME.findall(text)}
        self._columns = {  # from "edges[i] = [u, v]"
            name: f"{self.roots[rows]}[*][{at}]"
            for rows, names in _COLUMNS.findall(text)
            if rows in self.roots
            for at, name in enumerate(re.split(", ?", names))
            if name not in self.roots
        }

    def kind(self, label: str) -> type | None:
        return self.shapes[label].kind if label in self.shapes else None

    def find(self, name: str, *, is_collection: bool = False) -> list[str]:
        """The places of "nums[i]", "k" or "Node.val"."""
        if re.fullmatch(r"(?i)node\.val(ue)?", name):
            return [f"{label}.{VALUES}[*]" for label in self.linked]
        if name in self._columns:
            return [self._columns[name]]
        root = name.partition("[")[0]
        # A statement may call its only collection by another name than the starter code does.
        only = self.collections[0] if is_collection and len(self.collections) == 1 else None
        if (label := self.roots.get(root, only)) is None:
            return []
        indices = re.findall(r"\[(\w+)\]", name)
        if len(set(indices)) < len(indices):  # a diagonal
            return []
        for index in indices:
            if self.kind(label) in (list, tuple):
                is_column = index.isdigit() and self.kind(f"{label}[*]") is not list
                label += f"[{index}]" if is_column else "[*]"
            elif index.isdigit():
                return []
        return [label]

    def size_called(self, name: str) -> list[tuple[str, int]]:
        """Where nothing says what `n` is, it is the length of the only collection."""
        is_size = name in self._size_names and len(self.collections) == 1
        return self.sizes.get(name, [(self.collections[0], 0)] if is_size else [])

    def named_in(self, sentence: str) -> list[str]:
        sentence = re.sub(r"\b[aA] (?!(and|or|is|are|will|only|has|con[st]\w+|of)\b)", "", sentence)
        words = re.findall(r"(?<![\w'\"])[A-Za-z_]\w*(?:\[\w+\])*(?!['\"])", sentence)
        return [label for word in words for label in self.find(word)]

    def within(self, labels: list[str], *kinds: type) -> list[str]:
        """The places of these types at or under the labels."""
        starts = tuple(f"{label}[" for label in labels)
        under = (label for label in self.shapes if f"{label}[".startswith(starts))
        return [label for label in under if self.kind(label) in kinds]


def _worded_rules(text: str, where: _Places) -> Iterator[str]:
    sentences = re.split(r"\n|(?<=[\w\])])\. +(?=[A-Z])", text)
    # The constraints come last, and the first rule on a topic is the one kept.
    for sentence in (each.strip()[:400] for each in reversed(sentences)):
        if not _ASKING.match(sentence):
            yield from _bounds(_CONDITIONAL.sub("", sentence), where)
        sentence = re.sub(
            r"(?i)\b(?:write|create) (an? )?(\w+ )?function (that|which) takes", "", sentence
        )
        # "Given a sorted array, return ..." says what is given only before its verb.
        given = _ASKING.split(sentence)[0]
        yield from _alphabets(given, where)
        yield from _properties(given, where)


def _bounds(sentence: str, where: _Places) -> Iterator[str]:
    if re.search(r"(?i)\b(answer|sum|result)\b", sentence):
        return
    found = [(m, ">=", m[1]) for p in (_RANGE, _AT_LEAST) for m in p.finditer(sentence)]
    found += [
        (m, "<=", m[m.lastindex or 1]) for p in (_RANGE, _AT_MOST) for m in p.finditer(sentence)
    ]
    for match, order, bound in found:
        subject = sentence[: match.start()].rpartition("] and ")[2]
        named = where.named_in(subject)
        is_size = _SIZE.search(subject) or (not named and re.search(r"\b[nN] is", subject))
        if not (is_size or named or re.search(r"(?i)element|integers|numbers|values", subject)):
            continue
        labels = named or where.collections
        if is_size:
            targets = [f"{x}: length" for x in labels if where.kind(x) in (list, str)]
        else:
            targets = [f"{x}:" for x in where.within(labels, int, float)]
        if re.fullmatch(_NUMBER, bound):
            yield from (f"{target} {order} {_number(bound)}" for target in targets)
        elif not is_size and len(where.collections) == 1:
            yield from (f"{target} < length of {where.collections[0]}" for target in targets)


def _alphabets(sentence: str, where: _Places) -> Iterator[str]:
    if not _MADE_OF.search(sentence) or _NOT_OF_ALL.search(sentence):
        return
    letters = "".join(members for words, members in _CLASSES.items() if re.search(words, sentence))
    if not re.search("[a-zA-Z]", letters) and re.search(r"English letters|alphanumeric", sentence):
        letters += string.ascii_letters
    if re.search(r"\b(consist|contain|only|either|all characters|is ['\"])|\] =", sentence.lower()):
        letters += "".join("".join(groups) for groups in _QUOTED.findall(sentence))
    if letters:
        letters += "".join(sign for words, sign in _SIGNS.items() if re.search(words, sentence))
    # A lone quoted character is something that the string has, not all that it may have.
    if len(set(letters)) > 1:
        labels = where.named_in(sentence) or where.collections
        for label in where.within(labels, str):
            yield f"{label}: alphabet {json.dumps(''.join(sorted(set(letters))))}"


def _properties(sentence: str, where: _Places) -> Iterator[str]:
    def says(pattern: str) -> bool:
        return re.search(pattern, sentence, re.IGNORECASE) is not None

    for said in list(_REARRANGED.finditer(sentence)):
        for label, source in product(where.find(said[1]), where.find(said[2])):
            yield f"{label}: a rearrangement of {source}"
            sentence = sentence.replace(said[0], "")  # such a permutation may have repeats
    named = where.named_in(sentence)
    labels = named or list(where.roots.values())
    # "nums[i] is unique" and "the values of nums are unique" both speak of nums.
    holders = [x if where.kind(x) in (list, str) else x.removesuffix("[*]") for x in labels]
    lists = [label for label in holders if where.kind(label) is list]
    if promises_distinct(sentence):
        texts = [x for x in holders if where.kind(x) is str and says("character|letter")]
        yield from (f"{label}: unique" for label in lists + texts)
    if says(r"\bsorted\b|(ascending|non-decreasing|increasing) order|strictly increasing"):
        rows = [
            label for label in where.within(lists, list) if where.kind(f"{label}[*]") is not list
        ]
        yield from (f"{label}: sorted" for label in dict.fromkeys(lists + rows))
        yield from (f"{label}: unique" for label in lists if says("strictly"))
    if says(r"\btree\b"):
        tables = [x for x in where.collections if where.kind(f"{x}[*]") in (list, tuple)]
        for table in (x for x in tables if where.shapes[x].seen):
            yield from _tree_rules(table, where)
    if says(r"\bpermutation\b"):
        yield from (
            f"{x}: permutation from {n}" for x in lists if where.shapes[x].seen for n in (1, 0)
        )
    sole = where.collections if len(where.collections) == 1 else []
    sized = [label for label in named or sole if where.kind(label) in (list, str)]
    if says(r"\b(has|have|having|of|with) (an )?even length"):
        yield from (f"{label}: length divisible by 2" for label in sized)
    if fewest := _FEWEST.search(sentence):
        yield from (f"{label}: length >= {integer(fewest[1])}" for label in sized)
    for name in map("".join, _PRIME.findall(sentence)):
        yield from (f"{label}: prime" for label in where.within(where.find(name), int))
    for of, name, length, *factors in _DIVISIBLE.findall(sentence):
        factor = "".join(factors).replace("even", "2")
        found = [(label, bool(of or length)) for label in where.find(name)]
        for label, is_length in found or [(label, True) for label, _ in where.size_called(name)]:
            subject = "length " if is_length else ""
            yield f"{label}: {subject}divisible by {where.roots.get(factor, factor)}"
    if says(r"binary search tree|\bBST\b"):
        for label in (x for x in where.linked if where.shapes[x].name == TREE):
            yield from (f"{label}.{VALUES}: sorted", f"{label}.{VALUES}: unique")
    if says(r"(not|n't|no|without)\b.{0,30}leading zero"):
        yield from (f'{x}: pattern "0|[1-9][0-9]*"' for x in where.within(labels, str))
    if says(r"\bnon-?empty\b"):
        yield from (f"{x}: non-empty" for x in holders if where.kind(x) in (list, str))
    if says(r"\b(same|equal) length") and len(where.collections) == 2:
        yield "{1}: same length as {0}".format(*where.collections)
    if says(
        r"\b(is|be|contains?|either|only)\b.{0,12}\b0('s)? (or|and) 1|binary (array|matrix|grid)"
    ):
        yield from (f"{x}: one of [0, 1]" for x in where.within(named or lists, int) if "[" in x)
    elif listed := re.search(r"\] is (?:either )?((?:-?\d{1,9},? )+or -?\d{1,9})\.?$", sentence):
        values = [int(value) for value in re.findall(r"-?\d+", listed[1])]
        yield from (f"{label}: one of {values}" for label in where.within(named, int))
    if sign := re.search(r"\b(non-?negative|positive) (integer|number)", sentence):
        order = ">= 1" if sign[1] == "positive" else ">= 0"
        yield from (f"{label}: {order}" for label in where.within(labels, int))


def _tree_rules(table: str, where: _Places) -> Iterator[str]:
    """The examples say where the nodes' numbers start, and whether `n` counts them."""
    trees = where.shapes[table].seen
    yield from (f"{table}: tree from {first}" for first in (0, 1))
    widths = {len(row) for rows in trees for row in rows if isinstance(row, list | tuple)}
    if len(widths) == 1 and min(widths) in (2, 3):
        yield f"{table}[*]: length == {min(widths)}"
    for label in where.find("n") + where.find("N"):
        yield f"{label}: == length of {table} + 1"


def _compared(lines: list[str], places: _Places) -> Iterator[str]:
    chains = [re.split(f" *{_ORDER} *", found[1]) for found in map(_CHAIN.match, lines) if found]
    # "k = 2" on a line of its own belongs to an example.
    chains = [
        c for c in chains if not (c[1:2] == ["="] and re.fullmatch(r"\w+=[-\d.]+", "".join(c)))
    ]
    chains = [chain for chain in chains if len(chain) < 2 * _MOST_TERMS][:_MOST_CHAINS]
    for chain in chains:
        _name_sizes(chain, places)
    for chain in chains:
        orders = ["==" if order == "=" else order for order in chain[1::2]]
        for i, j in combinations(range(len(orders) + 1), 2):
            between = set(orders[i:j]) - {"=="} or {"=="}
            if len({order[0] for order in between}) > 1 or ("!=" in between and j > i + 1):
                continue
            order = min(between, key=len)
            # `a <= min(b, c)` bounds a by both, and nothing follows for b or c from above.
            left, right = _operands(chain[2 * i], places), _operands(chain[2 * j], places)
            if chain[2 * (i if order[0] == "<" else j)].startswith("min{"):
                continue
            for a, b in product(left, right):
                yield from _rule(a, order, b, places)


def _name_sizes(chain: list[str], places: _Places) -> None:
    """Learn from "m == grid.length" what "1 <= m <= 50" bounds."""
    runs = [[chain[0]]]  # of terms that are equal
    for order, term in zip(chain[1::2], chain[2::2], strict=True):
        if order not in ("=", "=="):
            runs.append([])
        runs[-1].append(term)
    for terms in runs:
        operands = [m for term in terms if "." in term for m in _operands(term, places)]
        sized = [m for m in operands if isinstance(m, _Quantity) and m.is_length and m.times == 1]
        for name, offset in map(_split_offset, terms):
            if sized and name.isidentifier() and not places.find(name):
                new = [(size.place, size.plus - offset) for size in sized]
                places.sizes[name] = list(dict.fromkeys(places.sizes.get(name, []) + new))


def _split_offset(term: str) -> tuple[str, int]:
    found = re.fullmatch(r"(.+?)([-+]\d+)?", term.replace(" ", ""))
    return (found[1], int(found[2] or 0)) if found else (term, 0)


def _operands(group: str, places: _Places) -> list[_Operand]:
    found: list[_Operand] = []
    for term in re.findall(_TERM, group.removeprefix("min{")):
        if re.fullmatch(_NUMBER, term):
            found.append(_number(term))
            continue
        name, offset = _split_offset(term)
        factor, _, name = name.rpartition("*")
        times = int(factor or 1)
        name, is_length = re.subn(r"\.(length|size)$", "", name)
        if labels := places.find(name, is_collection=bool(is_length) or "[" in name):
            found += [_Quantity(label, bool(is_length), offset, times) for label in labels]
        elif not is_length:
            found += [
                _Quantity(label, True, times * more + offset, times)
                for label, more in places.size_called(name)
            ]
    return found


def _rule(a: _Operand, order: str, b: _Operand, places: _Places) -> Iterator[str]:
    """The rule is on the side to mend: an item before a parameter, a number before a size."""

    def rank(side: _Operand) -> tuple[bool, int, bool, bool]:
        if not isinstance(side, _Quantity):
            return False, 0, False, False
        depth = 0 if side.place in places.names else 1 if side.is_length else 2
        return side.times == 1, depth, not side.plus, not side.is_length

    if rank(b) > rank(a):
        a, order, b = b, _TURNED[order], a
    if not isinstance(a, _Quantity) or a.times > 1:
        return
    subject = f"{a.place}: {'length ' if a.is_length else ''}{order}"
    if not isinstance(b, _Quantity):
        yield f"{subject} {b - a.plus}"
        return
    offset = b.plus - a.plus
    plus = f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else ""
    times = f"{b.times} * " if b.times > 1 else ""
    (row, _, column), (other_row, _, other) = a.place.rpartition("["), b.place.rpartition("[")
    if (a.place, a.is_length) == (b.place, b.is_length):
        if not (a.is_length and order == "=="):
            return
        if times and not offset:  # "xs.length == 2 * n", where nothing else says what n is
            yield f"{a.place}: length divisible by {b.times}"
        elif a.place.endswith("[*]"):  # every row has the one length
            yield f"{row}: rectangular"
    elif b.place in places.names:
        yield f"{subject} {times}{'length of ' if b.is_length else ''}{b.place}{plus}"
    elif b.is_length and other == "*]" and other_row in places.names:
        yield f"{subject} {times}length of {other_row}[0]{plus}"
    elif row == other_row and not (times or offset or a.is_length or b.is_length):
        yield f"{row}: [{column} {order} [{other}"
