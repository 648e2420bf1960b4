"""The files by which a repository steers ozflow. They always come from the default branch."""

import re
from collections.abc import Callable, Iterable

from domain.repository.config import DEFAULT_CONFIG, parse_config
from domain.repository.generated import generated_test
from domain.repository.owners import Owners, parse_owners
from domain.repository.problems import BrokenFileError, Problem
from domain.repository.taxonomy import Taxonomy, parse_taxonomy

CONFIG = (".github/oz/config.yml", ".github/oz/config.yaml")
TAXONOMY = ".github/issue-triage/config.json"
OWNERS = (".github/STAKEHOLDERS", ".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
TEMPLATE_FOLDER = ".github/ISSUE_TEMPLATE"
SINGLE_TEMPLATES = (".github/issue_template.md", ".github/ISSUE_TEMPLATE.md")
REVIEW_GUIDES = ("REVIEW.md", ".github/REVIEW.md")
VERIFY_GUIDES = ("VERIFY.md", ".github/VERIFY.md")
SKILL_FOLDER = ".agents/skills"
ATTRIBUTES = ".gitattributes"


def companion(skill: str) -> str:
    return f".agents/skills/{skill}-local/SKILL.md"


ISSUE_FILES = (
    *CONFIG,
    *OWNERS,
    TAXONOMY,
    *SINGLE_TEMPLATES,
    *map(companion, ("triage-issue", "dedupe-issue")),
)
PULL_FILES = (*CONFIG, *OWNERS, ATTRIBUTES, *REVIEW_GUIDES, *map(companion, ("review-pr", "review-spec")))

FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def without_frontmatter(text: str) -> str:
    return FRONTMATTER.sub("", text).strip()


def as_typed(text: str) -> str:
    """Without what an editor adds unasked."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


class RepositoryFiles:
    """Takes each file that exists, by path; `None` stands for one that GitHub cannot give as text."""

    def __init__(self, files: dict[str, str | None], config_paths: tuple[str, ...] = CONFIG) -> None:
        self._files = files
        self._texts = {path: as_typed(text) for path, text in files.items() if text is not None}
        self.problems = [
            Problem(path, 1, "this is not UTF-8 text, or it is too large to read.")
            for path in files
            if path not in self._texts
        ]
        self.config, self.taxonomy, self.owners = DEFAULT_CONFIG, Taxonomy(labels={}), Owners()
        self.config_problem = next(
            (problem for problem in self.problems if problem.path in config_paths), None
        )

        try:
            if path := self._first(config_paths):
                self.config, warnings = parse_config(path, self._texts[path])
                self.problems += warnings
        except BrokenFileError as error:
            self.config_problem = error.problem
        try:
            if TAXONOMY in self._texts:
                self.taxonomy = parse_taxonomy(TAXONOMY, self._texts[TAXONOMY])
        except BrokenFileError as error:
            self.problems.append(error.problem)
        if path := self._first(OWNERS):
            self.owners = parse_owners(path, self._texts[path])
            self.problems += self.owners.problems

    def with_config(self, path: str, text: str) -> "RepositoryFiles":
        others = {name: content for name, content in self._files.items() if name not in CONFIG}
        return RepositoryFiles(others | {path: text}, (path,))

    @property
    def templates(self) -> dict[str, str]:
        return {
            path: text
            for path, text in self._texts.items()
            if path in SINGLE_TEMPLATES or path.startswith(f"{TEMPLATE_FOLDER}/")
        }

    def generated_test(self) -> Callable[[str], bool]:
        return generated_test(self._texts.get(ATTRIBUTES, ""))

    def guidance(self, paths: Iterable[str]) -> str:
        """The files among `paths` that say something, each under its name."""
        bodies = {path: without_frontmatter(self._texts.get(path, "")) for path in paths}
        return "\n\n".join(f"# From {path}\n\n{body}" for path, body in bodies.items() if body)

    def problem_report(self, further: Iterable[Problem] = ()) -> str:
        listed = "\n".join(f"- {problem}" for problem in [*self.problems, *further][:10])
        return (
            f"**For maintainers:** part of this repository's set-up could not be used.\n{listed}"
            if listed
            else ""
        )

    def _first(self, paths: Iterable[str]) -> str | None:
        return next((path for path in paths if path in self._texts), None)
