"""Lists of readings, scores and items. These problems are model-written."""


def frost_days(temperatures: list[int]) -> int:
    """Count the temperatures that are 0 or lower.

    >>> frost_days([3, 0, -2, 5])
    2
    >>> frost_days([8, 12])
    0
    """
    return sum(temperature <= 0 for temperature in temperatures)


def cap_readings(readings: list[int], ceiling: int) -> list[int]:
    """Return the readings with every value above ceiling replaced by ceiling.

    >>> cap_readings([4, 12, 9], 10)
    [4, 10, 9]
    >>> cap_readings([7, 8], 5)
    [5, 5]
    """
    return [min(reading, ceiling) for reading in readings]


def fill_missing(values: list[int | None], default: int) -> list[int]:
    """Return the values with every None replaced by default.

    >>> fill_missing([1, None, 0], 9)
    [1, 9, 0]
    >>> fill_missing([None, 4, None], 2)
    [2, 4, 2]
    """
    return [default if value is None else value for value in values]


def met_goal_every_day(steps: list[int], goal: int) -> bool:
    """Return True if every step count is at least goal. An empty list gives True.

    >>> met_goal_every_day([8000, 9500], 8000)
    True
    >>> met_goal_every_day([9000, 4000, 7000], 5000)
    False
    """
    return all(count >= goal for count in steps)


def lift_overloaded(weights: list[int], limit: int) -> bool:
    """Return True if the weights add up to more than limit.

    >>> lift_overloaded([80, 75, 90], 240)
    True
    >>> lift_overloaded([60, 40], 100)
    False
    """
    return sum(weights) > limit


def curve_marks(marks: list[int], bonus: int) -> list[int]:
    """Add bonus to every mark, but let no result be higher than 100.

    >>> curve_marks([70, 98], 5)
    [75, 100]
    >>> curve_marks([40, 55, 90], 10)
    [50, 65, 100]
    """
    return [min(100, mark + bonus) for mark in marks]


def free_seats(taken: list[bool]) -> list[int]:
    """Return the indexes, counted from 0, at which taken is False, in increasing order.

    >>> free_seats([True, False, False])
    [1, 2]
    >>> free_seats([True, True])
    []
    """
    return [index for index, seat in enumerate(taken) if not seat]


def serve_customer(queue: list[str]) -> list[str]:
    """Return the queue without its first name. An empty queue stays empty.

    >>> serve_customer(["Al", "Bo", "Cy"])
    ['Bo', 'Cy']
    >>> serve_customer(["Di"])
    []
    """
    return queue[1:]


def subscribe(members: list[str], name: str) -> list[str]:
    """Return members with name added at the end, or unchanged if name is already in it.

    >>> subscribe(["bo", "al"], "cy")
    ['bo', 'al', 'cy']
    >>> subscribe(["bo", "al"], "bo")
    ['bo', 'al']
    """
    return list(members) if name in members else [*members, name]


def next_ticket_number(used: list[int]) -> int:
    """Return one more than the largest number in used, or 1 if used is empty.

    >>> next_ticket_number([3, 7, 5])
    8
    >>> next_ticket_number([])
    1
    """
    return max(used, default=0) + 1


def passing_students(results: list[tuple[str, int]], pass_mark: int) -> list[str]:
    """Given (name, mark) pairs, return the names whose mark is at least pass_mark, in order.

    >>> passing_students([("Al", 50), ("Bo", 42), ("Cy", 77)], 50)
    ['Al', 'Cy']
    >>> passing_students([("Di", 30)], 40)
    []
    """
    return [name for name, mark in results if mark >= pass_mark]


def weight_change(weights: list[int]) -> int:
    """Return the last weight minus the first weight. The list is not empty.

    >>> weight_change([82, 81, 79])
    -3
    >>> weight_change([60, 64])
    4
    """
    return weights[-1] - weights[0]


def latest_entries(log: list[str], count: int) -> list[str]:
    """Return the last count entries of log in order, or all of them if there are fewer. The
    count is not negative, and 0 gives an empty list.

    >>> latest_entries(["a", "b", "c"], 2)
    ['b', 'c']
    >>> latest_entries(["a"], 3)
    ['a']
    """
    if count < 0:
        raise ValueError("count must not be negative")
    return log[-count:] if count else []


def page_of_results(ids: list[int], page: int, size: int) -> list[int]:
    """Return the ids on the given page, where pages hold size ids each and are numbered from 1.
    Both page and size are positive, and a page past the end is empty.

    >>> page_of_results([11, 12, 13, 14, 15], 2, 2)
    [13, 14]
    >>> page_of_results([11, 12, 13], 1, 5)
    [11, 12, 13]
    """
    if page < 1 or size < 1:
        raise ValueError("page and size must be positive")
    return ids[(page - 1) * size : page * size]


def current_streak(done: list[bool]) -> int:
    """Return how many True values in a row there are at the end of the list.

    >>> current_streak([True, False, True, True])
    2
    >>> current_streak([True, False])
    0
    """
    streak = 0
    for day in done:
        streak = streak + 1 if day else 0
    return streak


def total_climb(heights: list[int]) -> int:
    """Add up all the increases from one height to the next, ignoring decreases. Fewer than two
    heights give 0.

    >>> total_climb([100, 150, 120, 160])
    90
    >>> total_climb([50, 20])
    0
    """
    return sum(max(0, heights[i] - heights[i - 1]) for i in range(1, len(heights)))


def finishing_place(scores: list[int], mine: int) -> int:
    """Return 1 plus the number of scores that are strictly greater than mine.

    >>> finishing_place([90, 70, 85], 80)
    3
    >>> finishing_place([60, 75], 75)
    1
    """
    return 1 + sum(score > mine for score in scores)


def reopen_file(recent: list[str], name: str) -> list[str]:
    """Return a list with name first, followed by the entries of recent that differ from name,
    cut to at most three entries in all.

    >>> reopen_file(["a", "b", "c"], "b")
    ['b', 'a', 'c']
    >>> reopen_file(["a", "b", "c"], "d")
    ['d', 'a', 'b']
    """
    return [name, *(other for other in recent if other != name)][:3]
