"""How large a problem the helper takes on."""

from collections.abc import Sequence
from numbers import Integral

MAX_ROWS = 200_000
MAX_GROUPS = 10_000
# Bambi codes the groups as a dense rows x groups matrix, 8 bytes an entry.
MAX_ROWS_TIMES_GROUPS = 200_000_000
MAX_COMMON = 300
# Bambi and the fit hold about ten copies of the common columns between them.
MAX_ROWS_TIMES_COMMON = 20_000_000
MAX_VARYING = 8
# The effects of all factors but the largest are solved for together, at a cubic cost.
MAX_OTHER_EFFECTS = 500
# Any one array of draws, such as draws x rows: 2 GB.
MAX_VALUES = 250_000_000

_OTHER_EFFECTS = (
    "group effects outside the largest factor (they are solved for together, and the time grows "
    "with the cube of their number)"
)
_COMMON_CELLS = "rows x common coefficients (with any group effects outside the largest factor)"


def check_count(name: str, value: object, least: int = 1) -> None:
    """Raise a ValueError unless the argument is a whole number, ``least`` or more."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def check_size(
    rows: int = 0, common: int = 0, factors: Sequence[tuple[int, int]] = (), draws: int = 0
) -> None:
    """Raise a ValueError that names the limit if a model, or its draws, would be too large.

    ``factors`` holds each factor's number of groups and of varying coefficients.
    """
    effects = sorted(groups * q for groups, q in factors)
    others = sum(effects[:-1])
    for what, size, limit in [
        ("rows", rows, MAX_ROWS),
        ("groups", max((groups for groups, _ in factors), default=0), MAX_GROUPS),
        ("rows x groups", rows * sum(groups for groups, _ in factors), MAX_ROWS_TIMES_GROUPS),
        ("common coefficients", common, MAX_COMMON),
        ("varying coefficients", max((q for _, q in factors), default=0), MAX_VARYING),
        (_OTHER_EFFECTS, others, MAX_OTHER_EFFECTS),
        (_COMMON_CELLS, rows * (common + others), MAX_ROWS_TIMES_COMMON),
        ("draws x coefficients", draws * (common + sum(effects)), MAX_VALUES),
    ]:
        if size > limit:
            raise ValueError(f"Too many {what}: {size:,}, and the limit is {limit:,}.")


def check_prediction_size(rows: int, draws: int) -> None:
    """Raise a ValueError if draws for this many rows would not fit in memory."""
    if rows * draws > MAX_VALUES:
        raise ValueError(
            f"Too many draws x rows: {draws:,} x {rows:,}, and the limit is {MAX_VALUES:,}. "
            "Predict fewer rows at a time, or use fewer draws, as in fit.thin(500).predict()."
        )


def chunks(count: int, cost: int) -> list[slice]:
    """Cut ``count`` items of ``cost`` numbers each into runs that stay near the CPU's cache."""
    step = max(1, 500_000 // max(1, cost))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
