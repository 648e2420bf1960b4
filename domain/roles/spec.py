"""Spec: turn an issue into a product spec and a technical spec, in a pull request of their own."""

from domain.effects import Effect
from domain.facts import Facts, Need
from domain.patches import path_rule
from domain.roles.definition import Brief, RoleDefinition, as_json
from domain.roles.proposing import Proposal, Style, describe_issue, propose, target_of
from domain.specs import spec_paths
from domain.text.compose import code_span


def brief(facts: Facts) -> Brief:
    number, repository = facts.thread.number, facts.snapshot.repository.name
    verb = "Write" if target_of(facts).is_new else "Revise"
    return Brief(
        skills=("write-spec", "write-product-spec", "write-tech-spec"),
        task=f"{verb} the specs for issue #{number} of {repository}. {path_rule(list(spec_paths(number)))}",
        attachments={"issue.json": as_json(describe_issue(facts))},
    )


def plan(result: Proposal, facts: Facts) -> list[Effect]:
    number = facts.thread.number
    report = (
        f"The specs in `specs/GH{number}/` are ready to read. To change them, "
        f"mention `@{facts.names.handle}` on the pull request; "
        f"to go ahead, label it {code_span(facts.names.labels.plan_approved)}."
    )
    style = Style(
        "spec", f"Related issue: #{number}", draft=False, report=report, only=list(spec_paths(number))
    )
    return propose(result, facts, style)


SPEC = RoleDefinition(
    folder="write-spec",
    title="Create specs for issue #{number}",
    working="Writing the specs for this issue.",
    retry="comment `@{handle} write the spec`",
    needs=frozenset({Need.WORK, Need.AUTHOR_RIGHTS}),
    result_file="spec_result.json",
    result_model=Proposal,
    brief=brief,
    plan=plan,
    returns_patch=True,
    runs_code=True,
)
