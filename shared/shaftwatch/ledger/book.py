"""The ledger's rules. The registry, its followers, an audit and a receipt all apply these."""

from base64 import b64decode
from collections.abc import MutableMapping
from dataclasses import dataclass, field, replace

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.identity.webvh import well_formed
from shaftwatch.ledger.identities import Identity, advance
from shaftwatch.ledger.leaves import BarLeaf, DidLeaf, Leaf, ReleaseLeaf, decode, encode
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.releases import Release


@dataclass(frozen=True)
class Released:
    hash: str
    position: int


@dataclass(frozen=True)
class Book:
    """What the leaves so far amount to: identities by SCID, and releases by `name@3`."""

    identities: MutableMapping[str, Identity] = field(default_factory=dict)
    releases: MutableMapping[str, Released] = field(default_factory=dict)

    def enter(self, position: int, text: str) -> Leaf:
        """Verify a leaf, and take it in. Leaves of other DIDs may be left out."""
        leaf = decode(text)
        if encode(leaf) != text:
            raise VerificationError("the entry is not in its canonical form")
        with well_formed("the entry"):
            match leaf:
                case DidLeaf():
                    previous = self.identities.get(leaf.scid)
                    self.identities[leaf.scid] = advance(previous, leaf, position)
                case BarLeaf():
                    self._bar(leaf)
                case ReleaseLeaf():
                    self._release(leaf, position)
        return leaf

    def replay(self, position: int, text: str) -> None:
        """As `enter`, for a leaf that is already in a ledger: an error names its position."""
        try:
            self.enter(position, text)
        except InputError as error:
            raise VerificationError(f"entry {position} of the ledger is bad: {error}") from None

    def _bar(self, leaf: BarLeaf) -> None:
        identity = self.identities.get(leaf.scid)
        if identity is None or identity.role != "device":
            raise VerificationError("the entry bars something that is no registered device")
        self.identities[leaf.scid] = replace(identity, barred=True)

    def _release(self, leaf: ReleaseLeaf, position: int) -> None:
        envelope = Envelope.parse(b64decode(leaf.signature, validate=True))
        cloud = self.identities.get(envelope.scid)
        if not cloud or cloud.role != "cloud" or envelope.key_id not in cloud.current_keys:
            raise VerificationError("the release is not signed by an enrolled cloud")
        model = Release.open(envelope, cloud.keys[envelope.key_id].public).model
        if model.model_dump() != leaf.model:
            raise VerificationError("the release's signature is for another model")
        if model.reference in self.releases:
            raise VerificationError(f"the ledger already has a release of {model.reference}")
        self.releases[model.reference] = Released(model.hash, position)
