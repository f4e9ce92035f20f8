"""The checked numbers, read from ``notebooks/numbers``, and the formula for their tolerances."""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from statistics import NormalDist

from chapter17.course import content

# A number is held to the first of these that gives it.
SOURCES = ("slides", "exact", "rstanarm", "data")
# A right answer strays this many standard errors once in 16,000 tries.
STANDARD_ERRORS = 4
# The exact values are good to 0.01 posterior sd, which is what this many draws would give.
EXACT_ESS = (STANDARD_ERRORS / 0.01) ** 2


def _quantile_factor(p: float) -> float:
    normal = NormalDist()
    return math.sqrt(p * (1 - p)) / normal.pdf(normal.inv_cdf(p))


# A statistic's standard error under a Normal posterior, in units of sd / sqrt(ESS).
FACTORS = {
    "mean": 1.0,
    "sd": math.sqrt(0.5),
    "median": _quantile_factor(0.5),
    "q10": _quantile_factor(0.1),
    "q90": _quantile_factor(0.9),
}


@dataclass(frozen=True)
class Number:
    """One checked number. docs/checked-numbers.md explains the fields.

    It has either values from `SOURCES`, as text so that they keep their digits, or bounds.
    """

    label: str
    slides: str = ""
    exact: str = ""
    rstanarm: str = ""
    data: str = ""
    statistic: str = "mean"
    sd: float = 0
    ess: dict[str, float] = field(default_factory=dict)
    rounding: float | None = None
    above: str = ""
    below: str = ""

    def __post_init__(self) -> None:
        values = [getattr(self, source) for source in SOURCES]
        for text in (*values, self.above, self.below):
            if not isinstance(text, str) or not math.isfinite(float(text or 0)):
                raise ValueError(f"write {text!r} as a finite number in quotes, to keep its digits")
        for size in (self.sd, self.rounding or 0, *dict(self.ess).values()):
            if not isinstance(size, int | float) or size < 0:
                raise ValueError(f"write {size!r} as a positive number, without quotes")
        if any(values) == bool(self.above or self.below):
            raise ValueError(
                f"give either a value ({', '.join(SOURCES)}) or a bound (above, below)"
            )
        if self.statistic not in FACTORS:
            raise ValueError(f"statistic must be one of {', '.join(FACTORS)}")
        if self.sd and (missing := {"ours", self.source} - {"exact", *self.ess}):
            raise ValueError(f"ess must give the effective draws of: {', '.join(sorted(missing))}")

    @property
    def source(self) -> str:
        """Whose value this run is held to, or ``"claim"`` for a bound."""
        return next((source for source in SOURCES if getattr(self, source)), "claim")

    @property
    def expected(self) -> str:
        """The value or the bounds, as the reader sees them."""
        if self.source != "claim":
            return getattr(self, self.source)
        if self.above and self.below:
            return f"{self.above} to {self.below}"
        return f"above {self.above}" if self.above else f"below {self.below}"

    @property
    def decimals(self) -> int:
        """The decimal places of the expected value."""
        return max(-int(Decimal(self.expected.split()[-1]).as_tuple().exponent), 0)

    @property
    def is_count(self) -> bool:
        """Whether only the very same whole number will do."""
        return self.source != "claim" and not (self.decimals or self.sd or self.rounding)

    @property
    def tolerance(self) -> float:
        """Rounding plus the Monte Carlo error of both runs. Nothing in it comes from this run."""
        if self.source == "claim" or self.is_count:
            return 0
        rounding = 0.5 * 10**-self.decimals if self.rounding is None else self.rounding
        if not self.sd:
            return rounding
        ess = {"exact": EXACT_ESS} | self.ess
        error = (
            FACTORS[self.statistic] * self.sd * math.sqrt(1 / ess[self.source] + 1 / ess["ours"])
        )
        return rounding + STANDARD_ERRORS * error

    def accepts(self, value: float) -> bool:
        """Whether a run's value passes. NaN never does."""
        if self.source == "claim":
            return float(self.above or "-inf") < value < float(self.below or "inf")
        return abs(value - float(self.expected)) <= self.tolerance

    def format(self, value: float) -> str:
        """Write a run's value with one more decimal than the expected one."""
        whole = self.is_count or (value.is_integer() and not self.decimals)
        return f"{value:.10g}" if whole else f"{value:.{self.decimals + 1}f}"

    def format_tolerance(self) -> str:
        """Write the tolerance to two significant digits."""
        return f"±{Decimal(f'{self.tolerance:.2g}'):f}" if self.tolerance else "none"


@dataclass(frozen=True)
class Topic:
    """Numbers that belong together, such as those of one fit."""

    title: str
    numbers: dict[str, Number]


def topics(folder: Path) -> dict[str, Topic]:
    """Read a folder of checked numbers, afresh each time, so that an edit needs no new kernel."""
    found: dict[str, Topic] = {}
    for path in sorted(folder.glob("*.toml")):
        for name, table in content.read_toml(path).items():
            if name in found:
                raise ValueError(f"{path.name}: another file has the topic {name!r} already.")
            if not isinstance(table, dict):
                raise ValueError(f"{path.name}: put {name!r} under the heading of a [topic].")
            title, ess = table.pop("title", name), table.pop("ess", {})
            found[name] = Topic(title, {})
            for key, fields in table.items():
                try:
                    found[name].numbers[key] = Number(**{"ess": ess} | fields)
                except (TypeError, ValueError) as error:
                    raise ValueError(f"{path.name}, [{name}.{key}]: {error}.") from None
    return found
