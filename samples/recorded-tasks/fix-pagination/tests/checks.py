import subprocess


def value(expression):
    code = f"from shop.orders import *; print({expression})"
    done = subprocess.run(["python3", "-Bc", code], cwd="/app", capture_output=True, text=True, timeout=30)
    return (done.stdout or done.stderr).strip().splitlines()[-1]


def test_partial_last_page():
    got = value("order_list(range(23), 3)")
    assert got == "{'orders': [2, 1, 0], 'pages': 3}", got


def test_full_last_page_adds_no_empty_one():
    got = value("page_count(20, 10)")
    assert got == "2", f"20 orders make {got} pages"


def test_empty_list_has_one_page():
    got = value("order_list([])")
    assert got == "{'orders': [], 'pages': 1}", got


def test_missing_pages_are_errors():
    for number in (-1, 0, 4):
        got = value(f"order_list(range(23), {number})")
        assert got.startswith("ValueError"), f"page {number} gave {got}"
