"""Collections of images on disk: a folder or a zip, a table of paths, or an .npz."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import numpy as np
import pandas as pd

from netwright.data.asides import without_empty_rows
from netwright.data.grids import header_row, with_header
from netwright.data.images import File, Images, as_images
from netwright.data.names import IMAGE_NAME, find_name
from netwright.data.table_files import Sheet, read_cells

FILE, LABEL = "file", "label"
TABLE_NAME = r"(?is).+\.(?:csv|tsv|txt|xlsx|xls|ods|parquet|jsonl)(?:\.gz)?"
MOST_UNPACKED_BYTES = 16 * 2**30  # of an .npz

type Part = Literal["train", "test"]
_PARTS: Mapping[Part, Sequence[str]] = {
    "train": ("train",),
    "test": ("test", "holdout", "eval", "val", "dev"),  # in order of preference
}
_PART_NAME = r"(?i)(?:.*[\W_])?(train|test|holdout|eval|val|dev)(?:ing|id|idation)?(?:[\W_].*|set)?"


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Images, and a row of text for each."""

    X: Images
    rows: pd.DataFrame
    column: str | None  # of the rows, that names the files
    has_table: bool = False  # or else the rows have at most a LABEL
    table: str | None = None  # the one that was found among the images
    part: str | None = None  # the folder or array chosen, of several
    n_stray: int = 0  # files that are not images, or lie outside the class folders


def is_collection(path: Path) -> bool:
    """Whether `path` holds images, as opposed to being a table."""
    return path.is_dir() or path.suffix.lower() in (".zip", ".npz")


def read_images(
    path: Path,
    part: Part | None,
    *,
    column: str | None = None,
    folder: Path | None = None,
    sheet: Sheet = None,
) -> ImageSet:
    """The images that `path` holds or lists. Of a collection in parts, `part` picks one.

    A table's paths are in `column`, and lie under `folder` or else under the table's own.
    """
    if path.suffix.lower() == ".npz":
        return _from_arrays(path, part)
    if re.fullmatch(IMAGE_NAME, path.name) and not path.is_dir():
        return ImageSet(as_images([path]), pd.DataFrame({FILE: [path.name]}), FILE)
    if path.suffix.lower() == ".npy":
        raise ValueError("Save the images with np.savez, as an .npz that holds any labels too.")
    if not is_collection(path):
        return _from_table(_cells(path, sheet), _Folder(folder or path.parent), column)
    contents = _Folder(path)
    in_folders = _from_folders(contents, part)
    if part is None:
        return in_folders
    lists = {
        name: listed
        for name, cells in _lists_of_images(contents, sheet)
        if (listed := _within(_from_table(cells, contents, column), in_folders))
    }
    table = next(iter(lists)) if len(lists) == 1 else _chosen(lists, part)
    return in_folders if table is None else replace(lists[table], table=table)


def _within(listed: ImageSet, in_folders: ImageSet) -> ImageSet | None:
    """A table's rows for the part chosen; None if the folders tell of far more of its images."""
    if in_folders.part:
        wanted = set(map(str, in_folders.X))
        rows = np.flatnonzero([str(file) in wanted for file in listed.X])
        cells = listed.rows.iloc[rows].reset_index(drop=True)
        listed = replace(listed, X=listed.X[rows], rows=cells, part=in_folders.part)
    least = len(in_folders.X) / 2 if LABEL in in_folders.rows else 1
    return listed if len(listed.X) >= least else None


class _Folder:
    """The files under a folder or in a zip, by their paths from there. Hidden ones are left out."""

    def __init__(self, path: Path) -> None:
        path.stat()  # a missing one gets Python's own error
        self.path = path

    @cached_property
    def files(self) -> dict[str, File]:
        found = dict(self._walk() if self.path.is_dir() else self._unzip())
        return {name: found[name] for name in sorted(found) if not _is_hidden(name)}

    def find(self, name: str) -> File | None:
        """The file at this path, or else the only one whose path ends so.

        There, letter case does not count, and the ending of an image's name may be left out.
        """
        name = name.replace("\\", "/")
        if self.path.is_dir() and (self.path / name).is_file():
            return self.path / name
        path = PurePosixPath(name.casefold())
        found = [n for n in self._by_last_part[path.name] if _in_like_folders(n, name)]
        return self.files.get(found[0] if len(found) == 1 else name)

    @cached_property
    def _by_last_part(self) -> Mapping[str, list[str]]:
        names = defaultdict(list)
        for name in self.files:
            path = PurePosixPath(name.casefold())
            for key in (path.name, path.stem) if re.fullmatch(IMAGE_NAME, name) else (path.name,):
                names[key].append(name)
        return names

    def _walk(self) -> Iterator[tuple[str, File]]:
        seen = set()
        for parent, folders, names in os.walk(self.path, followlinks=True):
            seen.add(real := Path(parent).resolve())
            folders[:] = [
                n for n in folders if not _is_hidden(n) and (real / n).resolve() not in seen
            ]
            for file in (Path(parent, name) for name in names):
                yield file.relative_to(self.path).as_posix(), file

    def _unzip(self) -> Iterator[tuple[str, File]]:
        try:
            archive = zipfile.ZipFile(self.path)
        except zipfile.BadZipFile:
            raise ValueError(f"{self.path.name} is not a zip, or is damaged.") from None
        root = zipfile.Path(archive)
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename.replace("\\", "/"), root / member.filename


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in name.split("/"))


def _in_like_folders(*names: str) -> bool:
    """Whether the paths' folders agree, from the last one back, as far as all reach."""
    folders = (PurePosixPath(n.casefold().replace("\\", "/")).parts[-2::-1] for n in names)
    return all(len(set(level)) == 1 for level in zip(*folders, strict=False))


def _from_folders(contents: _Folder, part: Part | None) -> ImageSet:
    """The class is the first folder in which the paths differ, below any of train and test."""
    paths = {name: name.split("/") for name in contents.files if re.fullmatch(IMAGE_NAME, name)}
    if not paths:
        raise ValueError("There are no images in it.")
    n_stray, chosen, label = len(contents.files) - len(paths), None, {}
    while part and 2 * len(deeper := {n: p for n, p in paths.items() if len(p) > 1}) > len(paths):
        n_stray += len(paths) - len(deeper)
        folders = {path[0] for path in deeper.values()}
        if only := _chosen(folders, part):
            chosen, folders = only, {only}
        paths = {name: path[1:] for name, path in deeper.items() if path[0] in folders}
        label = {} if only else {LABEL: [deeper[name][0] for name in paths]}
        if len(folders) > 1:
            break
    rows = pd.DataFrame({FILE: list(paths), **label})
    X = as_images([contents.files[name] for name in paths])
    return ImageSet(X, rows, FILE, part=chosen, n_stray=n_stray)


def _kind(name: str) -> str | None:
    found = re.fullmatch(_PART_NAME, name)
    return found[1].lower() if found else None


def _chosen(names: Any, part: Part | None) -> str | None:
    """Of names such as train and test, the one for `part`. A class may be called train, too."""
    kinds = {name: kind for name in sorted(names) if (kind := _kind(name))}
    if part is None or len(set(kinds.values())) < 2 or 2 * len(kinds) < len(names):
        return None
    by_kind = ([name for name in kinds if kinds[name] == kind] for kind in _PARTS[part])
    fitting = next(filter(None, by_kind), [])
    if len(fitting) > 1:
        raise ValueError(f"It has several parts to {part} on: {', '.join(fitting)}. Name one.")
    return fitting[0] if fitting else None


def _lists_of_images(contents: _Folder, sheet: Sheet) -> Iterator[tuple[str, pd.DataFrame]]:
    """The name and the cells of each table that has a column of paths, and another beside it."""
    for name in (name for name in contents.files if re.fullmatch(TABLE_NAME, name)):
        try:
            cells = _cells(contents.files[name], sheet)
        except ValueError:
            continue
        if cells.shape[1] > 1 and _column_of_paths(cells) is not None:
            yield name, cells


def _cells(file: File, sheet: Sheet) -> pd.DataFrame:
    """Some lists of captions number an image's rows, as in `dog.jpg#0`."""
    cells = read_cells(file, sheet=sheet, header=False)
    return cells.replace(r"^(\S+\.\w{3,4})#\d+$", r"\1", regex=True)


def _column_of_paths(cells: pd.DataFrame) -> str | None:
    shares = cells.apply(lambda column: column.dropna().str.fullmatch(IMAGE_NAME).mean())
    return shares.idxmax() if shares.max() >= 0.5 else None


def _from_table(cells: pd.DataFrame, contents: _Folder, column: str | None) -> ImageSet:
    cells = without_empty_rows(cells, may_have_gaps=False)
    if not header_row(cells).dropna().str.fullmatch(IMAGE_NAME).any():
        cells = with_header(cells)
    column = find_name(column, cells.columns) if column else _column_of_paths(cells)
    if column is None:
        raise ValueError("No column names image files; say with --image which one does.")
    if cells[column].hasnans:
        raise ValueError(f"Column {column!r} is empty in row {cells[column].isna().argmax() + 1}.")
    files = {name: contents.find(name) for name in cells[column].unique()}
    if lost := [name for name, found in files.items() if found is None]:
        raise ValueError(
            f"The image {lost[0]} is not found under {contents.path} ({len(lost):,} of "
            f"{len(files):,} are not); --images names the folder or zip that holds them."
        )
    firsts: dict[str, str] = {}
    for name, found in files.items():
        if not _in_like_folders(name, first := firsts.setdefault(str(found), name)):
            raise ValueError(f"Both {first} and {name} lead to {found}; give --images their root.")
    return ImageSet(as_images([files[name] for name in cells[column]]), cells, column, True)


def _from_arrays(path: Path, part: Part | None) -> ImageSet:
    """The array of three or four axes is the images; each as long with one axis is a column."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES // 2**30} GB")
        with np.load(path) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive}
    except (zipfile.BadZipFile, ValueError) as error:
        raise ValueError(f"It is not an .npz of plain arrays: {error}") from None
    blocks = [name for name, array in arrays.items() if array.ndim > 2]
    chosen = blocks[0] if len(blocks) == 1 else _chosen(blocks, part or "test")
    if chosen is None:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"One array must be shaped (images, height, width), but it has {shapes}.")
    X = as_images(arrays[chosen])
    names = [n for n, array in arrays.items() if array.shape in ((len(X),), (len(X), 1))]
    names = [name for name in names if _kind(name) in (None, _kind(chosen)) or len(blocks) == 1]
    columns = {LABEL if len(names) == 1 else n: arrays[n].ravel().astype(str) for n in names}
    rows = pd.DataFrame(columns, range(len(X)))
    return ImageSet(X, rows, None, len(names) > 1, part=chosen if len(blocks) > 1 else None)
