"""The agents' instructions, one folder each. They travel as text, since Oz cannot pin a skill to a commit."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from domain.jobs import JobDefaults, RuntimeName
from domain.repository.files import as_typed, without_frontmatter

_BUILT_IN = Path(__file__).parent


class SkillError(Exception):
    """The message names the file."""


@dataclass(frozen=True)
class Skills:
    texts: dict[str, str]
    jobs: dict[str, JobDefaults]
    """By the name of the folder that holds the `job.toml`."""

    @classmethod
    def load(cls, replacements: Path | None = None, models: dict[RuntimeName, str] | None = None) -> Self:
        """An operator's `SKILL.md` replaces ours, and their `job.toml` replaces the keys that it has.

        `models` take the place of our default models, but not of theirs.
        """
        texts: dict[str, str] = {}
        jobs: dict[str, JobDefaults] = {}
        ours = {path.parent.name: path.parent for path in _BUILT_IN.glob("*/SKILL.md")}
        theirs = _replacing(replacements, list(ours)) if replacements else {}
        for name, folder in [*ours.items(), *theirs.items()]:
            files = {path.name.lower(): path for path in folder.iterdir()}
            if path := files.get("skill.md"):
                texts[name] = without_frontmatter(_read(path))
                if not texts[name]:
                    raise SkillError(f"{path} holds no instructions.")
            if path := files.get("job.toml"):
                if folder != ours[name] and name not in jobs:
                    raise SkillError(
                        f"{path} would have no effect. A job.toml belongs in: {', '.join(sorted(jobs))}."
                    )
                jobs[name] = _job(path, jobs.get(name, JobDefaults()))
                if folder == ours[name]:
                    jobs[name] = jobs[name].model_copy(update={"models": jobs[name].models | (models or {})})
        return cls(texts, jobs)


def _replacing(directory: Path, known: list[str]) -> dict[str, Path]:
    folders = {
        path.name.lower(): path for path in directory.iterdir() if path.is_dir() and path.name[0] != "."
    }
    for name in sorted(folders.keys() - known):
        meant = get_close_matches(name, known, n=1)
        hint = f"Did you mean {meant[0]}?" if meant else f"The skills are: {', '.join(sorted(known))}."
        raise SkillError(f"{folders[name]} replaces no skill. {hint}")
    if not folders:
        raise SkillError(
            f"{directory} holds no skill. Give the folder above, for instance, review-pr/SKILL.md."
        )
    return folders


def _read(path: Path) -> str:
    try:
        return as_typed(path.read_text("utf-8"))
    except (OSError, UnicodeDecodeError) as error:
        raise SkillError(f"{path} cannot be read as UTF-8 text: {error}") from None


def _job(path: Path, earlier: JobDefaults) -> JobDefaults:
    try:
        given = JobDefaults.model_validate(tomllib.loads(_read(path)))
    except tomllib.TOMLDecodeError as error:
        raise SkillError(f"{path}: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise SkillError(f"{path}: {fault['loc'][0]}: {fault['msg']}") from None
    return earlier.model_copy(
        update=given.model_dump(exclude_unset=True) | {"models": earlier.models | given.models}
    )
