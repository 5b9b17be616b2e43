from pathlib import Path


def test_output_exists():
    assert Path("/app/unique.txt").read_text(), "unique.txt is empty"


def test_matches_the_expected_list():
    # Broken on purpose: the task ships no expected.txt.
    assert Path("/app/unique.txt").read_text() == Path("/tests/expected.txt").read_text(), "the lists differ"
