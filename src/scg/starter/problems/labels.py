"""Formatting labels and messages. These problems are model-written."""

import re


def page_label(page: int, total: int) -> str:
    """Return the text "Page <page> of <total>".

    >>> page_label(2, 10)
    'Page 2 of 10'
    >>> page_label(1, 1)
    'Page 1 of 1'
    """
    return f"Page {page} of {total}"


def markdown_link(text: str, url: str) -> str:
    """Return text in square brackets followed by url in parentheses. Nothing is escaped.

    >>> markdown_link("Home", "/index")
    '[Home](/index)'
    >>> markdown_link("Read more", "faq.html")
    '[Read more](faq.html)'
    """
    return f"[{text}]({url})"


def checkbox_line(task: str, done: bool) -> str:
    """Return task with "[x] " in front if done is True, and with "[ ] " in front otherwise.

    >>> checkbox_line("buy milk", True)
    '[x] buy milk'
    >>> checkbox_line("call Bo", False)
    '[ ] call Bo'
    """
    return ("[x] " if done else "[ ] ") + task


def unread_badge(count: int) -> str:
    """Return a non-negative count as a string, but "99+" if it is above 99 and an empty string
    if it is 0.

    >>> unread_badge(7)
    '7'
    >>> unread_badge(150)
    '99+'
    >>> unread_badge(0)
    ''
    """
    if count < 0:
        raise ValueError("count must not be negative")
    if count == 0:
        return ""
    return "99+" if count > 99 else str(count)


def count_with_noun(count: int, noun: str) -> str:
    """Return count, a space and noun, with "s" added to noun unless count is exactly 1.

    >>> count_with_noun(1, "file")
    '1 file'
    >>> count_with_noun(3, "day")
    '3 days'
    """
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def order_code(number: int) -> str:
    """Return "ORD-" followed by a non-negative number padded with leading zeros to at least
    five digits.

    >>> order_code(42)
    'ORD-00042'
    >>> order_code(123456)
    'ORD-123456'
    """
    if number < 0:
        raise ValueError("number must not be negative")
    return f"ORD-{number:05d}"


def star_rating(stars: int) -> str:
    """Return five characters: one "*" for each star, then "-" for the rest. The number of stars
    is from 0 to 5.

    >>> star_rating(3)
    '***--'
    >>> star_rating(0)
    '-----'
    """
    if not 0 <= stars <= 5:
        raise ValueError("stars must be from 0 to 5")
    return "*" * stars + "-" * (5 - stars)


def log_entry(level: str, message: str) -> str:
    """Return level in upper case inside square brackets, then a space and message.

    >>> log_entry("info", "started")
    '[INFO] started'
    >>> log_entry("Warn", "low disk")
    '[WARN] low disk'
    """
    return f"[{level.upper()}] {message}"


def numbered_steps(steps: list[str]) -> list[str]:
    """Put each step's number, counted from 1, and ". " in front of it.

    >>> numbered_steps(["mix", "bake"])
    ['1. mix', '2. bake']
    >>> numbered_steps(["rest"])
    ['1. rest']
    """
    return [f"{number}. {step}" for number, step in enumerate(steps, 1)]


def window_title(name: str, unsaved: bool) -> str:
    """Return name followed by " *" if unsaved is True, and name alone otherwise.

    >>> window_title("notes.txt", True)
    'notes.txt *'
    >>> window_title("plan.md", False)
    'plan.md'
    """
    return name + " *" if unsaved else name


def battery_label(percent: int) -> str:
    """Return "low" if percent is below 20, "full" if it is 100 and "ok" otherwise. The
    percentage is from 0 to 100.

    >>> battery_label(12)
    'low'
    >>> battery_label(20)
    'ok'
    >>> battery_label(100)
    'full'
    """
    if not 0 <= percent <= 100:
        raise ValueError("percent must be from 0 to 100")
    if percent < 20:
        return "low"
    return "full" if percent == 100 else "ok"


def underlined(title: str) -> list[str]:
    """Return a list of two strings: title, and as many "=" characters as title has characters.

    >>> underlined("Menu")
    ['Menu', '====']
    >>> underlined("To do")
    ['To do', '=====']
    """
    return [title, "=" * len(title)]


def signed_change(change: int) -> str:
    """Return change as a string, with "+" in front if it is positive. Zero has no sign.

    >>> signed_change(5)
    '+5'
    >>> signed_change(-12)
    '-12'
    """
    return f"+{change}" if change > 0 else str(change)


def format_phone(digits: str) -> str:
    """Format a string of exactly ten digits as (XXX) XXX-XXXX.

    >>> format_phone("2025550143")
    '(202) 555-0143'
    >>> format_phone("4155550199")
    '(415) 555-0199'
    """
    if not re.fullmatch(r"[0-9]{10}", digits):
        raise ValueError("digits is not in the expected format")
    return f"({digits[:3]}) {digits[3:6]}-{digits[6:]}"


def address_line(parts: list[str]) -> str:
    """Join the parts with ", ", leaving out those that are empty strings. If none are left,
    return an empty string.

    >>> address_line(["12 Elm St", "", "Leeds"])
    '12 Elm St, Leeds'
    >>> address_line(["Oslo", "Norway"])
    'Oslo, Norway'
    """
    return ", ".join(part for part in parts if part)


def contents_line(title: str, page: int) -> str:
    """Return title, then dots, then page, with enough dots to make the line 16 characters long.
    Always use at least one dot, even if the line gets longer.

    >>> contents_line("Intro", 1)
    'Intro..........1'
    >>> contents_line("Soups and salads", 24)
    'Soups and salads.24'
    """
    dots = max(1, 16 - len(title) - len(str(page)))
    return title + "." * dots + str(page)


def liked_by(names: list[str]) -> str:
    """Return "nobody" for no names, the name for one, and "A and B" for two. For more, return
    the first name followed by " and N others", where N counts the rest.

    >>> liked_by(["Al", "Bo"])
    'Al and Bo'
    >>> liked_by(["Al", "Bo", "Cy"])
    'Al and 2 others'
    """
    if not names:
        return "nobody"
    if len(names) <= 2:
        return " and ".join(names)
    return f"{names[0]} and {len(names) - 1} others"


def copy_name(filename: str) -> str:
    """Insert " (copy)" before the last "." in filename, or add it at the end if there is no
    ".".

    >>> copy_name("report.pdf")
    'report (copy).pdf'
    >>> copy_name("notes")
    'notes (copy)'
    """
    stem, dot, extension = filename.rpartition(".")
    return f"{stem} (copy).{extension}" if dot else filename + " (copy)"
