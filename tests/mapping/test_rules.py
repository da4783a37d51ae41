"""Mapping files, their topics, and `shaftwatch mapping`."""

import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from shaftwatch.errors import InputError
from shaftwatch.mapping.files import examples, parse_mapping, read_mapping
from shaftwatch.mapping.patterns import overlap
from shaftwatch.mapping.spec import SensorMapping
from tests.cli.terminal import run_in

GOOD = 'topic = "a/{id}"\n[waveform]\nchannels = { x = "v" }\nrate_hz = 100\nunit = "g"\n'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rate_hz = 100", "", "a sample rate is never guessed"),
        ('unit = "g"', "", "never guessed"),
        ("100", "0", "rate_hz must be from"),
        ("100", '"100"', "waveform.rate_hz: '100' is not a JMESPath"),
        ("100", "true", "waveform.rate_hz: Input should be a valid number"),
        ("rate_hz", "rate", "waveform.rate is not a known field; rate_hz goes under [waveform]"),
        ('"g"', '"g"\ntime = "t"', "time goes above every [table]"),
        ("[waveform]", 'time = "t"\n[waveform]', "time and time_unit go together"),
        ('"v"', '"X-Axis"', "needs double quotes"),
        ('"v"', '"size(v)"', "calls size()"),
        ('"v"', '"{axis}"', "no topic has a level {axis}"),
        ('"g"', '"g"\nburst = { id = "id" }', "nothing shows that a burst is whole"),
        ('"g"', "g", "not TOML"),
        ("a/{id}", "#", "must start with a fixed level"),
        ("a/{id}", "+/v1/frames/+", "must start with a fixed level"),
        ("a/{id}", "shaftwatch/v1/frames/x", "not for sensors"),
        ("a/{id}", "$CONTROL/dynamic-security/v1", "not for sensors"),
        ("a/{id}", "spBv1.0/plant/NCMD/other", 'need format = "sparkplug"'),
        ("a/{id}", "a/#/b", "# must be the last"),
        ("a/{id}", "a/%u", "%u cannot be used"),
        ("a/{id}", "a\\nb", "control character"),
    ],
)
def test_an_unusable_mapping_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError) as refused:
        parse_mapping(GOOD.replace(old, new))
    assert cause in str(refused.value)


@pytest.mark.parametrize("sensor_id", ["+", "#", "a/b", "{x}"])
def test_an_id_cannot_widen_its_topic(sensor_id):
    with pytest.raises(InputError, match="cannot stand for"):
        parse_mapping(GOOD).for_sensor(sensor_id)


FILTERS = st.tuples(
    st.lists(st.sampled_from("ab+"), min_size=1, max_size=3), st.sampled_from([[], ["#"]])
).map(lambda parts: "/".join(parts[0] + parts[1]))
TOPICS = ["/".join(levels) for n in (1, 2, 3) for levels in product("ab", repeat=n)]


@given(FILTERS, FILTERS)
def test_filters_overlap_exactly_if_paho_matches_some_topic_to_both(first, second):
    shared = any(topic_matches_sub(first, t) and topic_matches_sub(second, t) for t in TOPICS)
    assert overlap(first, second) == shared


@pytest.mark.parametrize("name", examples())
def test_an_example_says_that_it_is_untried_and_survives_json(name, tmp_path):
    status, text, _ = run_in(tmp_path, "mapping", "test", name)
    assert (status, text.split(",")[0]) == (0, "The mapping is valid")
    assert "not tried on hardware" in examples()[name].read_text(encoding="utf-8")
    mapping = read_mapping(name)
    assert SensorMapping.model_validate_json(mapping.model_dump_json()) == mapping


def test_the_command_shows_what_a_payload_becomes(tmp_path):
    (tmp_path / "m.toml").write_text("\ufeff" + GOOD.replace("\n", "\r\n"), encoding="utf-8")
    (tmp_path / "p.json").write_text('{"v": [1, 3, 1, 3]}')
    status, out, _ = run_in(tmp_path, "mapping", "test", "m.toml", "p.json", "-t", "a/7", "--json")
    [record] = json.loads(out)["records"]
    channel = {"name": "x", "samples": 4, "sample_rate": 100, "unit": "g", "rms": 1}
    assert (status, record["channels"]) == (0, [channel | {"first": [1, 3, 1, 3]}])


def test_the_command_says_why_a_payload_is_refused(tmp_path):
    status, _, errors = run_in(tmp_path, "mapping", "test", "node-red", "-m", '{"samples": [1, 2]}')
    assert (status, errors.count("\n")) == (2, 1)
    assert "message 1 is refused: it lacks rate_hz at sampleRate" in errors


def test_the_command_shows_a_wrong_clock_and_a_record_that_waits(tmp_path):
    summary = '{"DeviceTime": 1555240764, "XOAVelocity": 182}'
    _, out, _ = run_in(tmp_path, "mapping", "test", "summaries", "-m", summary)
    assert "behind, so this is dated by its arrival" in out
    assert "x_velocity: 1.82 mm/s" in out
    _, out, _ = run_in(tmp_path, "mapping", "test", "esp32", "-m", '{"ms":1,"ax":1,"ay":1,"az":1}')
    assert "it has 1 of 4,096 samples" in out
