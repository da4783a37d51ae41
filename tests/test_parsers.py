"""Whatever stands anywhere in a frame, a mapping or a leaf, it is read or refused as bad input."""

import json
import tomllib
from contextlib import suppress
from copy import deepcopy

import cbor2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftwatch.errors import InputError
from shaftwatch.identity.checkpoint import verify_checkpoint
from shaftwatch.ledger.book import Book
from shaftwatch.mapping.files import examples, parse_mapping
from shaftwatch.messages.frames import Frame, join_frames
from tests.identity.test_webvh import paths
from tests.ledger.test_audit import LEDGER
from tests.mapping.feeding import Feed
from tests.mapping.test_sparkplug import BIRTH, DATA
from tests.support import frames, noise

TEXTS = st.text('a0.{}[]#+/*\\" \n', max_size=6)
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)
FRAME = frames(noise(4), time_us=10**15)[0].model_dump()


@st.composite
def changed(draw, document, values=VALUES):
    """With one value, at any depth, replaced or removed."""
    place = document = deepcopy(document)
    *parents, last = draw(st.sampled_from([path for path in paths(document) if path]))
    for key in parents:
        place = place[key]
    if draw(st.booleans()) or draw(st.booleans()):
        place[last] = draw(values)
    else:
        del place[last]
    return document


@st.composite
def spliced(draw, whole, pieces):
    start = draw(st.integers(0, len(whole)))
    return whole[:start] + draw(pieces) + whole[start + draw(st.integers(0, 3)) :]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


@settings(max_examples=200)
@given(changed(FRAME, VALUES | st.none() | st.floats() | st.binary(max_size=9)))
def test_a_frame_with_any_field_changed_is_refused_or_gives_all_its_rows(fields):
    with suppress(InputError):
        frame = Frame.from_payload(cbor2.dumps(fields))
        assert join_frames([frame]).samples.shape == (frame.rows, len(frame.channels))
        assert Frame.from_payload(frame.to_payload()) == frame


@pytest.mark.parametrize("example", examples())
@settings(max_examples=30)
@given(data=st.data())
def test_a_mapping_with_anything_changed_is_refused_or_survives_being_stored(example, data):
    text = examples()[example].read_text()
    fields = data.draw(changed(tomllib.loads(text)))
    rewritten = "\n".join(f"{key} = {toml(value)}" for key, value in fields.items())
    for candidate in (rewritten, data.draw(spliced(text, TEXTS))):
        with suppress(InputError):
            mapping = parse_mapping(candidate)
            assert type(mapping).model_validate_json(mapping.model_dump_json()) == mapping


@settings(max_examples=100)
@given(spliced(BIRTH, st.binary(max_size=3)), spliced(DATA, st.binary(max_size=3)))
def test_a_damaged_sparkplug_message_is_used_or_counted(birth, data):
    feed = Feed(example="sparkplug")
    for kind, payload in (("BIRTH", birth), ("DATA", data)):
        outcome = feed.send(payload, feed.mapping.topic[0].replace("DATA", kind))
        used = outcome.measurements or feed.progress.backlog.records
        assert used or outcome.refusals or outcome.ignored or outcome.duplicate


@settings(max_examples=100)
@given(st.integers(0, len(LEDGER.leaves) - 1), st.data())
def test_no_change_to_what_is_signed_in_a_leaf_is_entered(position, data):
    book, leaf = Book(), json.loads(LEDGER.leaves[position])
    for earlier in range(position):
        book.enter(earlier, LEDGER.leaves[earlier])
    other = data.draw(changed(leaf, VALUES | st.none()))
    with suppress(InputError):
        book.enter(position, json.dumps(other, sort_keys=True, separators=(",", ":")))
        # A bar has no signature of its own: the checkpoint's is the only one over it.
        assert other == leaf or (other["type"], other["scid"]) == ("bar", leaf["scid"])


@given(spliced(LEDGER.checkpoint(), TEXTS))
def test_a_damaged_checkpoint_is_refused_or_gives_the_same_head(note):
    with suppress(InputError):
        assert verify_checkpoint(note, LEDGER.log) == LEDGER.head()
