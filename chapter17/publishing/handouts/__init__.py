"""Turn executed notebooks into handouts: single HTML files that need no network."""

from chapter17.publishing.handouts.documents import handout, index
from chapter17.publishing.handouts.pages import HandoutError, Page
from chapter17.publishing.handouts.pdf import print_to_pdf

__all__ = ["HandoutError", "Page", "handout", "index", "print_to_pdf"]
