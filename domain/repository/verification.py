"""What a repository wants checked by `/oz-verify`: its verification skills, and `VERIFY.md`."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from domain.repository.files import FRONTMATTER, VERIFY_GUIDES, as_typed, without_frontmatter
from domain.repository.problems import BrokenFileError, Problem
from domain.text.compose import one_line

_MARK = re.compile(r"""verification["']?\s*:""", re.IGNORECASE)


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
    found, names = Verification(), set[str]()
    for path, text in sorted(files.items()):
        try:
            procedure = _procedure(path, text)
        except BrokenFileError as error:
            found.problems.append(error.problem)
            continue
        if procedure:
            key = procedure.name.casefold()
            found.procedures.append(replace(procedure, name=path) if key in names else procedure)
            names.add(key)
    return found


def _procedure(path: str, raw: str | None) -> Procedure | None:
    if raw is None:
        raise BrokenFileError(path, 1, "this is not UTF-8 text, or it is too large to read.")
    text = as_typed(raw)
    body = without_frontmatter(text)
    if path in VERIFY_GUIDES:
        return Procedure(path, path, body) if body else None
    fields = _frontmatter(path, text)
    if _text(_lowered(fields.get("metadata")).get("verification")).lower() not in ("true", "yes", "on"):
        return None
    if not (instructions := "\n\n".join(filter(None, [_text(fields.get("description")), body]))):
        raise BrokenFileError(path, 1, "the skill has no instructions.")
    return Procedure(_text(fields.get("name")) or path.split("/")[-2], path, instructions)


def _frontmatter(path: str, text: str) -> dict[str, Any]:
    head = FRONTMATTER.match(text)
    # Other tools read skills more loosely, so only one that seems meant for us is our business.
    if not (text.lstrip().startswith("---") and _MARK.search(head[1] if head else text)):
        return {}
    if head is None:
        raise BrokenFileError(path, 1, "the frontmatter is never closed with `---`.")
    try:
        return _lowered(yaml.load(head[1], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = text.count("\n", 0, head.start(1)) + 1 + (mark.line if mark else 0)
        raise BrokenFileError(path, line, "the frontmatter is not YAML.") from None


def _text(value: object) -> str:
    return one_line(value) if isinstance(value, str) else ""


def _lowered(mapping: object) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}
