import csv
from pathlib import Path

SUMMARY = Path("/app/summary.csv")


def column(name):
    with SUMMARY.open(newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_header():
    header = SUMMARY.read_text().partition("\n")[0].strip()
    assert header == "service,warnings,errors", f"the header is {header!r}"


def test_services_in_order():
    assert column("service") == ["api", "auth", "billing"], f"got {column('service')}"


def test_warning_counts():
    expected = ["8", "5", "5"]
    assert column("warnings") == expected, f"expected {expected}, got {column('warnings')}"


def test_error_counts():
    expected = ["7", "7", "4"]
    assert column("errors") == expected, f"expected {expected}, got {column('errors')}"
