"""What the roles that turn an issue into a pull request have in common."""

from dataclasses import dataclass

from pydantic import Field

from domain.comments import ResultKind
from domain.commits import commit_message, conventional, without_closing
from domain.effects import Assign, DescribePull, Effect, OpenPull, Push
from domain.facts import Facts, RelatedPull, Target
from domain.lifecycle.vetting import comment_is_vetted, text_is_vetted
from domain.roles.definition import AgentValue, MissingPatchError, describe_thread, outcome
from domain.text.compose import compose

# A refused change is shown as a patch, under the agent's own words.
WORDS_BESIDE_A_PATCH = 12_000


class Proposal(AgentValue):
    changed: bool = Field(description="Whether you changed any file.")
    pr_title: str = Field(default="", description="A conventional commit title for the whole pull request.")
    pr_summary: str = Field(
        pattern=r"\S",
        description="Markdown. If you changed files, the whole pull request's description. "
        "If not, your answer, or what stopped you and what you need.",
    )
    commit_title: str = Field(default="", description="For this run's commit, if `pr_title` does not fit it.")


@dataclass(frozen=True)
class Style:
    title_type: str | None
    link: str
    draft: bool
    report: str
    closes: bool = False
    only: list[str] | None = None


def describe_issue(facts: Facts) -> dict[str, object]:
    issue = describe_thread(facts, lambda comment: comment_is_vetted(comment, facts))
    if text_is_vetted(facts):
        return issue
    return issue | {"title": "", "body": "Left out: the reporter edited it after the spec was approved."}


def push(facts: Facts, message: str, words: str, only: list[str] | None = None) -> Push:
    if facts.patch is None:
        raise MissingPatchError
    otherwise = outcome(facts, ResultKind.ANSWER, words, limit=WORDS_BESIDE_A_PATCH)
    return Push(patch=facts.patch, target=target_of(facts), message=message, only=only, otherwise=otherwise)


def target_of(facts: Facts) -> Target:
    if facts.target is None:
        raise ValueError(f"{facts.request.run_id} was admitted without a target")
    return facts.target


def propose(result: Proposal, facts: Facts, style: Style) -> list[Effect]:
    target, problems = target_of(facts), facts.files.problem_report()
    # An earlier run may have pushed the branch and failed to open its pull request.
    lacks_pull = target.pull is None and not target.is_new
    if not (result.changed or (lacks_pull and result.pr_title)):
        return [outcome(facts, ResultKind.ANSWER, "No files were changed.", result.pr_summary, problems)]

    labels = facts.thread.label_names
    fallback = facts.thread.title if text_is_vetted(facts) else "follow the approved spec"
    title = conventional(result.pr_title or fallback, labels, style.title_type)
    subject = conventional(result.commit_title, labels, style.title_type) if result.commit_title else title
    was_sent_away = any(facts.names.is_us(each.assignee) for each in facts.context.work.unassignments)
    return [
        *(
            [push(facts, commit_message(facts, subject), result.pr_summary, style.only)]
            if result.changed
            else []
        ),
        *_pull_request(facts, title, f"{style.link}\n\n{without_closing(result.pr_summary)}", style.draft),
        *(
            []
            if facts.is_assigned or was_sent_away or facts.request.manual
            else [Assign(login=facts.names.handle)]
        ),
        outcome(facts, ResultKind.REPORT, style.report, _missing_link(facts, style), problems),
    ]


def _pull_request(facts: Facts, title: str, description: str, draft: bool) -> list[Effect]:
    target, body, is_app = target_of(facts), compose(description), facts.names.is_app
    pull = _continued(facts)
    if pull is None:
        base = facts.snapshot.repository.default_branch or ""
        return [OpenPull(branch=target.branch, base=base, title=title, body=body, draft=draft)]
    # What a person wrote stays.
    keeps_title = not is_app(pull.author) or any(not is_app(rename.actor) for rename in pull.renames)
    keeps_body = _is_described_by_a_person(pull, facts)
    return [
        DescribePull(
            number=pull.number, title=None if keeps_title else title, body=None if keeps_body else body
        )
    ]


def _missing_link(facts: Facts, style: Style) -> str:
    pull = _continued(facts)
    if not (style.closes and pull and _is_described_by_a_person(pull, facts)) or pull.closes_issue:
        return ""
    return f"For merging to close this issue, add `{style.link}` to the pull request's description."


def _continued(facts: Facts) -> RelatedPull | None:
    return next((each for each in facts.context.work.pulls if each.number == target_of(facts).pull), None)


def _is_described_by_a_person(pull: RelatedPull, facts: Facts) -> bool:
    return not facts.names.is_app(pull.editor or pull.author)
