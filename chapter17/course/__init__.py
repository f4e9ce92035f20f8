"""What serves the course and not the statistics: checks, exercises, handouts, commands."""

from chapter17.course.checks import CheckError, check
from chapter17.course.output import plain, say, versions

__all__ = ["CheckError", "check", "plain", "say", "versions"]
