"""Users' folders: what in them is data, in which order, and what their subfolders mean."""

import re
from collections.abc import Iterator
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.listing import MANIFEST, MAX_ROWS, Row, locate, row_of

NUMBER = re.compile("([0-9]+)")
_YEAR_LAST = re.compile(r"(?<![0-9])[0-9]{1,2}([-._])[0-9a-z]{1,3}\1(19|20)[0-9]{2}(?![0-9])")
# What systems, file managers and archivers leave behind.
_LITTER = re.compile(
    r"\..*|__macosx|__pycache__|@eadir|\$recycle\.bin|system volume information|lost\+found"
    r"|(eh)?thumbs\.db|desktop\.ini|icon\r|.*:zone\.identifier",
    re.IGNORECASE,
)
# What people keep beside their recordings.
_NOTE = re.compile(
    r"(read_?me|licen[cs]e|copying|citation|changelog|notes?|md5sums?|sha256sums?)(\.[a-z]+)*"
    r"|.*\.(md|rst|pdf|docx?|html?|png|jpe?g|gif|svg|py|ipynb|m|sh|url|lnk|bak)|.*~",
    re.IGNORECASE,
)
_SPLIT_NAME = re.compile(
    r"(train(ing)?|val(id(ation)?)?|test(ing)?)[ _-]?(set|data)?", re.IGNORECASE
)


def entries(folder: Path) -> list[Path]:
    """All but litter. Numbers in names count by value, so 2.csv comes before 10.csv."""

    def key(path: Path) -> tuple[list[int | str], str]:
        parts = NUMBER.split(path.name.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name

    found = (path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))
    # A spreadsheet's lock file begins with ~, but so may a label.
    return sorted((path for path in found if path.name[0] != "~" or path.is_dir()), key=key)


def check_dates(files: list[Path]) -> None:
    dates = {found[0] for file in files if (found := _YEAR_LAST.search(file.name.lower()))}
    if len(dates) > 1:
        raise InputError(
            f"its files are named by dates such as {min(dates)}, which do not sort in order of "
            "time: put the year first, or number them"
        )


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files that may be recordings, and the subfolders."""
    found = entries(folder)
    files = [path for path in found if not (path.is_dir() or _NOTE.fullmatch(path.name))]
    return files, [path for path in found if path.is_dir()]


def labelled_rows(folder: Path, confined: bool) -> list[Row]:
    """The manifest that a folder of LABEL/FILE, or of LABEL/GROUP/FILE, stands for."""
    loose, labels = contents(folder)
    if loose or not labels:
        found = f"{loose[0].name!r} is in no label's folder" if loose else "it holds no recordings"
        raise InputError(f"{found}: give each label a subfolder, or add a {MANIFEST}")
    if all(_SPLIT_NAME.fullmatch(label.name) for label in labels):
        raise InputError(
            f"{labels[0].name!r} names a part of a split, and not a label: "
            "give the folder that holds a subfolder for each label"
        )
    rows: list[Row] = []
    for label in labels:
        for row in _rows(folder, (label.name,), confined):
            if rows and bool(row["group"]) != bool(rows[0]["group"]):
                raise InputError(
                    f"only one of {rows[0]['file']!r} and {row['file']!r} is in a group's folder: "
                    "put every file in one, or none"
                )
            if len(rows) == MAX_ROWS:
                raise InputError(f"it holds more than {MAX_ROWS:,} recordings")
            rows.append(row)
    return rows


def _rows(root: Path, names: tuple[str, ...], confined: bool) -> Iterator[Row]:
    label, *group = names
    place = "/".join(names)
    folder = locate(root, place, confined)
    with blaming(place):
        files, subfolders = contents(folder)
        if any(file.name.casefold() == MANIFEST for file in files):
            raise InputError(
                f"it has its own {MANIFEST}: give that folder, or move the manifest up"
            )
        if not (files or subfolders):
            raise InputError("it holds no recordings: add some, or remove the folder")
        if group and subfolders:
            raise InputError(f"the folder {subfolders[0].name!r} is deeper than LABEL/GROUP/FILE")
        check_dates(files)
    for file in files:
        yield row_of(file=f"{place}/{file.name}", label=label, group="".join(group))
    for subfolder in subfolders:
        yield from _rows(root, (label, subfolder.name), confined)
