"""tests/faults.md names only tests that exist."""

import re
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def test_each_kind_of_fault_names_tests_that_exist():
    rows = re.findall(r"^\| (\d+) \|.*\| (.*) \|$", (TESTS / "faults.md").read_text(), re.MULTILINE)
    assert [int(number) for number, _ in rows] == list(range(1, 34))
    for _, cell in rows:
        for group in cell.split("<br>"):
            source = (TESTS / re.search(r"\]\((.*?)\)", group)[1]).read_text()
            names = re.findall(r"`(\w+)`", group)
            assert names
            assert set(names) <= set(
                re.findall(r"(?:^def test_|cmocka_unit_test\w*\()(\w+)", source, re.MULTILINE)
            )
