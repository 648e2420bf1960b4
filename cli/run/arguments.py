"""What `ozflow run` was asked for, checked before anything starts or any key is needed."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from domain.events import Manual, Role
from domain.jobs import JobChoice
from domain.repository.files import RepositoryFiles
from domain.roles import ROLES
from settings.loading import describe_job_fault
from skills import SkillError, Skills

_SUBJECT = re.compile(
    r"(?:https?://(?:www\.)?(?P<host>[^/]+)/)?(?P<repo>[\w-]+/[\w.-]+)"
    r"(?:#|/issues/|/pull/)(?P<number>[1-9]\d{0,8})(?:[/#?].*)?",
    re.ASCII,
)
_WORDS = "request"
_MOST_CHARACTERS = 20_000


class UsageError(Exception):
    pass


@dataclass(frozen=True)
class Arguments:
    role: Role
    host: str | None
    repo: str
    number: int
    manual: Manual
    show_prompt: bool
    skills: Path | None
    config: tuple[str, str] | None

    @property
    def is_local(self) -> bool:
        """Whether it needs a worker of its own."""
        return self.manual.dry_run or self.skills is not None or self.config is not None


def read_arguments(
    role: str,
    subject: str,
    params: list[str],
    dry_run: bool,
    show_prompt: bool,
    skills: Path | None,
    config: Path | None,
) -> Arguments:
    if role.lower() not in ROLES:
        raise UsageError(f"{role} is no role. The roles are: {', '.join(ROLES)}.")
    found = _SUBJECT.fullmatch(subject.strip())
    if found is None:
        raise UsageError(
            f"Name the issue or pull request as owner/repo#N or by its address, not as {subject}."
        )
    if skills:
        _check_skills(skills)
    manual = _manual(params, dry_run)
    if role.lower() == Role.RESPOND and not manual.words:
        raise UsageError(f"Say what to respond to: --param {_WORDS}='...'")
    return Arguments(
        Role(role.lower()),
        found["host"],
        found["repo"],
        int(found["number"]),
        manual,
        show_prompt,
        skills,
        _config(config) if config else None,
    )


def _manual(params: list[str], dry_run: bool) -> Manual:
    given = {}
    for param in params:
        key, is_pair, value = param.partition("=")
        if not is_pair:
            raise UsageError(f"--param takes key=value, not {param}.")
        given[key.strip().lower().replace("-", "_")] = value.strip()
    words = given.pop(_WORDS, "")
    if len(words) > _MOST_CHARACTERS:
        raise UsageError(f"--param {_WORDS} takes at most {_MOST_CHARACTERS:,} characters.")
    try:
        return Manual(job=JobChoice.model_validate(given), words=words, dry_run=dry_run)
    except ValidationError as error:
        fault = error.errors()[0]
        also = f", {_WORDS}" if fault["type"] == "extra_forbidden" else ""
        raise UsageError(f"--param {describe_job_fault(fault, str(fault['loc'][0]))}{also}.") from None


def _check_skills(folder: Path) -> None:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    try:
        Skills.load(folder)
    except SkillError as error:
        raise UsageError(str(error)) from None


def _config(path: Path) -> tuple[str, str]:
    try:
        config = path.name, path.read_text("utf-8")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} cannot be read as UTF-8 text: {error}") from None
    if problem := RepositoryFiles({}).with_config(*config).config_problem:
        raise UsageError(str(problem))
    return config
