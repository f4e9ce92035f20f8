import pytest

from chapter17.reading.datasets import load


@pytest.mark.parametrize(
    ("name", "group", "rows", "raw_rows", "groups"),
    [
        ("running", "runner", 185, 252, 36),
        ("spotify", "artist", 350, 350, 44),
        ("sleepstudy", "Subject", 180, 180, 18),
        ("voices", "subject", 83, 84, 6),
        ("coffee", "farm_name", 277, 636, 27),
    ],
)
def test_data_sets_have_their_published_size(name, group, rows, raw_rows, groups):
    table = load(name)
    assert (len(table), len(load(name, raw=True))) == (rows, raw_rows)
    assert len(table[group].cat.categories) == groups
    assert table.notna().all(axis=None)
    assert list(table.attrs["labels"]) == list(table)


def test_runners_are_ordered_as_numbers():
    assert load("running").runner.cat.categories.tolist() == list(range(1, 37))


def test_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match=r"'runing'.*running, spotify"):
        load("runing")
