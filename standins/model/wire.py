"""What the two APIs have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol
from uuid import uuid4

from standins.model.script import Conversation, Json, Step


class RejectedError(Exception):
    """A request that the real API would refuse, or a step that the request does not allow."""


@dataclass(frozen=True)
class Usage:
    """Of one reply. `input` leaves out the cached tokens."""

    input: int = 1000
    cached: int = 0
    output: int = 100


class Api(Protocol):
    def key(self, headers: Mapping[str, str]) -> str | None: ...

    def read(self, headers: Mapping[str, str], body: Json) -> Conversation: ...

    def events(self, body: Json, conversation: Conversation, step: Step, usage: Usage) -> list[Json]: ...

    def whole(self, events: list[Json]) -> Json:
        """The reply to a request that asks for no stream."""

    def error(self, status: int, message: str, code: str | None) -> Json: ...


def require(condition: object, message: str) -> None:
    if not condition:
        raise RejectedError(message)


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex}"


def texts(content: str | list[Json]) -> list[str]:
    return [content] if isinstance(content, str) else [part["text"] for part in content if "text" in part]
