"""Everyday arithmetic on whole numbers. These problems are model-written."""


def league_points(wins: int, draws: int) -> int:
    """Return a team's points: 3 for each win and 1 for each draw.

    >>> league_points(4, 2)
    14
    >>> league_points(0, 5)
    5
    """
    return 3 * wins + draws


def height_in_inches(feet: int, inches: int) -> int:
    """Return a height given in feet and inches as a number of inches. A foot is 12 inches.

    >>> height_in_inches(5, 10)
    70
    >>> height_in_inches(6, 0)
    72
    """
    return feet * 12 + inches


def leftover_sweets(sweets: int, children: int) -> int:
    """Return how many sweets are left after each child gets the same, largest possible, whole
    number. The number of sweets is not negative and there is at least one child.

    >>> leftover_sweets(17, 5)
    2
    >>> leftover_sweets(12, 4)
    0
    """
    if sweets < 0 or children < 1:
        raise ValueError("sweets must not be negative and children must be positive")
    return sweets % children


def full_egg_boxes(eggs: int) -> int:
    """Return how many boxes of 6 can be completely filled with a non-negative number of eggs.

    >>> full_egg_boxes(20)
    3
    >>> full_egg_boxes(5)
    0
    """
    if eggs < 0:
        raise ValueError("eggs must not be negative")
    return eggs // 6


def adjust_volume(volume: int, change: int) -> int:
    """Return volume plus change, limited to the range from 0 to 100.

    >>> adjust_volume(50, 20)
    70
    >>> adjust_volume(95, 10)
    100
    >>> adjust_volume(5, -30)
    0
    """
    return max(0, min(100, volume + change))


def within_tolerance(measured: int, target: int, tolerance: int) -> bool:
    """Return True if the absolute difference between measured and target is at most tolerance.

    >>> within_tolerance(98, 100, 2)
    True
    >>> within_tolerance(105, 100, 3)
    False
    """
    return abs(measured - target) <= tolerance


def photo_orientation(width: int, height: int) -> str:
    """Return "landscape" if width is greater than height, "portrait" if it is smaller, and
    "square" if they are equal.

    >>> photo_orientation(800, 600)
    'landscape'
    >>> photo_orientation(50, 50)
    'square'
    """
    if width == height:
        return "square"
    return "landscape" if width > height else "portrait"


def passengers_after_stop(on_board: int, got_off: int, got_on: int) -> int:
    """Return the number of passengers on a bus after some got off and others got on.

    >>> passengers_after_stop(20, 5, 3)
    18
    >>> passengers_after_stop(8, 0, 6)
    14
    """
    return on_board - got_off + got_on


def units_to_reorder(stock: int, target: int) -> int:
    """Return how many units must be added to stock to reach target, or 0 if stock is already at
    or above it.

    >>> units_to_reorder(3, 10)
    7
    >>> units_to_reorder(12, 10)
    0
    """
    return max(0, target - stock)


def has_majority(votes: int, total: int) -> bool:
    """Return True if votes is strictly more than half of total.

    >>> has_majority(6, 10)
    True
    >>> has_majority(5, 10)
    False
    """
    return 2 * votes > total


def thermostat_action(temperature: int, target: int) -> str:
    """Return "heat" if temperature is more than 2 below target, "cool" if it is more than 2
    above target, and "off" otherwise.

    >>> thermostat_action(16, 20)
    'heat'
    >>> thermostat_action(22, 20)
    'off'
    """
    if temperature < target - 2:
        return "heat"
    return "cool" if temperature > target + 2 else "off"


def framed_size(width: int, height: int, border: int) -> tuple[int, int]:
    """Return the (width, height) of a picture after a border is added on all four sides.

    >>> framed_size(30, 20, 2)
    (34, 24)
    >>> framed_size(10, 15, 5)
    (20, 25)
    """
    return width + 2 * border, height + 2 * border


def buses_needed(people: int, seats: int) -> int:
    """Return the fewest buses that can carry all the people when each bus has the given number
    of seats. The number of people is not negative and seats is positive.

    >>> buses_needed(101, 50)
    3
    >>> buses_needed(40, 20)
    2
    """
    if people < 0 or seats < 1:
        raise ValueError("people must not be negative and seats must be positive")
    return (people + seats - 1) // seats


def cakes_possible(eggs: int, flour: int) -> int:
    """A cake needs 3 eggs and 200 grams of flour. Return how many whole cakes can be made from
    the given non-negative amounts.

    >>> cakes_possible(10, 450)
    2
    >>> cakes_possible(4, 1000)
    1
    """
    if eggs < 0 or flour < 0:
        raise ValueError("amounts must not be negative")
    return min(eggs // 3, flour // 200)


def percent_done(done: int, total: int) -> int:
    """Return done as a percentage of total, rounded down, or 100 if total is 0. The value of
    done is from 0 to total.

    >>> percent_done(2, 3)
    66
    >>> percent_done(5, 20)
    25
    """
    if not 0 <= done <= total:
        raise ValueError("done must be from 0 to total")
    return done * 100 // total if total else 100


def compass_turn(heading: int, turn: int) -> int:
    """Add turn, which may be negative, to heading and return the result in degrees from 0 to
    359.

    >>> compass_turn(350, 20)
    10
    >>> compass_turn(10, -30)
    340
    """
    return (heading + turn) % 360


def fits_through_slot(item: tuple[int, int], slot: tuple[int, int]) -> bool:
    """Both arguments are (width, height) pairs. Return True if neither side of item exceeds the
    matching side of slot, either as given or with the item's sides swapped.

    >>> fits_through_slot((30, 10), (12, 30))
    True
    >>> fits_through_slot((20, 20), (25, 15))
    False
    """
    return min(item) <= min(slot) and max(item) <= max(slot)


def floors_travelled(start: int, end: int) -> int:
    """Return how many floors a lift moves between start and end. There is no floor 0, so floor
    -1 is directly below floor 1.

    >>> floors_travelled(7, 2)
    5
    >>> floors_travelled(-1, 3)
    3
    """
    if start == 0 or end == 0:
        raise ValueError("there is no floor 0")
    return abs(end - start) - ((start < 0) != (end < 0))
