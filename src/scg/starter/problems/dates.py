"""Dates and calendars. These problems are model-written."""

from datetime import date, timedelta


def year_of(day: str) -> int:
    """Return the year of a valid YYYY-MM-DD date as an integer.

    >>> year_of("2024-03-15")
    2024
    >>> year_of("1999-12-01")
    1999
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    return int(day[:4])


def billing_month(day: str) -> str:
    """Return the YYYY-MM part of a valid YYYY-MM-DD date.

    >>> billing_month("2024-03-15")
    '2024-03'
    >>> billing_month("2019-11-02")
    '2019-11'
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    return day[:7]


def first_of_month(day: str) -> str:
    """Given a valid YYYY-MM-DD date, return the first day of the same month in the same format.

    >>> first_of_month("2024-03-15")
    '2024-03-01'
    >>> first_of_month("2021-10-31")
    '2021-10-01'
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    return day[:8] + "01"


def compact_date(day: str) -> str:
    """Return a valid YYYY-MM-DD date with its hyphens removed.

    >>> compact_date("2024-03-15")
    '20240315'
    >>> compact_date("1987-11-02")
    '19871102'
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    return day.replace("-", "")


def us_date(day: str) -> str:
    """Rewrite a valid YYYY-MM-DD date as MM/DD/YYYY, keeping leading zeros.

    >>> us_date("2024-03-15")
    '03/15/2024'
    >>> us_date("2010-12-01")
    '12/01/2010'
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    year, month, number = day.split("-")
    return f"{month}/{number}/{year}"


def is_overdue(due: str, today: str) -> bool:
    """Return True if today is later than due. Both are valid YYYY-MM-DD dates.

    >>> is_overdue("2024-03-15", "2024-03-16")
    True
    >>> is_overdue("2024-03-15", "2024-03-15")
    False
    """
    if any(date.fromisoformat(day).isoformat() != day for day in (due, today)):
        raise ValueError("expected YYYY-MM-DD")
    return today > due


def in_same_year(first: str, second: str) -> bool:
    """Return True if two valid YYYY-MM-DD dates are in the same year.

    >>> in_same_year("2024-01-05", "2024-11-20")
    True
    >>> in_same_year("2023-12-31", "2024-01-01")
    False
    """
    if any(date.fromisoformat(day).isoformat() != day for day in (first, second)):
        raise ValueError("expected YYYY-MM-DD")
    return first[:4] == second[:4]


def offer_is_open(start: str, end: str, today: str) -> bool:
    """Return True if today is on or after start and on or before end. All three are valid
    YYYY-MM-DD dates.

    >>> offer_is_open("2024-05-01", "2024-05-10", "2024-05-10")
    True
    >>> offer_is_open("2024-05-01", "2024-08-15", "2024-04-20")
    False
    """
    if any(date.fromisoformat(day).isoformat() != day for day in (start, end, today)):
        raise ValueError("expected YYYY-MM-DD")
    return start <= today <= end


def month_after(month: int) -> int:
    """Return the number of the month that follows month, which is from 1 to 12. December is
    followed by January.

    >>> month_after(4)
    5
    >>> month_after(12)
    1
    """
    if not 1 <= month <= 12:
        raise ValueError("month must be from 1 to 12")
    return month % 12 + 1


def quarter_of(month: int) -> int:
    """Return the quarter of the year, from 1 to 4, that contains month, which is from 1 to 12.

    >>> quarter_of(3)
    1
    >>> quarter_of(10)
    4
    """
    if not 1 <= month <= 12:
        raise ValueError("month must be from 1 to 12")
    return (month - 1) // 3 + 1


def decade_start(year: int) -> int:
    """Round a positive year down to a multiple of 10.

    >>> decade_start(1987)
    1980
    >>> decade_start(2020)
    2020
    """
    if year < 1:
        raise ValueError("year must be positive")
    return year // 10 * 10


def weeks_and_days(days: int) -> tuple[int, int]:
    """Split a non-negative number of days into whole weeks and remaining days.

    >>> weeks_and_days(17)
    (2, 3)
    >>> weeks_and_days(6)
    (0, 6)
    """
    if days < 0:
        raise ValueError("days must not be negative")
    return divmod(days, 7)


def days_until_weekday(today: int, target: int) -> int:
    """Weekdays are numbered from 0 to 6. Return how many days it is from today until the next
    target weekday, or 0 if they are the same.

    >>> days_until_weekday(1, 4)
    3
    >>> days_until_weekday(5, 0)
    2
    """
    if not (0 <= today <= 6 and 0 <= target <= 6):
        raise ValueError("weekdays must be from 0 to 6")
    return (target - today) % 7


def due_date(start: str, days: int) -> str:
    """Return the date that is the given number of days after start. Both dates are valid and
    written YYYY-MM-DD, and days is not negative.

    >>> due_date("2024-01-25", 10)
    '2024-02-04'
    >>> due_date("2023-06-01", 3)
    '2023-06-04'
    """
    if date.fromisoformat(start).isoformat() != start:
        raise ValueError("expected YYYY-MM-DD")
    if days < 0:
        raise ValueError("days must not be negative")
    return (date.fromisoformat(start) + timedelta(days=days)).isoformat()


def falls_on_weekend(day: str) -> bool:
    """Return True if a valid YYYY-MM-DD date is a Saturday or a Sunday.

    >>> falls_on_weekend("2024-03-16")
    True
    >>> falls_on_weekend("2024-03-18")
    False
    """
    if date.fromisoformat(day).isoformat() != day:
        raise ValueError("expected YYYY-MM-DD")
    return date.fromisoformat(day).weekday() >= 5


def age_on(born: str, today: str) -> int:
    """Return the age in whole years on today, which is not before born. Both are valid
    YYYY-MM-DD dates. A 29 February birthday counts as 1 March in other years.

    >>> age_on("1990-06-15", "2024-06-14")
    33
    >>> age_on("2000-01-10", "2020-01-10")
    20
    """
    if any(date.fromisoformat(day).isoformat() != day for day in (born, today)):
        raise ValueError("expected YYYY-MM-DD")
    if today < born:
        raise ValueError("today must not be before born")
    return int(today[:4]) - int(born[:4]) - (today[5:] < born[5:])


def school_year_start(year: int, month: int) -> int:
    """A school year starts in September. Return year if month is 9 or later, and the year
    before otherwise. The month is from 1 to 12.

    >>> school_year_start(2024, 10)
    2024
    >>> school_year_start(2024, 3)
    2023
    """
    if not 1 <= month <= 12:
        raise ValueError("month must be from 1 to 12")
    return year if month >= 9 else year - 1


def card_has_expired(expiry: tuple[int, int], now: tuple[int, int]) -> bool:
    """Both arguments are (month, year) pairs with a month from 1 to 12. Return True if now is
    in a later calendar month than expiry.

    >>> card_has_expired((11, 2023), (2, 2024))
    True
    >>> card_has_expired((5, 2024), (5, 2024))
    False
    """
    if not (1 <= expiry[0] <= 12 and 1 <= now[0] <= 12):
        raise ValueError("months must be from 1 to 12")
    return (now[1], now[0]) > (expiry[1], expiry[0])
