import pytest
from hypothesis import given
from hypothesis import strategies as st

from asnutil.db2.model import Counter
from asnutil.switch import counter_values


def counter(start=1, increment=1, reserved=None, minimum=-(10**6), maximum=10**6, restart=None):
    return Counter("APP", "SEQ", "", start, increment, minimum, maximum, False, 20, reserved, restart)


@pytest.mark.parametrize(
    "old, new, stored, expected",
    [
        (counter(), counter(), [], 1),
        (counter(reserved=40), counter(), [23], 41),  # the rest of a cache counts as used
        (counter(reserved=40), counter(), [900], 901),
        (counter(reserved=40), counter(reserved=100), [], 101),
        (counter(reserved=40, restart=5000), counter(), [], 5000),
        (counter(start=1000), counter(), [], 1000),
        (counter(-1, -5, reserved=-96), counter(-1, -5), [-11], -101),
        (counter(-1, -1, reserved=-20), counter(-100), [-3], 0),  # the two count towards each other
        (counter(1, 2, reserved=39), counter(2, 2), [], 40),  # odd at one site and even at the other
        (counter(501, reserved=520, minimum=501), counter(reserved=20, maximum=500), [], 21),  # separate ranges
    ],
)
def test_where_a_counter_goes_on(old, new, stored, expected):
    assert counter_values.first_beyond(new, [*counter_values.used_by(old, new), *stored]) == expected


@given(st.integers(-50, 50), st.integers(-7, 7).filter(bool), st.integers(0, 9), st.lists(st.integers(-99, 99)))
def test_it_is_the_first_value_of_its_own_series_that_passes_all(start, step, drawn, used):
    own = counter(start, step, reserved=start + (drawn - 1) * step if drawn else None)
    series = (start + n * step for n in range(drawn, 999))
    expected = next(value for value in series if all((value - other) * step > 0 for other in used))
    assert counter_values.first_beyond(own, used) == expected
