from typing import Any

from domain.events import Role
from domain.roles.definition import RoleDefinition
from domain.roles.implement import IMPLEMENT
from domain.roles.respond import RESPOND
from domain.roles.review import REVIEW
from domain.roles.spec import SPEC
from domain.roles.triage import TRIAGE
from domain.roles.verify import VERIFY

ROLES: dict[Role, RoleDefinition[Any]] = {
    Role.TRIAGE: TRIAGE,
    Role.SPEC: SPEC,
    Role.IMPLEMENT: IMPLEMENT,
    Role.REVIEW: REVIEW,
    Role.RESPOND: RESPOND,
    Role.VERIFY: VERIFY,
}
