"""The instructions that an agent gets: our skills and our own words, never anybody else's text."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from domain.events import Session
from domain.facts import Facts
from domain.patches import PATCH_FILE
from domain.roles import ROLES

_GROUND_RULES = "ground-rules"


@dataclass(frozen=True)
class Checkout:
    url: str
    commit: str
    base: str | None
    ref: str | None
    """Where a fork's commit can be fetched from."""


@dataclass(frozen=True)
class Assignment:
    title: str
    task: str
    skills: str
    attachments: dict[str, str]
    result_file: str
    schema: dict[str, Any]
    checkout: Checkout | None
    runs_code: bool
    returns_patch: bool
    earlier: Session | None

    @property
    def skill_hash(self) -> str:
        return sha256(self.skills.encode()).hexdigest()[:12]


def assignment(facts: Facts, earlier: Session | None, read_skill: Callable[[str], str]) -> Assignment:
    role = ROLES[facts.request.role]
    brief = role.brief(facts)
    return Assignment(
        title=role.title.format(number=facts.thread.number),
        task=brief.task,
        skills="\n\n".join(read_skill(name) for name in (_GROUND_RULES, *brief.skills)),
        attachments={name: text for name, text in brief.attachments.items() if text},
        result_file=role.result_file,
        schema=role.result_model.model_json_schema(),
        checkout=_checkout(facts),
        runs_code=role.runs_code,
        returns_patch=role.returns_patch,
        earlier=earlier,
    )


def oz_prompt(work: Assignment, *, resumed: bool) -> str:
    """Oz takes no git ref or schema and returns only what is uploaded, so the prompt arranges all that."""
    steps, checkout = [], work.checkout
    if checkout and work.runs_code:
        steps.append(
            "Before anything else, in a clean clone of the repository, run "
            f"`git fetch {checkout.url} {checkout.ref or checkout.commit}` "
            f"and `git checkout --detach {checkout.commit}`."
        )
    steps.append(f"Write one JSON object to `{work.result_file}`, outside the repository.")
    if checkout and work.returns_patch:
        steps.append(
            "If you changed files, delete whatever you created that should not be committed. "
            "Then run `git add -A`, "
            f"`git diff-index --cached --binary --full-index {checkout.commit} > ../{PATCH_FILE}` "
            f"and `oz artifact upload ../{PATCH_FILE}`."
        )
    steps.append(f"Finish with `oz artifact upload {work.result_file}`. Only what you upload is read.")
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))
    schema = json.dumps(work.schema, separators=(",", ":"))
    return (
        f"{_instructions(work, 'Attached', resumed)}\n\n# Handing in\n\n{numbered}\n\n"
        f"The object must fit this schema, or the run fails:\n\n```json\n{schema}\n```"
    )


def local_prompt(work: Assignment, folder: str, *, resumed: bool, interrupted: bool = False) -> str:
    checkout = f"is a checkout of commit {work.checkout.commit}" if work.checkout else "is empty"
    change = " Whatever you leave changed there, and git does not ignore, is your change."
    return (
        f"{_instructions(work, f'Attached, in `{folder}`', resumed, interrupted)}\n\n# Handing in\n\n"
        f"Your working folder {checkout}.{change if work.returns_patch else ''} You can reach no host but "
        "those that the operator allows, so do not try to fetch or push.\n\n"
        f"End by giving `{work.result_file}` as your structured result. Do not write it to a file."
    )


def _instructions(work: Assignment, attached: str, resumed: bool, interrupted: bool = False) -> str:
    earlier = work.earlier
    knows_skills = resumed and earlier is not None and earlier.skill_hash == work.skill_hash
    sections = [
        f"# Your task\n\n{work.task}",
        _hand_off(earlier, resumed, interrupted),
        f"{attached}: {', '.join(work.attachments)}.",
        "The rules and skills that you were given before still hold." if knows_skills else work.skills,
    ]
    return "\n\n".join(filter(None, sections))


def _hand_off(earlier: Session | None, resumed: bool, interrupted: bool) -> str:
    if interrupted:
        return "You were interrupted during this task. Your files are as you left them; go on from there."
    then = f" at commit {earlier.commit}" if earlier and earlier.commit else ""
    if resumed:
        return (
            f"This follows up your earlier work{then}. The attachments and the checkout are new, so "
            "read them for what has changed since, and give a complete result again."
        )
    if earlier is None:
        return ""
    return f"An earlier run did this{then}, and its conversation is gone. Work from the attachments."


def _checkout(facts: Facts) -> Checkout | None:
    repository, pull = facts.snapshot.repository, facts.snapshot.pull
    commit = facts.target.commit if facts.target else pull.head if pull else repository.default_head
    if commit is None:
        return None
    ref = f"refs/pull/{facts.thread.number}/head" if pull and pull.from_fork else None
    return Checkout(f"{repository.url}.git", commit, pull.base if pull else None, ref)
