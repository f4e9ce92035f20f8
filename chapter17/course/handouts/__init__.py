"""Turn executed notebooks into handouts: single HTML files that need no network."""

from chapter17.course.handouts.documents import write_handout, write_index
from chapter17.course.handouts.pages import HandoutError, Page
from chapter17.course.handouts.pdf import write_pdf

__all__ = ["HandoutError", "Page", "write_handout", "write_index", "write_pdf"]
