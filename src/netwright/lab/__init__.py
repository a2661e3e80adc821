"""Small seeded experiments on the public API, each of which tests claims and writes a page.

This file and `timeline` import nothing heavy, so that a wrong name is refused at once.
"""

from netwright.lab.timeline import NAMES

__all__ = ["NAMES"]
