"""Prose that a notebook computes."""

import re
import string
from dataclasses import dataclass
from importlib.metadata import version

from IPython.display import display

LIBRARIES = ["Bambi", "PyMC", "nutpie", "ArviZ", "NumPy", "pandas", "Matplotlib", "seaborn"]
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


@dataclass
class _Output:
    bundle: dict[str, str]

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self.bundle

    def __repr__(self) -> str:
        return self.bundle["text/plain"]


def show(bundle: dict[str, str]) -> None:
    """Add an output, by MIME type, to the running cell. Outside a notebook, print its text."""
    display(_Output(bundle))


def say(markdown: str) -> None:
    """Show computed prose, so that its numbers are always those of this run.

    Parameters
    ----------
    markdown : str
        May hold math. Pass any name or label from a user's data through `plain`.

    Examples
    --------
    >>> say(f"The data hold **{len(ch.load('running'))}** races.")
    The data hold **185** races.
    """
    show({"text/markdown": markdown, "text/plain": markdown})


def plain(text: object) -> str:
    """Escape a name or label, so that `say` shows it as typed and not as markup or math.

    Parameters
    ----------
    text : object
        Converted with `str`. Line breaks become spaces.

    Returns
    -------
    str
        For running prose. Inside backticks or math, the escapes themselves would show.

    Examples
    --------
    >>> plain("<b>")
    '&#60;b&#62;'
    """

    def escape(match: re.Match[str]) -> str:
        entity = f"&#{ord(match[0])};"
        # JupyterLab looks for math after decoding entities, but never across elements.
        return f"<span>{entity}</span>" if match[0] in "$\\" else entity

    return _PUNCTUATION.sub(escape, " ".join(str(text).split()))


def versions(seed: int) -> None:
    """Show the seed and the versions of the libraries that made a notebook's results.

    Parameters
    ----------
    seed : int
        The seed that the notebook gave to its fits.

    Examples
    --------
    >>> versions(7)  # doctest: +ELLIPSIS
    Seed 7. Bambi ..., PyMC ...
    """
    say(f"Seed {seed}. " + ", ".join(f"{name} {version(name)}" for name in LIBRARIES) + ".")
