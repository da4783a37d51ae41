"""What a user may choose about training."""

from typing import Annotated, Final, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_LABELS = 256
Label = Annotated[str, Field(min_length=1, max_length=128)]
NetworkName = Literal[
    "sam", "lenet", "cnn", "mscnn", "resnet10", "resnet18", "lstm", "bilstm", "bigru"
]
NETWORKS: tuple[NetworkName, ...] = get_args(NetworkName)
Transform = Literal["stft", "wpd", "dmt"]
TRANSFORMS: tuple[Transform, ...] = get_args(Transform)
Normalisation = Literal["none", "minmax"]
SPECTRAL: Final = "spectra_and_profile"
Input = Literal["spectra", "spectra_and_profile", "segments"] | Transform


class Architecture(BaseModel):
    """The options that fix a model's shape, and so pass to a model that is tuned from it."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    network: NetworkName = Field(default="sam", description="What names the state.")
    sam: Literal["spectral", "raw"] = Field(
        default="spectral",
        description="SAM's form: one block on spectra, or the paper's three on raw samples.",
    )
    transform: Transform | None = Field(
        default=None, description="The network's input. Null is SAM's own, or else stft."
    )
    normalise: Normalisation | None = Field(
        default=None,
        description="minmax hides each window's level. Null is minmax with a transform.",
    )
    width: float = Field(
        default=1, ge=0.125, le=1, description="The share of the paper's channels. Not for SAM."
    )
    spm: Literal["compact", "paper"] = Field(
        default="compact",
        description="The forecaster: one encoder and one decoder block, or the paper's three each.",
    )
    window: int = Field(
        default=1024,
        ge=256,
        le=4096,
        multiple_of=256,
        description="Samples in a window. It should span several repeats of the fault.",
    )

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        if self.network != "sam" and self.sam == "raw":
            raise ValueError(f"sam is a form of SAM, and does not go with {self.network}")
        if self.network == "sam" and self.width != 1:
            raise ValueError("width narrows the other networks, and not SAM")
        return self

    @property
    def input(self) -> Input:
        if self.transform or self.network != "sam":
            return self.transform or "stft"
        return SPECTRAL if self.sam == "spectral" else "segments"

    @property
    def normalisation(self) -> Normalisation:
        return self.normalise or ("minmax" if self.input in TRANSFORMS else "none")


class TrainOptions(Architecture):
    """How to train a waveform model. The defaults suit most recordings."""

    model_config = ConfigDict(extra="forbid")

    epochs: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="Rounds of training, each of bounded length. Null takes the default.",
    )
    seed: int = Field(
        default=0, ge=0, lt=2**32, description="Seeds the split, the weights and the batches."
    )
    split: Literal["group", "time"] | None = Field(
        default=None, description="What keeps the test set apart. Null is group, where it can be."
    )
    test_groups: list[Label] | None = Field(
        default=None, min_length=1, max_length=1000, description="Null holds out about a fifth."
    )
    healthy_labels: list[Label] | None = Field(
        default=None,
        max_length=MAX_LABELS,
        description="The labels that mean no fault. Null finds them by name: healthy, normal, ok.",
    )
    step: Label | None = Field(
        default=None,
        description="Labels are measurements, in classes this wide. Null is 0.5 for labels in µm.",
        examples=[None],
    )
    limit: float | None = Field(
        default=None, description="For measurements: the greatest that is healthy.", examples=[None]
    )
    int8: bool = Field(default=False, description="Export in 8 bits, if validation accuracy holds.")
    forget: bool = Field(
        default=False, description="When tuning a model: keep its weights, but not its labels."
    )
