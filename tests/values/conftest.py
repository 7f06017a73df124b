import pytest
from hypothesis import strategies as st


def _plain(floats):
    scalars = st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        floats,
        st.builds(complex, floats, floats),
        st.text(st.characters(exclude_categories=()), max_size=5),
        st.binary(max_size=5),
    )
    keys = scalars | st.tuples(scalars, scalars) | st.frozensets(scalars, max_size=2)
    return st.recursive(
        scalars | st.sets(keys, max_size=3) | keys,
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.lists(inner, max_size=3).map(tuple)
            | st.dictionaries(keys, inner, max_size=3)
        ),
        max_leaves=8,
    )


@pytest.fixture(scope="session")
def plain_values():
    """`plain_values(floats)` is a strategy for nested built-in data."""
    return _plain
