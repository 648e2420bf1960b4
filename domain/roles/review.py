"""Review: a pull request's code or its specs, each with a security pass."""

from typing import Literal

from pydantic import AliasChoices, Field

from domain.comments import ResultKind
from domain.diffs import Changes
from domain.effects import CheckRun, DismissReview, Effect, PostReview, RequestReviewer
from domain.facts import Facts, Need
from domain.findings import Finding, Severity, in_summary, lay_out, tally
from domain.repository.files import REVIEW_GUIDES, companion
from domain.reviewers import choose_reviewer
from domain.roles.definition import (
    AgentValue,
    Brief,
    RoleDefinition,
    Uppered,
    as_json,
    describe_thread,
    outcome,
)
from domain.specs import is_spec_only
from domain.text.compose import Fold, Markdown, code_span, compose, counted

CHECK_NAME = "ozflow review"
_MOST_LISTED = 100


class ReviewResult(AgentValue):
    verdict: Uppered[Literal["APPROVE", "REJECT"]] = Field(
        description="REJECT if any finding is critical or important."
    )
    body: str = Field(
        pattern=r"\S",
        validation_alias=AliasChoices("body", "summary"),
        description="Markdown: the overall assessment, without repeating the findings.",
    )
    comments: list[Finding] = Field(default=[], max_length=500)

    @property
    def passes(self) -> bool:
        is_grave = any(each.severity in (Severity.CRITICAL, Severity.IMPORTANT) for each in self.comments)
        return self.verdict == "APPROVE" and not is_grave


def brief(facts: Facts) -> Brief:
    pull, spec = facts.pull, facts.context.spec
    skills: tuple[str, ...]
    if is_spec_only(facts.context.changes):
        skills = ("review-spec", "security-review-spec")
    else:
        skills = ("review-pr", "security-review-pr", *(["check-impl-against-spec"] if spec else []))
    branches = {"head_branch": pull.head_branch, "base_branch": pull.base_branch, "draft": pull.draft}
    return Brief(
        skills=(*skills, "write-findings"),
        task=f"Review pull request #{facts.thread.number} of {facts.snapshot.repository.name} "
        f"at commit {pull.head}. Its base is commit {pull.base}.",
        attachments={
            "pull_request.json": as_json(describe_thread(facts) | branches),
            "pr_diff.txt": facts.context.changes.annotated() or "The pull request changes no files.\n",
            "spec_context.md": spec.as_markdown() if spec else "",
            "guidance.md": facts.files.guidance([*REVIEW_GUIDES, companion(skills[0])]),
        },
    )


def plan(result: ReviewResult, facts: Facts) -> list[Effect]:
    head, config = facts.pull.head, facts.files.config.review
    layout = lay_out(result.comments, facts.context.changes)
    verdict = (
        "Request changes" if not result.passes else "Approve with nits" if result.comments else "Approve"
    )
    headline = f"{tally(layout.everything)}. Recommendation: **{verdict}**."

    def summary(findings: list[Finding]) -> Markdown:
        return compose(
            result.body,
            headline,
            "\n\n".join(["### Further findings", *map(in_summary, findings)] if findings else []),
            *_unread(facts.context.changes),
            "" if facts.names.acting_as else "Comment `/oz-review` for another review.",
        )

    body = summary(layout.elsewhere)
    return [
        PostReview(
            commit=head,
            blocking=not result.passes and _may_block(facts),
            body=body,
            comments=layout.inline,
            body_alone=summary(layout.everything) if layout.inline else Markdown(""),
        ),
        *_withdrawals(result, facts),
        *_reviewer(result, facts),
        CheckRun(
            name=CHECK_NAME,
            commit=head,
            conclusion="success" if result.passes else "failure" if config.failing_check else "neutral",
            title=verdict,
            summary=compose(result.body, headline, limit=8_000),
        ),
        outcome(facts, ResultKind.REPORT, f"Reviewed {head}. {headline}", facts.files.problem_report()),
    ]


def _is_external(facts: Facts) -> bool:
    return not (facts.context.author_trusted or facts.thread.author.is_bot)


def _may_block(facts: Facts) -> bool:
    return (
        facts.files.config.review.blocking and _is_external(facts) and not is_spec_only(facts.context.changes)
    )


def _withdrawals(result: ReviewResult, facts: Facts) -> list[DismissReview]:
    if not result.passes and _may_block(facts):
        return []
    message = compose(f"Replaced by the review of {facts.pull.head}, which does not block.")
    return [
        DismissReview(review_id=review.id, message=message)
        for review in facts.pull.reviews
        if review.state == "CHANGES_REQUESTED" and facts.names.is_app(review.author)
    ]


def _reviewer(result: ReviewResult, facts: Facts) -> list[RequestReviewer]:
    has_no_sponsor = _is_external(facts) or facts.names.is_app(facts.thread.author)
    is_due = result.passes and has_no_sponsor and not facts.pull.draft
    owner = choose_reviewer(facts) if is_due and facts.files.config.review.request_reviewer else None
    return [RequestReviewer(owner=owner)] if owner else []


def _unread(changes: Changes) -> list[Fold]:
    total = len(changes.unread) + changes.unlisted
    # Files that nobody has read matter more than generated ones, so they come first.
    listed = sorted(changes.unread.items(), key=lambda entry: (entry[1] == "generated", entry[0]))[
        :_MOST_LISTED
    ]
    lines = [f"- {code_span(path)}: {why}" for path, why in listed]
    if total > len(listed):
        lines.append(f"- and {total - len(listed):,} more")
    return [Fold(f"{counted(total, 'file')} not read", ["\n".join(lines)])] if total else []


REVIEW = RoleDefinition(
    folder="review-pr",
    title="PR review #{number}",
    working="Reviewing this pull request.",
    retry="comment `/oz-review`",
    needs=frozenset({Need.CHANGES, Need.SPEC, Need.AUTHOR_RIGHTS}),
    result_file="review.json",
    result_model=ReviewResult,
    brief=brief,
    plan=plan,
    keeps_session=True,
    follows_head=True,
)
