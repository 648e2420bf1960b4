from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Value(BaseModel):
    """Immutable data. Unknown fields are dropped, so that a newer sender never breaks an older reader."""

    model_config = ConfigDict(frozen=True)


class Sparse(Value):
    """What a person or a model wrote. Both leave a key blank or null to mean its default."""

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )
