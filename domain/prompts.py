"""The instructions that an agent gets: our skills and our own words, never anybody else's text."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from domain.roles.definition import Brief, RoleDefinition

_GROUND_RULES = "ground-rules"


@dataclass(frozen=True)
class Assignment:
    prompt: str
    attachments: dict[str, str]
    skill_hash: str


def assignment(role: RoleDefinition[Any], brief: Brief, read_skill: Callable[[str], str]) -> Assignment:
    skills = "\n\n".join(read_skill(name) for name in (_GROUND_RULES, *brief.skills))
    attachments = {name: text for name, text in brief.attachments.items() if text}
    schema = json.dumps(role.result_model.model_json_schema(), separators=(",", ":"))
    prompt = (
        f"# Your task\n\n{brief.task}\n\nAttached: {', '.join(attachments)}.\n\n{skills}\n\n"
        f"# Your result\n\nWrite one JSON object to `{role.result_file}`. It must fit this schema, "
        f"or the run fails:\n\n```json\n{schema}\n```"
    )
    return Assignment(prompt, attachments, sha256(skills.encode()).hexdigest()[:12])
