from typing import Any

from domain.events import Role
from domain.roles.definition import RoleDefinition
from domain.roles.review import REVIEW
from domain.roles.triage import TRIAGE

ROLES: dict[Role, RoleDefinition[Any]] = {Role.TRIAGE: TRIAGE, Role.REVIEW: REVIEW}
