"""A trained model as one file: a zip of a manifest, the files that it pins, and a signature."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from shaftwatch.errors import InputError
from shaftwatch.inference.manifest import FORMAT, Header, Manifest
from shaftwatch.link.manifest import LinkManifest
from shaftwatch.trend.manifest import TrendManifest

# Both packed and unpacked. Room for ResNet18, the largest network; default models take 2 MB.
MAX_BUNDLE_BYTES = 96 * 2**20
MAX_MANIFEST_BYTES = 2**20
MAX_MEMBERS = 32
STARTER = "starter"

_MANIFEST = "manifest.json"
_SIGNATURE = "signature.cose"
# What zipfile raises on damaged, encrypted or unsupported archives.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)

AnyManifest = Manifest | TrendManifest | LinkManifest
_KINDS: dict[str, type[AnyManifest]] = {"trend": TrendManifest, "link": LinkManifest}


@dataclass(frozen=True)
class Bundle:
    """Made by `build_bundle` or `read_bundle`. The signature is opaque, and outside the digest."""

    manifest_json: bytes = field(repr=False)
    files: Mapping[str, bytes] = field(repr=False)
    signature: bytes | None = None

    @cached_property
    def header(self) -> AnyManifest:
        return _parse_manifest(self.manifest_json)

    @property
    def manifest(self) -> Manifest:
        if not isinstance(self.header, Manifest):
            raise InputError(f"it is a {self.header.kind} model, where a waveform model is needed")
        return self.header

    @property
    def trend_manifest(self) -> TrendManifest:
        if not isinstance(self.header, TrendManifest):
            raise InputError(f"it is a {self.header.kind} model, where a trend model is needed")
        return self.header

    @property
    def link_manifest(self) -> LinkManifest:
        if not isinstance(self.header, LinkManifest):
            raise InputError(f"it is a {self.header.kind} model, where a link model is needed")
        return self.header

    def file(self, name: str) -> bytes:
        if name not in self.files:
            raise InputError(f"the bundle has no {name}")
        return self.files[name]

    @cached_property
    def digest(self) -> str:
        """The model's hash. It covers every file, since the manifest holds their hashes."""
        return hashlib.sha256(self.manifest_json).hexdigest()

    def to_bytes(self) -> bytes:
        """The same bytes on every system: sorted, undated and uncompressed."""
        members = {_MANIFEST: self.manifest_json, **self.files}
        if self.signature is not None:
            members[_SIGNATURE] = self.signature
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in sorted(members):
                info = zipfile.ZipInfo(name)
                info.create_system = 3  # Unix, whatever the host.
                info.external_attr = 0o644 << 16
                archive.writestr(info, members[name])
        return buffer.getvalue()


def build_bundle(manifest: Header, files: Mapping[str, bytes]) -> Bundle:
    """An unsigned bundle whose manifest pins these files."""
    pinned = manifest.model_copy(update={"files": _hashes(files)})
    return Bundle(pinned.model_dump_json(indent=1).encode(), dict(files))


def read_bundle(data: bytes) -> Bundle:
    """Check sizes, the manifest and every file's hash. The signature is for the caller to check."""
    try:
        files = _unpack(data)
    except _ZIP_ERRORS as error:
        raise InputError("not a model bundle: it is not a readable zip file") from error
    if _MANIFEST not in files:
        raise InputError(f"not a model bundle: it has no {_MANIFEST}")
    manifest_json, signature = files.pop(_MANIFEST), files.pop(_SIGNATURE, None)
    bundle = Bundle(manifest_json, files, signature)
    differing = _hashes(files).items() ^ bundle.header.files.items()
    if differing:
        raise InputError(f"the bundle's file {min(differing)[0]!r} does not match its manifest")
    return bundle


def starter_bundle() -> Bundle:
    """The bundled model for the simulator's machines."""
    return bundled(STARTER)


def bundled(name: str) -> Bundle:
    return read_bundle(bundled_path(name).read_bytes())


def bundled_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.bundle")


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}


def _unpack(data: bytes) -> dict[str, bytes]:
    too_large = InputError(f"the bundle is larger than {MAX_BUNDLE_BYTES // 2**20} MiB")
    if len(data) > MAX_BUNDLE_BYTES:
        raise too_large
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if len(members) > MAX_MEMBERS or len(set(archive.namelist())) < len(members):
            raise InputError(f"a bundle holds at most {MAX_MEMBERS} files, each name once")
        if sum(member.file_size for member in members) > MAX_BUNDLE_BYTES:
            raise too_large
        files = {}
        for member in members:
            # zipfile bounds its output only for these methods, and only in a read of a given size.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("a bundle's files must be stored or deflated")
            with archive.open(member) as stream:
                files[member.filename] = stream.read(member.file_size)
        return files


def _parse_manifest(text: bytes) -> AnyManifest:
    if len(text) > MAX_MANIFEST_BYTES:
        raise InputError(f"the bundle's manifest is larger than {MAX_MANIFEST_BYTES} bytes")
    try:
        fields = json.loads(text, parse_constant=int)  # int() refuses NaN and Infinity.
    except (ValueError, RecursionError) as error:
        raise InputError("the bundle's manifest is not JSON") from error
    version = fields.get("format") if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise InputError("not a model bundle: its manifest names no format")
    if version > FORMAT:
        raise InputError(f"the bundle has format {version}, which needs a newer Shaftwatch")
    try:
        return _KINDS.get(str(fields.get("kind")), Manifest).model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "fields"
        raise InputError(f"the bundle's manifest has bad {place!r}: {first['msg']}") from error
