import pytest

from shaftwatch_services.cloud.training import effort, sam


@pytest.fixture(scope="module")
def briefly():
    """Short epochs, and few examples for all else."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(effort, "_EXAMPLE_RANGE", (1280, 1280))
        patch.setattr(sam, "_PROTOTYPE_PARTS", 12)
        patch.setattr(sam, "_RADIUS_PARTS", 4)
        yield
