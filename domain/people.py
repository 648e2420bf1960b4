"""GitHub accounts."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from domain.value import Value

BOT_SUFFIX = "[bot]"


class Actor(Value):
    login: str
    type: str = "User"
    id: int | None = None

    @property
    def is_bot(self) -> bool:
        return self.type.casefold() == "bot" or self.login.casefold().endswith(BOT_SUFFIX)

    @property
    def is_ghost(self) -> bool:
        return self.login == GHOST.login

    @property
    def key(self) -> str:
        """The login as REST spells it, in lower case. GraphQL leaves out a bot's suffix."""
        login = self.login.casefold()
        return login.removesuffix(BOT_SUFFIX) + BOT_SUFFIX if self.is_bot else login

    def is_same(self, other: "Actor") -> bool:
        return self.key == other.key and not self.is_ghost


GHOST = Actor(login="ghost")


def _or_ghost(value: Any) -> Any:
    return value or GHOST


Account = Annotated[Actor, BeforeValidator(_or_ghost)]
"""GitHub sends null for a deleted account."""


def login_key(login: str) -> str:
    return login.strip().removeprefix("@").casefold()
