"""Self-checks for the answers to the exercises."""

from chapter17.course.exercises.marking import SelfCheck

__all__ = ["SelfCheck"]
