"""Images that a command writes."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from netwright.data.images import MOST_COLOURS


@dataclass(frozen=True, eq=False)
class Pictures:
    """Images, the values of black and white in them, and any columns that name them."""

    pixels: NDArray[Any]
    span: tuple[float, float]
    names: pd.DataFrame

    def packed(self, output: Path | None) -> bytes:
        """As an .npz of their values, or as a zip of PNG files, numbered in order."""
        suffix, packed = output and output.suffix.lower(), io.BytesIO()
        if suffix == ".npz":
            np.savez(packed, x=self.pixels)
            return packed.getvalue()
        if suffix != ".zip" or np.atleast_3d(self.pixels[0]).shape[2] > MOST_COLOURS:
            raise ValueError("Name a file for the images with -o: an .npz, or a .zip for pictures.")
        with zipfile.ZipFile(packed, "w") as archive:
            for row, values in enumerate(self.pixels):
                stems = (PureWindowsPath(name).stem for name in self.names.iloc[row])
                with archive.open("_".join([f"{row + 1:06}", *stems]) + ".png", "w") as file:
                    shades = np.interp(values, self.span, (0, 255)).round().astype(np.uint8)
                    Image.fromarray(shades).save(file, "PNG")
        return packed.getvalue()
