"""Equations as pictures and code in colour, which need no font, script or network."""

import base64
import io

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from rich.console import Console
from rich.syntax import Syntax

POINTS = 14
PAPER = "#f6f7f9"  # as behind code on every page


def equation_address(equation: str) -> str:
    """Mathtext as the `src` of an image, with its glyphs as outlines."""
    written, font = io.BytesIO(), FontProperties(size=POINTS, math_fontfamily="cm")
    with mpl.rc_context({"svg.fonttype": "path", "text.usetex": False, "savefig.bbox": "tight"}):
        math_to_image(f"${equation}$", written, font, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(written.getvalue()).decode()


def highlighted(code: str) -> str:
    """Python as escaped HTML, with a span for each colour."""
    console = Console(file=io.StringIO(), record=True, force_jupyter=False)
    syntax = Syntax(code, "python", theme="friendly", background_color=PAPER)
    console.print(syntax.highlight(code), soft_wrap=True, end="")
    return console.export_html(inline_styles=True, code_format="{code}")
