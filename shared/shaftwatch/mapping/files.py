"""Reads a mapping from a TOML file, or takes one of the examples."""

import tomllib
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from shaftwatch.errors import InputError, describe
from shaftwatch.mapping.rules import check_mapping
from shaftwatch.mapping.spec import Burst, Part, Radio, SensorMapping, SignalSource, Waveform
from shaftwatch.recordings.files import MIB, blaming, check_file, read_lines

_EXAMPLES = Path(__file__).with_name("examples")
# tomllib's time and memory grow with the square of a dotted key's length.
_MAX_DOTS = 4096
_PARTS: dict[str, type[Part]] = {
    "above every [table]": SensorMapping,
    "under [waveform]": Waveform,
    "under [waveform.burst]": Burst,
    "under [radio]": Radio,
    "in a signal": SignalSource,
}


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_EXAMPLES.glob("*.toml"))}


def read_mapping(file_or_example: str) -> SensorMapping:
    """A file takes the place of an example of the same name."""
    path = Path(file_or_example)
    with blaming(file_or_example):
        if not path.is_file() and file_or_example in examples():
            path = examples()[file_or_example]
        elif not path.exists():
            raise InputError(f"it is no file, and none of the examples: {', '.join(examples())}")
        check_file(path, MIB)
        return parse_mapping("".join(read_lines(path, "TOML in UTF-8")))


def parse_mapping(text: str) -> SensorMapping:
    if text.count(".") > _MAX_DOTS:
        raise InputError(f"it has more than {_MAX_DOTS:,} dots, far more than any mapping needs")
    try:
        mapping = SensorMapping.model_validate(tomllib.loads(text))
    except ValidationError as error:
        raise InputError(_complaint(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}") from None
    check_mapping(mapping)
    return mapping


def _complaint(error: ValidationError) -> str:
    """A misplaced key also goes missing where it belongs, and that is the less helpful half."""
    unknown = [each["loc"] for each in error.errors() if each["type"] == "extra_forbidden"]
    if not unknown:
        first = error.errors()[0]
        # The name of a union's member means nothing to the file's author.
        place = [part for part in first["loc"] if "[" not in str(part) and part != "float"]
        return describe([{**first, "loc": [p for p in place if "constrained" not in str(p)]}])
    places = {key: where for where, part in reversed(_PARTS.items()) for key in part.model_fields}
    close = get_close_matches(str(unknown[0][-1]).lower(), places, 1)
    hint = f"; {close[0]} goes {places[close[0]]}" if close else ""
    return f"{'.'.join(str(part)[:64] for part in unknown[0])} is not a known field{hint}"
