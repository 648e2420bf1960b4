"""Implement: turn an issue, and its spec if it has one, into a pull request."""

from domain.effects import Effect
from domain.facts import Facts, Need
from domain.patches import path_rule
from domain.roles.definition import Brief, RoleDefinition, as_json
from domain.roles.proposing import Proposal, Style, describe_issue, propose, target_of


def brief(facts: Facts) -> Brief:
    spec = facts.context.spec
    earlier = "" if target_of(facts).is_new else " Your commit goes on top of earlier work for this issue."
    return Brief(
        skills=("implement-issue", *(["follow-spec"] if spec else []), "change-code"),
        task=f"Implement issue #{facts.thread.number} of {facts.snapshot.repository.name}.{earlier} "
        + path_rule(None),
        attachments={
            "issue.json": as_json(describe_issue(facts)),
            "spec_context.md": spec.as_markdown() if spec else "",
        },
    )


def plan(result: Proposal, facts: Facts) -> list[Effect]:
    spec = facts.context.spec
    report = f"Implemented from {f'the spec in {spec.origin}' if spec else 'the issue, which has no spec'}."
    if spec and spec.changed_since:
        report += (
            f" That spec was changed after its approval; this follows the approved version, {spec.commit}."
        )
    report += " Comment `/oz-review` on the pull request for a review."
    style = Style(None, f"Closes #{facts.thread.number}", draft=True, report=report, closes=True)
    return propose(result, facts, style)


IMPLEMENT = RoleDefinition(
    folder="implement-issue",
    title="Implement issue #{number}",
    working="Implementing this issue.",
    retry="comment `@{handle} implement this`",
    needs=frozenset({Need.WORK, Need.SPEC, Need.AUTHOR_RIGHTS}),
    result_file="implementation_result.json",
    result_model=Proposal,
    brief=brief,
    plan=plan,
    keeps_session=True,
    returns_patch=True,
    runs_code=True,
)
