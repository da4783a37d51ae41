from unittest.mock import patch

from shaftwatch.condition import reference
from shaftwatch.condition.analysis import analyze
from shaftwatch.condition.nameplate import Nameplate
from tests.condition.rig import Rig


def test_a_baseline_is_examined_once_for_many_files_and_again_for_another_speed():
    rig = Rig(seconds=1)
    healthy, worn = rig.record(rig.healthy()), rig.record(8 * rig.healthy())
    with patch.object(reference, "examine", wraps=reference.examine) as examine:
        first, again, _ = (
            analyze("a", worn, Nameplate(rpm=rpm), healthy) for rpm in (rig.rpm, rig.rpm, 900)
        )
    assert examine.call_count == 2
    assert again == first
    assert first.status == "warning"
