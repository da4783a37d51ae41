import pytest

from shaftwatch_services.cloud.training import effort, sam, spm


@pytest.fixture(scope="module")
def briefly():
    """Short epochs, and few examples for all else."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(effort, "_EXAMPLE_RANGE", (1280, 1280))
        patch.setattr(sam, "_PROTOTYPE_PARTS", 12)
        patch.setattr(sam, "_RADIUS_PARTS", 4)
        patch.setattr(spm, "_BATCHES", 8)
        patch.setattr(spm, "_VALIDATION_BATCHES", 3)
        yield
