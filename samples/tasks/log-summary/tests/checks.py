import csv


def column(name):
    with open("/app/summary.csv", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_header():
    header = open("/app/summary.csv").readline().strip()
    assert header == "service,warnings,errors", f"the header is {header!r}"


def test_services_in_order():
    assert column("service") == ["api", "auth", "billing"], f"got {column('service')}"


def test_warning_counts():
    expected = ["8", "5", "5"]
    assert column("warnings") == expected, f"expected {expected}, got {column('warnings')}"


def test_error_counts():
    expected = ["7", "7", "4"]
    assert column("errors") == expected, f"expected {expected}, got {column('errors')}"
