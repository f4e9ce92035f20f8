"""Turn executed notebooks into handouts: single HTML files that need no network."""

from chapter17.course.handouts.documents import handout, index
from chapter17.course.handouts.pages import HandoutError, Page
from chapter17.course.handouts.pdf import print_to_pdf

__all__ = ["HandoutError", "Page", "handout", "index", "print_to_pdf"]
