"""Words, names and lists of strings. These problems are model-written."""


def make_hashtags(topics: list[str]) -> list[str]:
    """Return each topic converted to lower case with "#" in front, in the same order.

    >>> make_hashtags(["Travel", "food"])
    ['#travel', '#food']
    >>> make_hashtags(["DIY"])
    ['#diy']
    """
    return ["#" + topic.lower() for topic in topics]


def breadcrumb(pages: list[str]) -> str:
    """Join the page names with " > " between them. An empty list gives an empty string.

    >>> breadcrumb(["Home", "Shop", "Hats"])
    'Home > Shop > Hats'
    >>> breadcrumb(["Home"])
    'Home'
    """
    return " > ".join(pages)


def error_lines(lines: list[str]) -> list[str]:
    """Return the lines that contain "ERROR" in upper case, in their original order.

    >>> error_lines(["INFO up", "ERROR disk", "db ERROR"])
    ['ERROR disk', 'db ERROR']
    >>> error_lines(["no error"])
    []
    """
    return [line for line in lines if "ERROR" in line]


def visible_files(names: list[str]) -> list[str]:
    """Return the names that do not start with ".", in their original order.

    >>> visible_files([".git", "main.py", "a.txt"])
    ['main.py', 'a.txt']
    >>> visible_files([".env"])
    []
    """
    return [name for name in names if not name.startswith(".")]


def count_questions(messages: list[str]) -> int:
    """Count the messages whose last character is "?".

    >>> count_questions(["Ready?", "Yes", "When?"])
    2
    >>> count_questions(["What? No."])
    0
    """
    return sum(message.endswith("?") for message in messages)


def quote_reply(lines: list[str]) -> list[str]:
    """Return the lines with "> " put in front of each one.

    >>> quote_reply(["Hi", "See you"])
    ['> Hi', '> See you']
    >>> quote_reply(["> old"])
    ['> > old']
    """
    return ["> " + line for line in lines]


def telegram_cost(message: str, price: int) -> int:
    """Return the number of whitespace-separated words in message multiplied by price.

    >>> telegram_cost("arriving on monday", 5)
    15
    >>> telegram_cost("all  well", 12)
    24
    """
    return len(message.split()) * price


def on_guest_list(name: str, guests: list[str]) -> bool:
    """Return True if name equals one of the guests once both are converted to lower case.

    >>> on_guest_list("ana", ["Bo", "Ana"])
    True
    >>> on_guest_list("Cy", ["Bo", "Cyrus"])
    False
    """
    return name.lower() in [guest.lower() for guest in guests]


def missing_ingredients(recipe: list[str], pantry: list[str]) -> list[str]:
    """Return the items of recipe that are not in pantry, keeping their order and any repeats.

    >>> missing_ingredients(["milk", "egg", "flour"], ["egg"])
    ['milk', 'flour']
    >>> missing_ingredients(["rice"], ["salt", "rice"])
    []
    """
    return [item for item in recipe if item not in pantry]


def hide_blocked(words: list[str], blocked: list[str]) -> list[str]:
    """Return words with every word that is in blocked replaced by "***". Case matters.

    >>> hide_blocked(["oh", "darn", "it"], ["darn"])
    ['oh', '***', 'it']
    >>> hide_blocked(["Heck", "no"], ["heck"])
    ['Heck', 'no']
    """
    return ["***" if word in blocked else word for word in words]


def mentions(message: str) -> list[str]:
    """Split message on whitespace and return the words that start with "@", in order.

    >>> mentions("thanks @ana and @bo")
    ['@ana', '@bo']
    >>> mentions("mail me@home")
    []
    """
    return [word for word in message.split() if word.startswith("@")]


def title_slug(title: str) -> str:
    """Convert title to lower case, split it on whitespace and join the words with "-".

    >>> title_slug("My First Post")
    'my-first-post'
    >>> title_slug(" Hello,  World")
    'hello,-world'
    """
    return "-".join(title.lower().split())


def dotted_initials(name: str) -> str:
    """Return the first character of each whitespace-separated word in upper case, each followed
    by ".". A name with no words gives an empty string.

    >>> dotted_initials("ada king lovelace")
    'A.K.L.'
    >>> dotted_initials("Plato")
    'P.'
    """
    return "".join(word[0].upper() + "." for word in name.split())


def surname_first(name: str) -> str:
    """Turn a name of exactly two whitespace-separated words, "First Last", into "Last, First".

    >>> surname_first("Grace Hopper")
    'Hopper, Grace'
    >>> surname_first("Li Wei")
    'Wei, Li'
    """
    first, last = name.split()
    return f"{last}, {first}"


def spoken_list(items: list[str]) -> str:
    """Join the items with ", ", but put " and " between the last two. One item is returned as
    it is, and no items give an empty string.

    >>> spoken_list(["tea", "milk", "jam"])
    'tea, milk and jam'
    >>> spoken_list(["tea", "milk"])
    'tea and milk'
    """
    if len(items) < 2:
        return "".join(items)
    return ", ".join(items[:-1]) + " and " + items[-1]


def command_word(line: str) -> str:
    """Return the first whitespace-separated word of line in lower case, or an empty string if
    line has no words.

    >>> command_word("OPEN the door")
    'open'
    >>> command_word("  quit")
    'quit'
    """
    words = line.split()
    return words[0].lower() if words else ""


def next_speaker(names: list[str], current: str) -> str:
    """Return the name after the first occurrence of current in names, going back to the first
    name after the last. The name current is in the list.

    >>> next_speaker(["Al", "Bo", "Cy"], "Al")
    'Bo'
    >>> next_speaker(["Al", "Bo", "Cy"], "Cy")
    'Al'
    """
    return names[(names.index(current) + 1) % len(names)]


def toggle_tag(tags: list[str], tag: str) -> list[str]:
    """If tag is in tags, return the list without any occurrence of it. Otherwise return the
    list with tag added at the end.

    >>> toggle_tag(["work", "urgent"], "work")
    ['urgent']
    >>> toggle_tag(["work"], "home")
    ['work', 'home']
    """
    return [other for other in tags if other != tag] if tag in tags else [*tags, tag]
