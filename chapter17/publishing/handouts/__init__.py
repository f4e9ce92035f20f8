"""An executed notebook goes in; a single HTML file that needs no network comes out.

Start at `documents`. `rendering` lays out the cells and `outputs` their results, `slides` deals
them out to a deck, `typesetting` finishes the page, and the look is in ``templates``.
"""

from chapter17.publishing.handouts.course import Course
from chapter17.publishing.handouts.documents import deck, handout, index
from chapter17.publishing.handouts.omissions import left_out
from chapter17.publishing.handouts.pages import HandoutError, Page
from chapter17.publishing.handouts.pdf import print_to_pdf

__all__ = ["Course", "HandoutError", "Page", "deck", "handout", "index", "left_out", "print_to_pdf"]
