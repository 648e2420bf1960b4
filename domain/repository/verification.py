"""What a repository wants checked by `/oz-verify`: its verification skills, and `VERIFY.md`."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from domain.repository.files import FRONTMATTER, VERIFY_GUIDES, as_typed, without_frontmatter
from domain.repository.problems import Problem


@dataclass(frozen=True)
class Procedure:
    name: str
    path: str
    instructions: str


@dataclass(frozen=True)
class Verification:
    procedures: list[Procedure] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def parse_verification(files: dict[str, str | None]) -> Verification:
    """Takes each skill's `SKILL.md` and each guide; `None` stands for one that is not readable text."""
    found = Verification()
    for path, raw in sorted(files.items()):
        if raw is None:
            found.problems.append(Problem(path, 1, "this is not UTF-8 text, or it is too large to read."))
            continue
        text = as_typed(raw)
        try:
            name = path if path in VERIFY_GUIDES else _verification_name(path, text)
        except yaml.YAMLError as error:
            # Other tools read skills more loosely, so only one that seems meant for us is our business.
            if "verification" in text.lower():
                mark = getattr(error, "problem_mark", None)
                found.problems.append(
                    Problem(path, mark.line + 2 if mark else 1, "the frontmatter is not YAML.")
                )
            continue
        if name and (instructions := without_frontmatter(text)):
            is_taken = any(other.name.casefold() == name.casefold() for other in found.procedures)
            found.procedures.append(Procedure(path if is_taken else name, path, instructions))
    return found


def _verification_name(path: str, text: str) -> str | None:
    head = FRONTMATTER.match(text)
    fields = _lowered(yaml.load(head[1], yaml.BaseLoader) if head else None)
    if str(_lowered(fields.get("metadata")).get("verification")).strip().lower() not in ("true", "yes", "on"):
        return None
    return str(fields.get("name") or path.split("/")[-2]).strip()


def _lowered(mapping: object) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}
