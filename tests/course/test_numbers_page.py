import pytest

from chapter17.course import registry
from scripts import notebook_runs, numbers_page


def test_the_page_lists_the_registry_and_the_stored_run():
    stored = numbers_page.PAGE.read_text(encoding="utf-8")
    assert stored == numbers_page.current_page(), "The page is stale. Run `make refresh`."


def test_a_row_shows_every_source_and_marks_the_one_in_force():
    topics = registry.topics(notebook_runs.NUMBERS)
    stored = {(key, name): ("9.9", "02_x") for key in topics for name in topics[key].numbers}
    row = "| **13.3** | 13.32 | 13.34 |  | 9.9 | ±0.21 |"
    assert row in numbers_page.tables(stored)

    del stored["variability", "sigma_0"]
    with pytest.raises(LookupError, match=r"No stored notebook checks variability\.sigma_0"):
        numbers_page.tables(stored)
