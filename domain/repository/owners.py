"""Who looks after which paths: STAKEHOLDERS, or CODEOWNERS in its absence."""

import fnmatch
import re
from dataclasses import dataclass, field

from codeowners import path_to_regex

from domain.repository.problems import Problem
from domain.text.compose import code_span

_OWNER = re.compile(r"@([\w-]+(?:/[\w.-]+)?)", re.ASCII)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_WORD = re.compile(r"(?:\\.|\S)+")


@dataclass(frozen=True)
class Rule:
    pattern: str
    owners: list[str]
    matchers: list[re.Pattern[str]]


@dataclass(frozen=True)
class Owners:
    rules: list[Rule] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def rules_for(self, path: str) -> list[Rule]:
        """The matching rules, the deciding one first."""
        return [rule for rule in reversed(self.rules) if any(each.search(path) for each in rule.matchers)]

    def of(self, path: str) -> list[str]:
        return next((rule.owners for rule in self.rules_for(path)), [])


def path_matcher(pattern: str) -> re.Pattern[str]:
    """A pattern as CODEOWNERS reads it. Brackets are plain characters there, unlike in the library."""
    # The library would want two slashes in a row for this.
    pattern = re.sub(r"/\*\*/\Z", "/**", pattern)
    return path_to_regex(
        re.sub(r"\\.|([\[\]])", lambda found: f"\\{found[1]}" if found[1] else found[0], pattern)
    )


def parse_owners(path: str, text: str) -> Owners:
    is_stakeholders = path.endswith("STAKEHOLDERS")
    rules, problems = [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        words = _WORD.findall(re.split(r"(?:^|\s)#", line, maxsplit=1)[0])
        if not words:
            continue
        pattern, written = words[0], [word for each in words[1:] for word in each.split(",") if word]
        owners = [found[1] for word in written if (found := _OWNER.fullmatch(word))]
        if stray := [word for word in written if not (_OWNER.fullmatch(word) or _EMAIL.fullmatch(word))]:
            message = f"{code_span(stray[0])} is not an owner; write `@login` or `@organization/team`."
            problems.append(Problem(path, number, message))
        if pattern.startswith("!"):
            problems.append(Problem(path, number, "a pattern cannot be negated."))
        elif is_stakeholders and not written and _OWNER.fullmatch(pattern):
            problems.append(Problem(path, number, "a rule starts with a pattern; write `*` for every file."))
        elif owners or not (is_stakeholders or stray):
            globs = [_shell_glob(pattern)] if is_stakeholders else []
            rules.append(Rule(pattern, owners, [path_matcher(pattern), *globs]))
    return Owners(rules, problems)


def _shell_glob(pattern: str) -> re.Pattern[str]:
    """As oz-for-oss reads it: on the whole path, where `*` crosses folders, or with no `/` on the name."""
    start = r"\A" if "/" in pattern else r"(?<![^/])(?=[^/]*\Z)"
    return re.compile(start + fnmatch.translate(pattern.lstrip("/")))
