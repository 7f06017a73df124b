"""Numbers in sentences."""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def percent(share: float) -> str:
    """A measured share. Only none of them is 0%, and only all of them 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def stated(share: float) -> str:
    """A parameter or a bound."""
    return f"{100 * share:.4g}%"
