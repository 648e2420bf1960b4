"""The filters, order and pages of `GET /agent/runs`."""

import base64
import re
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter
from starlette.datastructures import QueryParams

from standins.oz.creation import MetadataKey, MetadataValue
from standins.oz.problems import ProblemError
from standins.oz.run import Run
from standins.oz.switches import ActiveState

Position = tuple[float | str, str]
CURSOR = TypeAdapter(tuple[str, Position])


class ListQuery(BaseModel):
    """A filter that Oz has and this lacks is refused, so that no test passes by its being ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    limit: int = Field(default=20, ge=1, le=500)
    cursor: str | None = None
    sort_by: Literal["updated_at", "created_at", "title"] = "updated_at"
    sort_order: Literal["asc", "desc"] = "desc"
    state: list[ActiveState | Literal["SUCCEEDED", "FAILED", "BLOCKED", "ERROR", "CANCELLED"]] = []
    name: str | None = None
    environment_id: str | None = None
    created_after: AwareDatetime | None = None
    created_before: AwareDatetime | None = None
    updated_after: AwareDatetime | None = None
    metadata: dict[MetadataKey, MetadataValue] = Field(default={}, max_length=5)

    @classmethod
    def parse(cls, parameters: QueryParams) -> "ListQuery":
        fields: dict[str, Any] = {}
        metadata: dict[str, str] = {}
        for key, value in parameters.items():
            if pair := re.fullmatch(r"metadata\[(.*)]", key):
                metadata[pair[1]] = value
            else:
                fields[key] = value
        return cls.model_validate({"metadata": metadata, **fields, "state": parameters.getlist("state")})

    def selects(self, run: Run) -> bool:
        return (
            self.metadata.items() <= run.metadata.items()
            and (not self.state or run.state in self.state)
            and self.name in (None, run.name)
            and self.environment_id in (None, run.environment_id)
            and (self.updated_after is None or _as_reported(run.updated_at) > self.updated_after)
            and (self.created_after is None or _as_reported(run.created_at) > self.created_after)
            and (self.created_before is None or _as_reported(run.created_at) < self.created_before)
        )

    def page(self, runs: list[Run]) -> tuple[list[Run], str | None]:
        """One page of the runs, and the cursor of the next. A run that changes meanwhile can be missed."""
        descending = self.sort_order == "desc"
        ordered = sorted(runs, key=self._position, reverse=descending)
        if self.cursor is not None:
            last = self._decode(self.cursor)
            ordered = [
                run
                for run in ordered
                if (self._position(run) < last if descending else self._position(run) > last)
            ]
        page = ordered[: self.limit]
        if len(page) == len(ordered):
            return page, None
        cursor = CURSOR.dump_json((self._order, self._position(page[-1])))
        return page, base64.urlsafe_b64encode(cursor).decode()

    @property
    def _order(self) -> str:
        return f"{self.sort_by} {self.sort_order}"

    def _position(self, run: Run) -> Position:
        return getattr(run, self.sort_by), run.id

    def _decode(self, cursor: str) -> Position:
        try:
            order, position = CURSOR.validate_json(base64.urlsafe_b64decode(cursor))
        except ValueError:
            raise ProblemError(400, "The cursor is not valid.") from None
        if order != self._order:
            raise ProblemError(400, "The cursor belongs to another sort order.")
        return position


def _as_reported(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)
