def test_output_exists():
    assert open("/app/unique.txt").read(), "unique.txt is empty"


def test_matches_the_expected_list():
    # Broken on purpose: the task ships no expected.txt.
    assert open("/app/unique.txt").read() == open("/tests/expected.txt").read(), "the lists differ"
