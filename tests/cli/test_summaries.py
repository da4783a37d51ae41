"""What a sensor of summaries shows in a terminal."""

from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.messages.results import EdgeCounts
from shaftwatch.summaries.assessment import assess_summary
from shaftwatch.summaries.summary import Signal, Summary
from shaftwatch_services.cli.summaries import level_of, losses


def test_a_scaled_velocity_is_the_level_in_a_history_and_has_no_stray_digits():
    summary = Summary((Signal("v", 376 * 0.01, "mm/s"),))
    item = assess_summary(summary, Nameplate(), Memory(), 0, 14).model_dump()
    assert (level_of(item), item["signals"][0]["value"]) == ("3.76 mm/s", 3.76)


def test_ignored_messages_are_among_the_counts():
    assert losses(EdgeCounts(missing=1, ignored=7).model_dump()) == "missing 1, ignored 7"
    assert losses(EdgeCounts().model_dump()) == "none"
