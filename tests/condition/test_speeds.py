import pytest

from shaftwatch.condition.assessment import Subject, assess
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from tests.support import vibration


@pytest.mark.parametrize("rpm", [5e-324, 1e-308, 1e-300, 1e-30])
def test_a_speed_next_to_nothing_is_assessed_and_names_no_fault(rpm):
    subject = Subject(vibration(), rpm=rpm, nameplate=Nameplate(bearing="6205"), memory=Memory())
    [result] = assess([subject])
    assert result.channels[0].rms > 0
    assert result.fault in (None, "none")
