from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable data. Unknown fields are dropped, so that a newer sender never breaks an older reader."""

    model_config = ConfigDict(frozen=True)
