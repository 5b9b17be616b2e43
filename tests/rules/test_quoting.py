from hypothesis import given
from hypothesis import strategies as st

from rules.quoting import clipped, line_at

KEY = "sk-proj-" + "Zq7" * 16


@given(st.integers(0, 200), st.integers(0, 200))
def test_a_quotation_holds_all_of_a_key_or_none_of_it(before, after):
    text = f"{'a ' * before}{KEY} {'b ' * after}failed {'c ' * before}{KEY} end"
    for quote in (clipped(text), line_at(text, text.index("failed"))):
        assert quote in text
        assert 0 < len(quote) <= 300
        assert set(quote.split()) <= {"a", "b", "c", "failed", "end", KEY}


def test_one_long_word_leaves_only_its_first_letters():
    assert clipped("eyJhbGci" + "x" * 400) == "eyJhbGci"
