"""Look-ups, stock and settings in dictionaries. These problems are model-written."""


def stock_of(stock: dict[str, int], item: str) -> int:
    """Return the count of item in stock, or 0 if it is not there.

    >>> stock_of({"pen": 4, "ink": 2}, "pen")
    4
    >>> stock_of({"pen": 4}, "pad")
    0
    """
    return stock.get(item, 0)


def sold_out(stock: dict[str, int]) -> list[str]:
    """Return a sorted list of the items whose count is 0.

    >>> sold_out({"tea": 0, "jam": 3, "egg": 0})
    ['egg', 'tea']
    >>> sold_out({"jam": 1})
    []
    """
    return sorted(item for item, count in stock.items() if count == 0)


def translate_words(words: list[str], glossary: dict[str, str]) -> list[str]:
    """Replace each word with its value in glossary. Words that are not in glossary stay as they
    are.

    >>> translate_words(["red", "car"], {"red": "rojo"})
    ['rojo', 'car']
    >>> translate_words(["no", "no"], {"no": "non", "yes": "oui"})
    ['non', 'non']
    """
    return [glossary.get(word, word) for word in words]


def order_cost(order: list[str], menu: dict[str, int]) -> int:
    """Add up the menu price of every item in order. Items that are not on the menu cost 0.

    >>> order_cost(["tea", "bun", "tea"], {"tea": 200, "bun": 150})
    550
    >>> order_cost(["water"], {"tea": 200})
    0
    """
    return sum(menu.get(item, 0) for item in order)


def add_to_cart(cart: dict[str, int], item: str) -> dict[str, int]:
    """Return a copy of cart with the count of item increased by 1. A new item gets a count of
    1.

    >>> add_to_cart({"pen": 2}, "pen")
    {'pen': 3}
    >>> add_to_cart({"pen": 2}, "ink")
    {'pen': 2, 'ink': 1}
    """
    return {**cart, item: cart.get(item, 0) + 1}


def missing_fields(form: dict[str, str], required: list[str]) -> list[str]:
    """Return the names in required that are not keys of form, keeping their order and any
    repeats.

    >>> missing_fields({"name": "Al"}, ["name", "phone", "city"])
    ['phone', 'city']
    >>> missing_fields({"name": ""}, ["name"])
    []
    """
    return [name for name in required if name not in form]


def hide_password(record: dict[str, str]) -> dict[str, str]:
    """Return a copy of record in which the value of the key "password", if there is one, is
    "***".

    >>> hide_password({"user": "al", "password": "abc"})
    {'user': 'al', 'password': '***'}
    >>> hide_password({"user": "bo"})
    {'user': 'bo'}
    """
    return {key: "***" if key == "password" else value for key, value in record.items()}


def count_attending(replies: dict[str, str]) -> int:
    """Count the values in replies that are exactly "yes".

    >>> count_attending({"Al": "yes", "Bo": "no", "Cy": "yes"})
    2
    >>> count_attending({"Di": "maybe"})
    0
    """
    return sum(reply == "yes" for reply in replies.values())


def scale_recipe(recipe: dict[str, int], batches: int) -> dict[str, int]:
    """Return a copy of recipe with every amount multiplied by batches.

    >>> scale_recipe({"egg": 2, "flour": 150}, 3)
    {'egg': 6, 'flour': 450}
    >>> scale_recipe({"rice": 80}, 2)
    {'rice': 160}
    """
    return {name: amount * batches for name, amount in recipe.items()}


def enabled_features(flags: dict[str, bool]) -> list[str]:
    """Return a sorted list of the keys whose value is True.

    >>> enabled_features({"sync": True, "beta": False, "dark": True})
    ['dark', 'sync']
    >>> enabled_features({"beta": False})
    []
    """
    return sorted(name for name, enabled in flags.items() if enabled)


def has_permission(grants: dict[str, list[str]], user: str, action: str) -> bool:
    """Return True if action is in the user's list in grants. An unknown user has no
    permissions.

    >>> has_permission({"al": ["read", "edit"]}, "al", "edit")
    True
    >>> has_permission({"al": ["read"]}, "bo", "read")
    False
    """
    return action in grants.get(user, [])


def class_sizes(classes: dict[str, list[str]]) -> dict[str, int]:
    """Return a dictionary that maps each class to the length of its list of pupils.

    >>> class_sizes({"art": ["Al", "Bo"], "gym": []})
    {'art': 2, 'gym': 0}
    >>> class_sizes({"math": ["Cy"]})
    {'math': 1}
    """
    return {name: len(pupils) for name, pupils in classes.items()}


def can_fill_order(order: dict[str, int], stock: dict[str, int]) -> bool:
    """Return True if stock has at least the ordered count of every item. An item missing from
    stock counts as 0, and an empty order gives True.

    >>> can_fill_order({"pen": 2}, {"pen": 2, "ink": 1})
    True
    >>> can_fill_order({"pen": 1, "pad": 1}, {"pen": 5})
    False
    """
    return all(stock.get(item, 0) >= count for item, count in order.items())


def changed_settings(old: dict[str, int], new: dict[str, int]) -> list[str]:
    """Return a sorted list of the keys that are in both dictionaries but have different values.

    >>> changed_settings({"size": 12, "zoom": 1}, {"size": 14, "zoom": 1})
    ['size']
    >>> changed_settings({"size": 12}, {"zoom": 2})
    []
    """
    return sorted(key for key in old if key in new and old[key] != new[key])


def cheapest_shop(prices: dict[str, int]) -> str:
    """Return the key with the lowest price in a non-empty dictionary. On a tie, return the key
    that comes first in sorted order.

    >>> cheapest_shop({"mart": 250, "corner": 199})
    'corner'
    >>> cheapest_shop({"west": 100, "east": 100, "mall": 120})
    'east'
    """
    return min(prices, key=lambda shop: (prices[shop], shop))


def over_budget(spent: dict[str, int], budget: dict[str, int]) -> dict[str, int]:
    """Map each category in spent that exceeds its budget to the amount by which it does. A
    category missing from budget has a budget of 0.

    >>> over_budget({"food": 120, "bus": 30}, {"food": 100, "bus": 30})
    {'food': 20}
    >>> over_budget({"games": 15}, {"food": 50})
    {'games': 15}
    """
    excess = {name: amount - budget.get(name, 0) for name, amount in spent.items()}
    return {name: amount for name, amount in excess.items() if amount > 0}


def query_string(params: dict[str, str]) -> str:
    """Write each entry as key=value, in sorted order of the keys, and join them with "&".
    Nothing is escaped, and no entries give an empty string.

    >>> query_string({"q": "tea", "page": "2"})
    'page=2&q=tea'
    >>> query_string({"id": "7"})
    'id=7'
    """
    return "&".join(f"{key}={params[key]}" for key in sorted(params))


def still_inside(events: list[tuple[str, bool]]) -> list[str]:
    """Each event is a name with True for entering or False for leaving. Return a sorted list of
    the distinct names whose last event is True.

    >>> still_inside([("bo", True), ("al", True), ("bo", False)])
    ['al']
    >>> still_inside([("cy", False), ("cy", True), ("al", True)])
    ['al', 'cy']
    """
    return sorted(name for name, inside in dict(events).items() if inside)
