"""The data sets that come with the course."""

from pathlib import Path
from typing import Literal

import pandas as pd

# For each data set, the columns that the course uses and their axis labels.
_LABELS = {
    "running": {"runner": "Runner", "age": "Age (years)", "net": "Net time (minutes)"},
    "spotify": {
        "artist": "Artist",
        "genre": "Genre",
        "valence": "Valence (0 to 100)",
        "danceability": "Danceability (0 to 100)",
    },
    "sleepstudy": {
        "Subject": "Subject",
        "Days": "Time in the study (days)",
        "Reaction": "Reaction time (ms)",
    },
    "voices": {
        "subject": "Subject",
        "scenario": "Scenario",
        "attitude": "Attitude",
        "pitch": "Pitch (Hz)",
    },
    "coffee": {
        "farm_name": "Farm",
        "aroma": "Aroma (0 to 10)",
        "aftertaste": "Aftertaste (0 to 10)",
        "total_cup_points": "Rating (0 to 100)",
    },
}
_CATEGORIES = {
    "running": ["runner"],
    "spotify": ["artist", "genre"],
    "sleepstudy": ["Subject"],
    "voices": ["subject", "scenario", "attitude"],
    "coffee": ["farm_name"],
}


def bundled(folder: Literal["data", "notebooks"]) -> Path:
    """Locate a folder that ships with the course.

    Parameters
    ----------
    folder : {"data", "notebooks"}
        It lies inside the package in a wheel, and beside the package in a checkout.

    Returns
    -------
    pathlib.Path
    """
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def load(name: str, raw: bool = False) -> pd.DataFrame:
    """Read one of the course's data sets.

    Parameters
    ----------
    name : {"running", "spotify", "sleepstudy", "voices", "coffee"}
        The data set. ``data/README.md`` describes each.
    raw : bool
        Return the whole file. By default only the columns that the course uses are
        returned, and only the rows that are complete in them.

    Returns
    -------
    pandas.DataFrame
        Ids and labels are categories. ``attrs["labels"]`` holds axis labels with units.

    Examples
    --------
    >>> load("running").shape
    (185, 3)
    """
    if name not in _LABELS:
        raise ValueError(
            f"There is no data set {name!r}. Choose from {', '.join(_LABELS)}, "
            "or read your own file with read_table."
        )
    table = pd.read_csv(bundled("data") / f"{name}.csv")
    if not raw:
        table = table[list(_LABELS[name])].dropna().reset_index(drop=True)
    table = table.astype(dict.fromkeys(_CATEGORIES[name], "category"))
    table.attrs["labels"] = dict(_LABELS[name])
    return table
