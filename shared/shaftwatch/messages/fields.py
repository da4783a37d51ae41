"""Field types that several messages share."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must hold printable characters only")
    return text


Text = Annotated[str, StringConstraints(min_length=1, max_length=64), AfterValidator(_printable)]
Rpm = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]

MODEL_NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
ModelName = Annotated[str, StringConstraints(pattern=rf"^{MODEL_NAME_PATTERN}$")]
# A name follows that model's current version; `name@3` pins one.
MODEL_REFERENCE_PATTERN = rf"{MODEL_NAME_PATTERN}(@[1-9][0-9]{{0,8}})?"
ModelReference = Annotated[str, StringConstraints(pattern=rf"^{MODEL_REFERENCE_PATTERN}$")]
