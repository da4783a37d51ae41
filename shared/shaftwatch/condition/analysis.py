"""The assessment of a user's file, as the command and the monitor's route give it."""

from pydantic import Field

from shaftwatch.condition.assessment import Subject, assess_cases
from shaftwatch.condition.examination import Examination
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.states import Assessment
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.recording import Recording


class Analysis(Assessment, frozen=True):
    file: str = Field(examples=["pump.csv"])
    rms: float = Field(description="The highest channel's, about its mean.", examples=[0.42])


def analyze(
    file: str, recording: Recording, nameplate: Nameplate, baseline: Recording | None = None
) -> Analysis:
    """Judge one record alone, or against a healthy `baseline` of the same machine."""
    return study(file, recording, nameplate, baseline)[0]


def study(
    file: str, recording: Recording, nameplate: Nameplate, baseline: Recording | None = None
) -> tuple[Analysis, Examination]:
    """As `analyze`, with the spectra that the judgement was made from."""
    nameplate.check_running()
    with blaming(file):
        [case] = assess_cases([Subject(recording, nameplate=nameplate, reference=baseline)], 0)
    assert case.examination
    rms = max(channel.rms for channel in case.assessment.channels)
    return Analysis(**dict(case.assessment), file=file, rms=rms), case.examination
