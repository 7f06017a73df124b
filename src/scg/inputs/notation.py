"""A statement's formulas in one plain notation, whether written in LaTeX, Unicode or Python."""

import re

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[`$]|\\[,;!()]|\\left|\\right", ""),
        (r"\\(?:math|text|operator)[a-z]* ?\{([^{}]*)\}", r"\1"),
        (r"[\xa0\u2009\u202f]", " "),
        (r"\\leq?(?:slant)?(?![a-z]{2})|[≤≦⩽]|&lt;=", "<="),
        (r"\\geq?(?:slant)?(?![a-z]{2})|[≥≧⩾]|&gt;=", ">="),
        (r"\\neq?\b|≠", "!="),
        (r"\\lt\b|&lt;", "<"),
        (r"\\gt\b|&gt;", ">"),
        (r"\\(?:cdot|times)(?!s)|[·\u00d7⋅]|(?<=\d) ?x ?(?=10\^)", "*"),
        (r"[\u2212\u2013]", "-"),
        (r"\\(min|max)", r"\1"),
        (r"\^\{(\w+)\}|<sup>(\w+)</sup>", r"^\1\2"),
        (r"(?<=\d) (?=000\b)", ""),
    )
]
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
# Text that was copied from a page has lost its superscripts: 10^5 reads 105, and 2^31 reads 231.
_FLATTENED = re.compile(
    r"(?:(?<=[<*] )|(?<=<= )|(?<=-)|(?<=, ))(?:(10)([3-9]|1[0-8])|(2)(3[0-2]|63))(?![\w.]\w|\d)"
)


def plain_notation(text: str) -> str:
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda found: "^" + found[0].translate(_SUPERSCRIPTS), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def with_powers(limits: str) -> str:
    """For a list of limits. If it writes any power as one, its other numbers are as they seem."""
    if re.search(r"\d ?(\^|\*\*) ?\d", limits):
        return limits
    return _FLATTENED.sub(lambda found: "^".join(filter(None, found.groups())), limits)
