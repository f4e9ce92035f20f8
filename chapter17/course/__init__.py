"""What notebooks import: a run's numbers go in; panels of checks and computed prose come out.

Start at `checks`. `exercises` marks a student's answers by `keys`, and `study` serves the notebook
for their own data. The expected numbers and answers lie beside the notebooks, where `content` finds
them.
"""

from chapter17.course.checks import CheckError, check
from chapter17.course.output import plain, say, versions

__all__ = ["CheckError", "check", "plain", "say", "versions"]
