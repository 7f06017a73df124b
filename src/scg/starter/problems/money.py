"""Prices, bills and balances in whole cents. These problems are model-written."""


def basket_total(items: list[tuple[int, int]]) -> int:
    """Given (price, quantity) pairs, return the sum of price times quantity. An empty basket
    costs 0.

    >>> basket_total([(250, 2), (100, 3)])
    800
    >>> basket_total([(99, 1)])
    99
    """
    return sum(price * quantity for price, quantity in items)


def apply_voucher(price: int, voucher: int) -> int:
    """Subtract voucher from price, but never return less than 0.

    >>> apply_voucher(1200, 500)
    700
    >>> apply_voucher(300, 500)
    0
    """
    return max(0, price - voucher)


def total_with_shipping(subtotal: int) -> int:
    """Add 499 for shipping to subtotal, unless subtotal is 5000 or more, when shipping is free.

    >>> total_with_shipping(2000)
    2499
    >>> total_with_shipping(5000)
    5000
    """
    return subtotal if subtotal >= 5000 else subtotal + 499


def taxi_fare(kilometres: int) -> int:
    """Return the fare in cents for a non-negative distance: 300 plus 120 for each kilometre.

    >>> taxi_fare(5)
    900
    >>> taxi_fare(1)
    420
    """
    if kilometres < 0:
        raise ValueError("kilometres must not be negative")
    return 300 + 120 * kilometres


def closing_balance(opening: int, deposits: list[int], withdrawals: list[int]) -> int:
    """Return opening plus all the deposits minus all the withdrawals.

    >>> closing_balance(1000, [200, 300], [150])
    1350
    >>> closing_balance(50, [10], [40, 60])
    -40
    """
    return opening + sum(deposits) - sum(withdrawals)


def coin_jar_value(quarters: int, dimes: int, nickels: int) -> int:
    """Return the value in cents of quarters (25 each), dimes (10 each) and nickels (5 each).

    >>> coin_jar_value(2, 1, 3)
    75
    >>> coin_jar_value(0, 4, 1)
    45
    """
    return 25 * quarters + 10 * dimes + 5 * nickels


def affordable_prices(prices: list[int], budget: int) -> list[int]:
    """Return the prices that are at most budget, sorted from lowest to highest, keeping
    repeats.

    >>> affordable_prices([900, 250, 500, 120], 500)
    [120, 250, 500]
    >>> affordable_prices([700], 100)
    []
    """
    return sorted(price for price in prices if price <= budget)


def museum_ticket(age: int) -> int:
    """Return the ticket price: 0 for an age under 6, 500 for ages 6 to 17, 1200 for ages 18 to
    64 and 800 for 65 or older.

    >>> museum_ticket(10)
    500
    >>> museum_ticket(65)
    800
    """
    if age < 6:
        return 0
    if age < 18:
        return 500
    return 1200 if age < 65 else 800


def library_fine(days_late: int) -> int:
    """Return a fine of 25 cents for each day late, up to a maximum of 500 cents. The number of
    days is not negative.

    >>> library_fine(4)
    100
    >>> library_fine(30)
    500
    """
    if days_late < 0:
        raise ValueError("days_late must not be negative")
    return min(500, 25 * days_late)


def yearly_plan_saving(monthly: int, yearly: int) -> int:
    """Return the cost of 12 monthly payments minus the yearly price. The result may be
    negative.

    >>> yearly_plan_saving(1000, 9900)
    2100
    >>> yearly_plan_saving(500, 6500)
    -500
    """
    return 12 * monthly - yearly


def withdraw_if_possible(balance: int, amount: int) -> int:
    """Return balance minus amount, or the unchanged balance if amount is greater than balance.

    >>> withdraw_if_possible(1000, 400)
    600
    >>> withdraw_if_possible(300, 400)
    300
    """
    return balance if amount > balance else balance - amount


def tip_cents(bill: int, percent: int) -> int:
    """Return the given percentage of bill, rounded down to a whole cent. Neither argument is
    negative.

    >>> tip_cents(2000, 15)
    300
    >>> tip_cents(999, 10)
    99
    """
    if bill < 0 or percent < 0:
        raise ValueError("arguments must not be negative")
    return bill * percent // 100


def format_dollars(cents: int) -> str:
    """Format cents as dollars with two decimals and no thousands separators. A negative amount
    has its minus sign before the "$".

    >>> format_dollars(1250)
    '$12.50'
    >>> format_dollars(-5)
    '-$0.05'
    """
    dollars, rest = divmod(abs(cents), 100)
    sign = "-" if cents < 0 else ""
    return f"{sign}${dollars}.{rest:02d}"


def split_bill(total: int, people: int) -> list[int]:
    """Split a non-negative total into whole shares for 1 to 100 people. The shares differ by at
    most 1, and the larger ones come first.

    >>> split_bill(1000, 3)
    [334, 333, 333]
    >>> split_bill(600, 2)
    [300, 300]
    """
    if total < 0 or not 1 <= people <= 100:
        raise ValueError("total must not be negative and people must be from 1 to 100")
    share, extra = divmod(total, people)
    return [share + 1] * extra + [share] * (people - extra)


def three_for_two(price: int, quantity: int) -> int:
    """Return the cost of a non-negative quantity of an item when every third one is free.

    >>> three_for_two(100, 3)
    200
    >>> three_for_two(50, 7)
    250
    """
    if quantity < 0:
        raise ValueError("quantity must not be negative")
    return price * (quantity - quantity // 3)


def weekly_pay(hours: int, rate: int) -> int:
    """Return the pay for a non-negative number of hours: rate for each of the first 40 hours
    and twice rate for each hour after that.

    >>> weekly_pay(30, 10)
    300
    >>> weekly_pay(45, 10)
    500
    """
    if hours < 0:
        raise ValueError("hours must not be negative")
    return (hours + max(0, hours - 40)) * rate


def spare_change(price: int) -> int:
    """Return how many cents must be added to a non-negative price to reach a multiple of 100,
    or 0 if it already is one.

    >>> spare_change(1275)
    25
    >>> spare_change(301)
    99
    """
    if price < 0:
        raise ValueError("price must not be negative")
    return -price % 100


def months_to_save(goal: int, saved: int, monthly: int) -> int:
    """Return the fewest whole months until saved reaches goal when a positive monthly amount is
    added each month. Return 0 if the goal is already reached.

    >>> months_to_save(1000, 200, 300)
    3
    >>> months_to_save(500, 100, 200)
    2
    """
    if monthly < 1:
        raise ValueError("monthly must be positive")
    return max(0, (goal - saved + monthly - 1) // monthly)
