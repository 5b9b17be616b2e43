import pytest

from store.readers.verifier import pytest_results

LOG = """\
=================================== FAILURES ===================================
_____________________________ TestFiles.test_it[a] _____________________________
>       read()
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 
E       KeyError: 1

During handling of the above exception, another exception occurred:
E       FileNotFoundError: '/app/out.txt'
E       second line
----------------------------- Captured stdout call -----------------------------
E       printed by the test
___________________________________ test_same __________________________________
E       assert 1 == 2
___________________________________ test_same __________________________________
E       AssertionError: /app/ssl is not a directory
=========================== short test summary info ============================
FAILED a.py::TestFiles::test_it[a] - FileNotFoundError:...
FAILED a.py::test_same - assert 1 == 2
FAILED b.py::test_same
FAILED b.py::test_untraced - Valu...
"""  # noqa: W291


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_cut_summary_line_gives_way_to_the_whole_error(newline):
    assert [test.message for test in pytest_results(LOG.replace("\n", newline))] == [
        "FileNotFoundError: '/app/out.txt'\nsecond line",
        "assert 1 == 2",
        "AssertionError: /app/ssl is not a directory",
        "Valu...",
    ]
