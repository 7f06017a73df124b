"""Editing and checking short strings. These problems are model-written."""


def ensure_trailing_slash(path: str) -> str:
    """Return path with "/" added at the end, unless it already ends with "/".

    >>> ensure_trailing_slash("docs")
    'docs/'
    >>> ensure_trailing_slash("docs/img/")
    'docs/img/'
    """
    return path if path.endswith("/") else path + "/"


def tabs_to_spaces(text: str) -> str:
    r"""Replace every tab character in text with exactly four spaces.

    >>> tabs_to_spaces("a\tb")
    'a    b'
    >>> tabs_to_spaces("\t\tend")
    '        end'
    """
    return text.replace("\t", "    ")


def is_comment_line(line: str) -> bool:
    """Return True if line starts with "#" after any leading whitespace is removed.

    >>> is_comment_line("  # note")
    True
    >>> is_comment_line("x = 1 # note")
    False
    """
    return line.lstrip().startswith("#")


def same_username(first: str, second: str) -> bool:
    """Return True if the two names are equal once both are converted to lower case.

    >>> same_username("Maria", "maria")
    True
    >>> same_username("tom", "tim")
    False
    """
    return first.lower() == second.lower()


def clean_email(address: str) -> str:
    """Remove leading and trailing whitespace from address and convert it to lower case.

    >>> clean_email("  Ana@Mail.com ")
    'ana@mail.com'
    >>> clean_email("BOB@X.ORG")
    'bob@x.org'
    """
    return address.strip().lower()


def is_blank_answer(answer: str) -> bool:
    """Return True if answer is empty or contains only whitespace.

    >>> is_blank_answer("   ")
    True
    >>> is_blank_answer(" no ")
    False
    """
    return not answer.strip()


def display_name(nickname: str, full_name: str) -> str:
    """Return nickname, or full_name if nickname is the empty string.

    >>> display_name("Sam", "Samuel Ortiz")
    'Sam'
    >>> display_name("", "Lena Park")
    'Lena Park'
    """
    return nickname or full_name


def forward_slashes(path: str) -> str:
    r"""Replace every backslash in path with a forward slash.

    >>> forward_slashes("docs\\notes.txt")
    'docs/notes.txt'
    >>> forward_slashes("a/b\\c")
    'a/b/c'
    """
    return path.replace("\\", "/")


def reply_subject(subject: str) -> str:
    """Put "Re: " in front of subject, unless it already starts with exactly "Re: ".

    >>> reply_subject("Lunch")
    'Re: Lunch'
    >>> reply_subject("Re: Lunch")
    'Re: Lunch'
    """
    return subject if subject.startswith("Re: ") else "Re: " + subject


def characters_left(message: str, limit: int) -> int:
    """Return limit minus the length of message, or 0 if that would be negative.

    >>> characters_left("hello", 20)
    15
    >>> characters_left("good morning", 5)
    0
    """
    return max(0, limit - len(message))


def is_photo_file(name: str) -> bool:
    """Return True if name ends with ".jpg" or ".png", in any mix of upper and lower case.

    >>> is_photo_file("beach.JPG")
    True
    >>> is_photo_file("logo.png")
    True
    >>> is_photo_file("notes.txt")
    False
    """
    return name.lower().endswith((".jpg", ".png"))


def fill_in_name(template: str, name: str) -> str:
    """Replace every "{name}" in template with name. Leave everything else as it is.

    >>> fill_in_name("Dear {name},", "Ivy")
    'Dear Ivy,'
    >>> fill_in_name("{name} owes {sum}", "Al")
    'Al owes {sum}'
    """
    return template.replace("{name}", name)


def shorten_preview(text: str, limit: int) -> str:
    """If text is longer than limit characters, return its first limit characters followed by
    "...". Otherwise return text unchanged. The limit is not negative.

    >>> shorten_preview("See you tomorrow", 7)
    'See you...'
    >>> shorten_preview("Hi", 5)
    'Hi'
    """
    if limit < 0:
        raise ValueError("limit must not be negative")
    return text[:limit] + "..." if len(text) > limit else text


def mask_card(number: str) -> str:
    """Replace every character except the last four with "*". A string of four characters or
    fewer is returned unchanged.

    >>> mask_card("12345678")
    '****5678'
    >>> mask_card("987")
    '987'
    """
    return "*" * (len(number) - 4) + number[-4:]


def upper_first(text: str) -> str:
    """Convert the first character of text to upper case and leave the rest unchanged. An empty
    string stays empty.

    >>> upper_first("meet at noon")
    'Meet at noon'
    >>> upper_first("ask NASA")
    'Ask NASA'
    """
    return text[:1].upper() + text[1:]


def end_sentence(text: str) -> str:
    """Add "." to the end of text unless it already ends with ".", "!" or "?". An empty string
    stays empty.

    >>> end_sentence("Thanks")
    'Thanks.'
    >>> end_sentence("Really?")
    'Really?'
    """
    return text if not text or text.endswith((".", "!", "?")) else text + "."


def unquote_once(text: str) -> str:
    """If text has at least two characters and both starts and ends with a double quote, remove
    those two quotes. Otherwise return text unchanged.

    >>> unquote_once('"hello"')
    'hello'
    >>> unquote_once('say "hi"')
    'say "hi"'
    """
    if len(text) >= 2 and text[0] == text[-1] == '"':
        return text[1:-1]
    return text


def drop_www(host: str) -> str:
    """Remove "www." from the start of host, once, if it is there.

    >>> drop_www("www.example.org")
    'example.org'
    >>> drop_www("wiki.example.org")
    'wiki.example.org'
    """
    return host.removeprefix("www.")
