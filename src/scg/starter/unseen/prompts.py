"""Mixed everyday prompts kept outside calibration. These problems are model-written."""

import re
from datetime import date


def ensure_txt_suffix(name: str) -> str:
    """Return name with ".txt" added at the end, unless it already ends with exactly ".txt".

    >>> ensure_txt_suffix("notes")
    'notes.txt'
    >>> ensure_txt_suffix("todo.txt")
    'todo.txt'
    """
    return name if name.endswith(".txt") else name + ".txt"


def count_speeding(speeds: list[int], limit: int) -> int:
    """Count the speeds that are strictly above limit.

    >>> count_speeding([48, 55, 50, 61], 50)
    2
    >>> count_speeding([20, 30], 30)
    0
    """
    return sum(speed > limit for speed in speeds)


def bike_hire_cost(hours: int) -> int:
    """Return the cost in cents of a non-negative number of hours at 400 an hour, up to a
    maximum of 2500.

    >>> bike_hire_cost(3)
    1200
    >>> bike_hire_cost(9)
    2500
    """
    if hours < 0:
        raise ValueError("hours must not be negative")
    return min(2500, 400 * hours)


def caller_name(contacts: dict[str, str], number: str) -> str:
    """Return the name stored for number in contacts, or "Unknown" if there is none.

    >>> caller_name({"0143": "Ana"}, "0143")
    'Ana'
    >>> caller_name({"0143": "Ana"}, "0199")
    'Unknown'
    """
    return contacts.get(number, "Unknown")


def sender_line(name: str, address: str) -> str:
    """Return name, a space and address in angle brackets.

    >>> sender_line("Ana", "ana@example.org")
    'Ana <ana@example.org>'
    >>> sender_line("Bo Li", "bo@mail.net")
    'Bo Li <bo@mail.net>'
    """
    return f"{name} <{address}>"


def parse_pixels(text: str) -> int:
    """Return the integer in a string made of digits followed by "px".

    >>> parse_pixels("16px")
    16
    >>> parse_pixels("240px")
    240
    """
    if not re.fullmatch(r"[0-9]+px", text):
        raise ValueError("text is not in the expected format")
    return int(text[:-2])


def is_new_years_day(day: str) -> bool:
    """Return True if a valid YYYY-MM-DD date is the first of January.

    >>> is_new_years_day("2025-01-01")
    True
    >>> is_new_years_day("2024-11-01")
    False
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    return day.endswith("-01-01")


def open_tasks(tasks: list[tuple[str, bool]]) -> list[str]:
    """Given (title, done) pairs, return the titles of those that are not done, in order.

    >>> open_tasks([("shop", True), ("cook", False)])
    ['cook']
    >>> open_tasks([("wash", False), ("dry", False)])
    ['wash', 'dry']
    """
    return [title for title, done in tasks if not done]


def snooze_alarm(time: str, minutes: int) -> str:
    """Return the 24-hour HH:MM time a non-negative number of minutes after time, which has the
    same format. The clock wraps around at midnight.

    >>> snooze_alarm("06:55", 10)
    '07:05'
    >>> snooze_alarm("23:50", 15)
    '00:05'
    """
    if not re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", time):
        raise ValueError("expected HH:MM")
    if minutes < 0:
        raise ValueError("minutes must not be negative")
    hour, minute = divmod((int(time[:2]) * 60 + int(time[3:]) + minutes) % 1440, 60)
    return f"{hour:02d}:{minute:02d}"


def mask_email(address: str) -> str:
    """Replace every character before the "@", except the first, with "*". The address has
    exactly one "@" and does not start with it.

    >>> mask_email("maria@example.org")
    'm****@example.org'
    >>> mask_email("bo@mail.net")
    'b*@mail.net'
    """
    user, domain = address.split("@")
    return user[0] + "*" * (len(user) - 1) + "@" + domain


def parking_charge(minutes: int) -> int:
    """The first 30 minutes of parking are free, and each hour or part of an hour after them
    costs 200 cents. Return the charge for a non-negative number of minutes.

    >>> parking_charge(25)
    0
    >>> parking_charge(100)
    400
    """
    if minutes < 0:
        raise ValueError("minutes must not be negative")
    return (minutes + 29) // 60 * 200


def group_voucher_code(code: str) -> str:
    """Put "-" between groups of four characters, counted from the left. The last group may be
    shorter, and an empty code stays empty.

    >>> group_voucher_code("AB12CD34EF")
    'AB12-CD34-EF'
    >>> group_voucher_code("WXYZ")
    'WXYZ'
    """
    return "-".join(code[start : start + 4] for start in range(0, len(code), 4))
