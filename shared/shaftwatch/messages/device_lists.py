"""Devices to register, from a CSV file however it was saved: a name and a profile in each row."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from shaftwatch.errors import InputError, describe
from shaftwatch.identity.keys import parse_public_key, to_multikey
from shaftwatch.messages.profiles import Profile
from shaftwatch.recordings.files import MIB, blaming, check_file, read_lines
from shaftwatch.recordings.layout import split
from shaftwatch.recordings.listing import MAX_HEADER_LINE, Row, number, optional

MAX_LIST_BYTES = 64 * MIB
MAX_DEVICES = 200_000
# A whole sheet of a spreadsheet, with its empty rows.
_MAX_LINES = 1 << 20

_SEPARATORS = ",;\t|"
_REMARKS = ("# ", "```")
_NUMBERS = ("rpm", "teeth", "iso_group", "stale_after_s", "learning_days")
# Here `NA` or `None` can be a real name.
_WORDS = ("name", "site", "line")
_FIELDS = (*(field for field in Profile.model_fields if field != "mapping"), "public_key")
# Headings in lower case without punctuation. The names of the command's options do too.
_COLUMNS = {field.replace("_", ""): field for field in _FIELDS} | {
    "device": "name",
    "devicename": "name",
    "staleafter": "stale_after_s",
    "velocitylimits": "velocity_limits_mm_s",
}


@dataclass(frozen=True)
class ListedDevice:
    profile: Profile
    public_key: str | None


@dataclass(frozen=True)
class DeviceList:
    devices: list[ListedDevice]
    ignored_columns: list[str]


def read_device_list(path: Path, max_devices: int = MAX_DEVICES) -> DeviceList:
    check_file(path, MAX_LIST_BYTES)
    lines = list(islice(read_lines(path, "CSV in UTF-8"), _MAX_LINES + 1))
    if len(lines) > _MAX_LINES:
        raise InputError(f"it has over {_MAX_LINES:,} lines, for at most {max_devices:,} devices")
    header_line, separator, headings = _find_header(lines)
    columns = list(map(_column, headings))
    if twice := [field for field in _FIELDS if columns.count(field) > 1]:
        raise InputError(f"line {header_line} has two {twice[0]} columns")
    reader = csv.reader(
        lines[header_line:], delimiter=separator, skipinitialspace=True, strict=True
    )
    devices, seen = list[ListedDevice](), dict[str | None, int]()
    try:
        for raw in reader:
            line, cells = header_line + reader.line_num, [cell.strip() for cell in raw]
            remark = cells and cells[0].startswith(_REMARKS) and not any(cells[1:])
            if not any(cells) or remark or cells[: len(headings)] == headings:
                continue
            if len(devices) == max_devices:
                raise InputError(f"it lists more than {max_devices:,} devices")
            with blaming(f"line {line}"):
                if cells[0].startswith(_REMARKS):
                    raise InputError("it may be a remark or a device: drop the line, or its '# '")
                if any(cells[len(columns) :]):
                    raise InputError(
                        "it has more cells than the header: "
                        f"put quotes around a value that contains {separator!r}"
                    )
                devices.append(device := _device(dict(zip(columns, cells, strict=False))))
                for value in filter(None, (device.profile.name, device.public_key)):
                    if seen.setdefault(value, line) != line:
                        raise InputError(f"{value!r} is already on line {seen[value]}")
    except csv.Error as error:
        raise InputError(f"line {header_line + reader.line_num}: {error}") from error
    if not devices:
        raise InputError("it lists no device below its header")
    return DeviceList(
        devices, [heading for heading in headings if heading and not _column(heading)]
    )


def _column(heading: str) -> str:
    return _COLUMNS.get(re.sub(r"[\W_]", "", heading.lower()), "")


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line with a name column that has the most known ones, with its separator and cells."""
    headers = [
        (sum(map(bool, columns)), -line, separator, headings)
        for line, text in enumerate(lines[:MAX_HEADER_LINE], 1)
        for separator in _SEPARATORS
        for headings in [split(text[: csv.field_size_limit()], separator)]
        if "name" in (columns := list(map(_column, headings)))
    ]
    if not headers:
        raise InputError("it has no header line with a column called name")
    _, line, separator, headings = max(headers, key=lambda header: header[:2])
    return -line, separator, headings


def _value(row: Row, column: str) -> object:
    if column in _NUMBERS:
        value = number(row, column)
        return int(value) if value is not None and value.is_integer() else value
    # As it would be typed: a spreadsheet can hold other spaces, and accents apart.
    text = row[column] if column in _WORDS else optional(row, column)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if column in ("bearing", "channel"):
        # pandas writes 6205 as 6205.0 in a column that has an empty cell.
        text = re.sub(r"^(\d+)[.,]0+$", r"\1", text)
    return (text.lower() if column == "support" else text) or None


def _device(row: Row) -> ListedDevice:
    values = {column: _value(row, column) for column in row if column}
    fields = {column: value for column, value in values.items() if value is not None}
    key = fields.pop("public_key", None)
    try:
        profile = Profile.model_validate(fields)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    profile.check()
    return ListedDevice(profile, to_multikey(parse_public_key(row["public_key"])) if key else None)
