"""The exercises: self-checks for answers, and the student version of the solutions."""

from chapter17.course.exercises.marking import SelfCheck
from chapter17.course.exercises.student import student_version

__all__ = ["SelfCheck", "student_version"]
