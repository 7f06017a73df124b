"""Reading values out of strings. These problems are model-written."""

import re


def email_domain(address: str) -> str:
    """Return the part after the "@" in an address that contains exactly one "@".

    >>> email_domain("ana@example.org")
    'example.org'
    >>> email_domain("b.lee@mail.net")
    'mail.net'
    """
    _, domain = address.split("@")
    return domain


def parse_percent(text: str) -> int:
    """Return the integer in a string made of digits followed by "%".

    >>> parse_percent("45%")
    45
    >>> parse_percent("100%")
    100
    """
    if not re.fullmatch(r"[0-9]+%", text):
        raise ValueError("text is not in the expected format")
    return int(text[:-1])


def parse_grouped_number(text: str) -> int:
    """Convert a string of digits, with optional commas between them, to an integer.

    >>> parse_grouped_number("1,234,567")
    1234567
    >>> parse_grouped_number("980")
    980
    """
    if not re.fullmatch(r"[0-9]+(,[0-9]+)*", text):
        raise ValueError("text is not in the expected format")
    return int(text.replace(",", ""))


def parse_resolution(text: str) -> tuple[int, int]:
    """Parse two runs of digits joined by "x" into a (width, height) pair of integers.

    >>> parse_resolution("1920x1080")
    (1920, 1080)
    >>> parse_resolution("64x48")
    (64, 48)
    """
    if not re.fullmatch(r"[0-9]+x[0-9]+", text):
        raise ValueError("text is not in the expected format")
    width, height = text.split("x")
    return int(width), int(height)


def major_version(version: str) -> int:
    """Return the first number of a version made of runs of digits separated by dots.

    >>> major_version("3.11.7")
    3
    >>> major_version("12.0")
    12
    """
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)*", version):
        raise ValueError("version is not in the expected format")
    return int(version.split(".")[0])


def means_yes(answer: str) -> bool:
    """Return True if answer is "y" or "yes" after it is stripped of surrounding whitespace and
    converted to lower case.

    >>> means_yes(" YES ")
    True
    >>> means_yes("y")
    True
    >>> means_yes("yeah")
    False
    """
    return answer.strip().lower() in ("y", "yes")


def url_without_query(url: str) -> str:
    """Return the part of url before the first "?", or all of url if it has no "?".

    >>> url_without_query("/search?q=tea")
    '/search'
    >>> url_without_query("/about")
    '/about'
    """
    return url.partition("?")[0]


def last_path_part(path: str) -> str:
    """Return everything after the last "/" in path, or all of path if it has no "/".

    >>> last_path_part("home/ana/notes.txt")
    'notes.txt'
    >>> last_path_part("photo.png")
    'photo.png'
    """
    return path.rpartition("/")[2]


def split_recipients(line: str) -> list[str]:
    """Split line at every ";" and strip the whitespace around each part. Keep empty parts, so
    an empty line gives [""].

    >>> split_recipients("ana; bo ;cy")
    ['ana', 'bo', 'cy']
    >>> split_recipients("di;")
    ['di', '']
    """
    return [part.strip() for part in line.split(";")]


def invoice_number(code: str) -> int:
    """Return the number in a code made of "INV-" followed by digits.

    >>> invoice_number("INV-0042")
    42
    >>> invoice_number("INV-1300")
    1300
    """
    if not re.fullmatch(r"INV-[0-9]+", code):
        raise ValueError("code is not in the expected format")
    return int(code[4:])


def goals_in_match(score: str) -> int:
    """Return the sum of the two numbers in a score written as digits, "-" and digits.

    >>> goals_in_match("3-1")
    4
    >>> goals_in_match("0-10")
    10
    """
    if not re.fullmatch(r"[0-9]+-[0-9]+", score):
        raise ValueError("score is not in the expected format")
    home, away = score.split("-")
    return int(home) + int(away)


def parse_seat(seat: str) -> tuple[int, str]:
    """Split a seat made of digits followed by one capital letter into its row number and
    letter.

    >>> parse_seat("12C")
    (12, 'C')
    >>> parse_seat("7A")
    (7, 'A')
    """
    if not re.fullmatch(r"[0-9]+[A-Z]", seat):
        raise ValueError("seat is not in the expected format")
    return int(seat[:-1]), seat[-1]


def parse_setting(line: str) -> tuple[str, str]:
    """Split line at its first "=" and return the key and the value, each stripped of
    surrounding whitespace. The line contains at least one "=".

    >>> parse_setting("color = blue")
    ('color', 'blue')
    >>> parse_setting("rule=a=b")
    ('rule', 'a=b')
    """
    key, value = line.split("=", 1)
    return key.strip(), value.strip()


def bump_patch(version: str) -> str:
    """Add 1 to the last number of a version made of three numbers separated by dots. The
    numbers have no leading zeros.

    >>> bump_patch("1.4.2")
    '1.4.3'
    >>> bump_patch("2.0.9")
    '2.0.10'
    """
    if not re.fullmatch(r"((0|[1-9][0-9]*)\.){2}(0|[1-9][0-9]*)", version):
        raise ValueError("version is not in the expected format")
    head, _, patch = version.rpartition(".")
    return f"{head}.{int(patch) + 1}"


def parse_timeout(text: str) -> int:
    """Convert digits followed by "s" (seconds), "m" (minutes) or "h" (hours) to seconds.

    >>> parse_timeout("45s")
    45
    >>> parse_timeout("5m")
    300
    >>> parse_timeout("2h")
    7200
    """
    if not re.fullmatch(r"[0-9]+[smh]", text):
        raise ValueError("text is not in the expected format")
    return int(text[:-1]) * {"s": 1, "m": 60, "h": 3600}[text[-1]]


def heading_level(line: str) -> int:
    """Return the number of "#" characters in a row at the very start of line.

    >>> heading_level("## Setup")
    2
    >>> heading_level("Item #1")
    0
    """
    return len(line) - len(line.lstrip("#"))


def host_and_port(address: str) -> tuple[str, int]:
    """Split "host:port" into the host and the integer port, using port 80 if there is no colon.
    The host is not empty and has no colon, and the port is made of digits.

    >>> host_and_port("example.org:8080")
    ('example.org', 8080)
    >>> host_and_port("printer")
    ('printer', 80)
    """
    if not re.fullmatch(r"[^:]+(:[0-9]+)?", address):
        raise ValueError("address is not in the expected format")
    host, _, port = address.partition(":")
    return host, int(port) if port else 80


def count_printed_pages(ranges: str) -> int:
    """Count the pages in a comma-separated list of page numbers and inclusive ranges such as
    "2-5", written without spaces. No range runs backwards, and a page listed twice counts
    twice.

    >>> count_printed_pages("1-3,7")
    4
    >>> count_printed_pages("10,12-13,2")
    4
    """
    if not re.fullmatch(r"[0-9]+(-[0-9]+)?(,[0-9]+(-[0-9]+)?)*", ranges):
        raise ValueError("ranges is not in the expected format")
    total = 0
    for part in ranges.split(","):
        ends = [int(number) for number in part.split("-")]
        if ends[0] > ends[-1]:
            raise ValueError("a range must not run backwards")
        total += ends[-1] - ends[0] + 1
    return total
