"""Match ids and category levels as people mean them: 1, 1.0 and "1" are one runner."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from decimal import MAX_PREC, Context, Decimal, InvalidOperation

import pandas as pd


def meaning(value: object) -> Hashable:
    """The number that a value spells, or else its text without the spaces around it."""
    text = str(value).strip()
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


def spelling(value: object) -> str:
    """One text for all the ways to write an id."""
    meant = meaning(value)
    return str(meant.normalize(Context(MAX_PREC))) if isinstance(meant, Decimal) else str(meant)


def match(values: pd.Series, known: Sequence) -> list:
    """Replace each value by the known level that it stands for; leave others as their meaning."""
    blank = values.isna() | (values.astype(str).str.strip() == "")
    if blank.any():
        raise ValueError(
            f"{values.name!r} is blank in the row with index {values.index[blank][0]}. "
            "Every row needs a value; give a new group any unused name."
        )
    if values.dtype.kind in "mM":  # `model` keeps dates as text
        values = values.astype(str)
    by_text = {str(level): level for level in known}
    by_meaning = defaultdict(list)
    for level in known:
        by_meaning[meaning(level)].append(level)

    def find(value: object) -> object:
        if str(value) in by_text:
            return by_text[str(value)]
        candidates = by_meaning.get(meaning(value), [meaning(value)])
        if len(candidates) > 1:
            raise ValueError(f"{value!r} in {values.name!r} could be any of {candidates}.")
        return candidates[0]

    return [find(value) for value in values]
