"""The instructions that agents get, one folder each. They travel as text, since Oz cannot pin a skill."""

from functools import cache
from importlib.resources import files

from domain.repository.files import without_frontmatter


@cache
def read_skill(name: str) -> str:
    return without_frontmatter((files(__package__) / name / "SKILL.md").read_text("utf-8"))
