import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.arrays import dealt, rows_by, widened

CODES = st.lists(st.integers(-2, 5), max_size=30)


@given(CODES)
def test_rows_by_code(codes):
    expected = [[at for at, c in enumerate(codes) if c == code] for code in sorted(set(codes))]
    assert [rows.tolist() for rows in rows_by(np.array(codes, int))] == expected


@given(CODES)
def test_every_key_is_dealt_before_any_comes_again(keys):
    order = dealt(keys)
    assert sorted(order) == list(range(len(keys)))
    assert {keys[row] for row in order[: len(set(keys))]} == set(keys)


@given(st.lists(st.booleans(), min_size=1, max_size=20), st.integers(0, 25))
def test_a_widened_mask(mask, margin):
    expected = [any(mask[max(0, at - margin) : at + margin + 1]) for at in range(len(mask))]
    assert widened(np.array(mask), margin).tolist() == expected
