"""Who may set an agent to work. `author_association` hides private members, so it is never asked."""

from enum import IntEnum

from domain.events import Request, Role, Trigger
from domain.names import Names
from domain.people import Actor


class Rights(IntEnum):
    NONE = 0
    TRIAGE = 1
    WRITE = 2

    @classmethod
    def from_github(cls, permission: str, role_name: str | None) -> "Rights":
        if permission in ("admin", "write"):
            return cls.WRITE
        return cls.TRIAGE if role_name == "triage" else cls.NONE


def needs_rights(request: Request, author: Actor) -> bool:
    """Whether `is_trusted` depends on the sender's rights, which cost a call."""
    if request.trigger.is_entitled:
        return request.sender.is_same(author) and request.trigger is not Trigger.APPROVAL
    return request.source is not None or (
        request.trigger is Trigger.OPENED and request.role is Role.IMPLEMENT
    )


def is_trusted(request: Request, author: Actor, rights: Rights, names: Names) -> bool:
    if not needs_rights(request, author):
        return request.trigger.is_entitled or request.trigger is Trigger.MANUAL
    # An issue template labels and assigns in the name of whoever opens the issue.
    needed = Rights.TRIAGE if request.trigger.is_entitled else Rights.WRITE
    return rights >= needed or names.is_allowed_bot(request.sender)
