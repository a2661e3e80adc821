"""Self-contained HTML pages, from Jinja templates that escape all text."""

import html
import math
import os
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from netwright.explain.drawing import as_address
from netwright.files import write_atomically
from netwright.version import __version__

NOTEBOOK_PIXELS = 720


@dataclass(frozen=True, repr=False)
class Page:
    """One HTML document, which needs no other file and runs no script."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file."""
        write_atomically(path, self.html.encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<An HTML page of {len(self.html) / 1000:,.0f} kB; save(path) writes it>"

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {NOTEBOOK_PIXELS}px; border: 0; resize: vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def render(package: str, template: str, **values: Any) -> Page:
    """Fill a template of `package`, which may extend `page.html` and import `parts.html`."""
    return Page(_environment(package).get_template(template).render(values))


def shown(value: Any) -> str:
    """A table's cell: a number to four figures, and anything else as it prints."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if math.isnan(value):
        return "\N{EN DASH}"
    number = float(value)
    is_whole = isinstance(value, Integral) or 1000 <= abs(number) < 1e12
    return f"{number:,.0f}" if is_whole else f"{number:.4g}"


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("netwright.explain")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"address": as_address, "shown": shown}
    environment.globals["version"] = __version__
    return environment
