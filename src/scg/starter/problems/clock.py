"""Times of day and durations. These problems are model-written."""

import re


def minutes_since_midnight(time: str) -> int:
    """Return the number of minutes since midnight for a 24-hour HH:MM time.

    >>> minutes_since_midnight("01:30")
    90
    >>> minutes_since_midnight("13:05")
    785
    """
    if not re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", time):
        raise ValueError("expected HH:MM")
    return int(time[:2]) * 60 + int(time[3:])


def hour_of(time: str) -> int:
    """Return the hour of a 24-hour HH:MM time as an integer.

    >>> hour_of("09:45")
    9
    >>> hour_of("21:00")
    21
    """
    if not re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", time):
        raise ValueError("expected HH:MM")
    return int(time[:2])


def is_on_the_hour(time: str) -> bool:
    """Return True if the minutes of a 24-hour HH:MM time are 00.

    >>> is_on_the_hour("14:00")
    True
    >>> is_on_the_hour("00:30")
    False
    """
    if not re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", time):
        raise ValueError("expected HH:MM")
    return time.endswith(":00")


def clock_face(hour: int, minute: int) -> str:
    """Format an hour (0 to 23) and a minute (0 to 59) as HH:MM with leading zeros.

    >>> clock_face(9, 5)
    '09:05'
    >>> clock_face(17, 30)
    '17:30'
    """
    if not (0 <= hour <= 23 and 0 <= minute <= 59):
        raise ValueError("not a time of day")
    return f"{hour:02d}:{minute:02d}"


def track_length(seconds: int) -> str:
    """Format a non-negative number of seconds as minutes, a colon and two digits of seconds.
    The minutes are not padded and may exceed 59.

    >>> track_length(185)
    '3:05'
    >>> track_length(42)
    '0:42'
    """
    if seconds < 0:
        raise ValueError("seconds must not be negative")
    return f"{seconds // 60}:{seconds % 60:02d}"


def hour_after(hour: int, wait: int) -> int:
    """Return the hour on a 24-hour clock wait hours after hour. The hour is from 0 to 23 and
    wait is not negative.

    >>> hour_after(9, 3)
    12
    >>> hour_after(22, 5)
    3
    """
    if not 0 <= hour <= 23 or wait < 0:
        raise ValueError("hour must be from 0 to 23 and wait not negative")
    return (hour + wait) % 24


def greeting_for_hour(hour: int) -> str:
    """Return "morning" for an hour below 12, "afternoon" for 12 to 17 and "evening" for 18 or
    later. The hour is from 0 to 23.

    >>> greeting_for_hour(8)
    'morning'
    >>> greeting_for_hour(18)
    'evening'
    """
    if not 0 <= hour <= 23:
        raise ValueError("hour must be from 0 to 23")
    if hour < 12:
        return "morning"
    return "afternoon" if hour < 18 else "evening"


def overtime_hours(worked: int) -> int:
    """Return the number of hours worked beyond 40, or 0 if there are none.

    >>> overtime_hours(46)
    6
    >>> overtime_hours(32)
    0
    """
    return max(0, worked - 40)


def roasting_minutes(kilos: int) -> int:
    """Return the cooking time for a positive weight: 45 minutes per kilo plus 20 minutes.

    >>> roasting_minutes(2)
    110
    >>> roasting_minutes(1)
    65
    """
    if kilos < 1:
        raise ValueError("kilos must be positive")
    return 45 * kilos + 20


def login_timed_out(last_seen: int, now: int, timeout: int) -> bool:
    """Return True if now minus last_seen is greater than timeout.

    >>> login_timed_out(100, 200, 60)
    True
    >>> login_timed_out(100, 160, 60)
    False
    """
    return now - last_seen > timeout


def arrived_late(expected: str, actual: str) -> bool:
    """Return True if actual is later than expected. Both are 24-hour HH:MM times on the same
    day.

    >>> arrived_late("09:00", "09:10")
    True
    >>> arrived_late("14:30", "14:30")
    False
    """
    if not all(re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", time) for time in (expected, actual)):
        raise ValueError("expected HH:MM")
    return actual > expected


def booked_minutes(meetings: list[tuple[int, int]]) -> int:
    """Each meeting is a (start, end) pair in minutes, with start not after end. Return the sum
    of their lengths, even if they overlap; no meetings give 0.

    >>> booked_minutes([(60, 90), (120, 180)])
    90
    >>> booked_minutes([(0, 15)])
    15
    """
    if any(start > end for start, end in meetings):
        raise ValueError("a meeting must not end before it starts")
    return sum(end - start for start, end in meetings)


def billable_minutes(minutes: int) -> int:
    """Round a non-negative number of minutes up to a multiple of 15.

    >>> billable_minutes(20)
    30
    >>> billable_minutes(45)
    45
    """
    if minutes < 0:
        raise ValueError("minutes must not be negative")
    return (minutes + 14) // 15 * 15


def twelve_hour_label(hour: int) -> str:
    """Write an hour from 0 to 23 on the 12-hour clock, followed by "am" or "pm". Midnight is
    "12am" and noon is "12pm".

    >>> twelve_hour_label(9)
    '9am'
    >>> twelve_hour_label(15)
    '3pm'
    """
    if not 0 <= hour <= 23:
        raise ValueError("hour must be from 0 to 23")
    return str(hour % 12 or 12) + ("am" if hour < 12 else "pm")


def minutes_asleep(bedtime: str, alarm: str) -> int:
    """Return the minutes from bedtime until the clock next shows alarm, which may be on the
    next day. Both are 24-hour HH:MM times, and equal times give 0.

    >>> minutes_asleep("23:00", "06:30")
    450
    >>> minutes_asleep("13:10", "13:40")
    30
    """
    if not all(re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", time) for time in (bedtime, alarm)):
        raise ValueError("expected HH:MM")
    hours = int(alarm[:2]) - int(bedtime[:2])
    return (hours * 60 + int(alarm[3:]) - int(bedtime[3:])) % 1440


def next_departure(departures: list[int], now: int) -> int | None:
    """Return the smallest departure time that is at or after now, or None if there is none. The
    list may be in any order.

    >>> next_departure([700, 615, 900], 620)
    700
    >>> next_departure([300, 450], 300)
    300
    """
    return min((time for time in departures if time >= now), default=None)


def workout_seconds(rounds: int, work: int, rest: int) -> int:
    """Return the total length of a workout whose rounds last work seconds each, with rest
    seconds between rounds but not after the last. No argument is negative, and zero rounds take
    0 seconds.

    >>> workout_seconds(3, 30, 10)
    110
    >>> workout_seconds(1, 45, 15)
    45
    """
    if min(rounds, work, rest) < 0:
        raise ValueError("arguments must not be negative")
    return rounds * work + max(0, rounds - 1) * rest


def is_quiet_hour(hour: int) -> bool:
    """Return True if hour, which is from 0 to 23, is 22 or later or is before 7.

    >>> is_quiet_hour(23)
    True
    >>> is_quiet_hour(7)
    False
    """
    if not 0 <= hour <= 23:
        raise ValueError("hour must be from 0 to 23")
    return hour >= 22 or hour < 7
