"""The data sets that come with the course."""

from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd


class DataSet(NamedTuple):
    """The columns that the course uses, each with its axis label."""

    categories: dict[str, str]
    numbers: dict[str, str]


# Each is read from data/NAME.csv.
DATA_SETS = {
    "running": DataSet(
        categories={"runner": "Runner"},
        numbers={"age": "Age (years)", "net": "Net time (minutes)"},
    ),
    "spotify": DataSet(
        categories={"artist": "Artist", "genre": "Genre"},
        numbers={"valence": "Valence (0 to 100)", "danceability": "Danceability (0 to 100)"},
    ),
    "sleepstudy": DataSet(
        categories={"Subject": "Subject"},
        numbers={"Days": "Time in the study (days)", "Reaction": "Reaction time (ms)"},
    ),
    "voices": DataSet(
        categories={"subject": "Subject", "scenario": "Scenario", "attitude": "Attitude"},
        numbers={"pitch": "Pitch (Hz)"},
    ),
    "coffee": DataSet(
        categories={"farm_name": "Farm"},
        numbers={
            "aroma": "Aroma (0 to 10)",
            "aftertaste": "Aftertaste (0 to 10)",
            "total_cup_points": "Rating (0 to 100)",
        },
    ),
}


def bundled(folder: Literal["data", "notebooks"]) -> Path:
    """Locate a folder that lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def load(name: str, raw: bool = False) -> pd.DataFrame:
    """Read one of the course's data sets.

    Parameters
    ----------
    name : str
        The data set, such as "running" or "spotify". ``data/README.md`` describes each.
    raw : bool
        Return the whole file. By default only the columns that the course uses are
        returned, and only the rows that are complete in them.

    Returns
    -------
    pandas.DataFrame
        Ids and labels are categories. ``attrs["labels"]`` holds axis labels with units.

    Raises
    ------
    ValueError
        If there is no such data set. The message lists the names.

    Examples
    --------
    >>> ch.load("running").shape
    (185, 3)
    >>> ch.load("running", raw=True).shape
    (252, 6)
    """
    if name not in DATA_SETS:
        raise ValueError(
            f"There is no data set {name!r}. Choose from {', '.join(DATA_SETS)}, "
            "or read your own file with read_table."
        )
    data_set = DATA_SETS[name]
    labels = data_set.categories | data_set.numbers
    table = pd.read_csv(bundled("data") / f"{name}.csv")
    if not raw:
        table = table[list(labels)].dropna().reset_index(drop=True)
    table = table.astype(dict.fromkeys(data_set.categories, "category"))
    table.attrs["labels"] = labels
    return table
