import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana.core.wording import confidence, percent, snippet


@pytest.mark.parametrize(
    ("share", "as_share", "as_confidence"),
    [
        (0.9996, ">99.9%", ">99.9%"),
        (0.9994, "99.9%", "99.9%"),
        (0.0004, "<0.1%", "<0.1%"),
        (1.0, "100.0%", ">99.9%"),
        (0.0, "0.0%", "<0.1%"),
    ],
)
def test_rounding_never_makes_a_certainty(share, as_share, as_confidence):
    assert (percent(share), confidence(share)) == (as_share, as_confidence)


@given(st.floats(0, 1, exclude_min=True, exclude_max=True), st.integers(0, 2))
def test_a_share_is_shown_within_one_step_and_between_the_ends(share, digits):
    shown = float(percent(share, digits).strip("<>%"))
    assert 0 < shown < 100
    assert shown == pytest.approx(100 * share, abs=1.001 * 10**-digits)


def test_a_snippet_loses_line_breaks_and_controls_alone():
    assert snippet("a<br />b<BR>c\x00d\u202ee\u2066 <b> 1 < 2 👩\u200d💻") == (
        "a b c d e <b> 1 < 2 👩\u200d💻"
    )
