"""Verify: exercise a pull request by the repository's own procedures, and report what was seen."""

from enum import StrEnum

from pydantic import Field

from domain.comments import ResultKind
from domain.effects import CheckRun, Effect
from domain.facts import Facts, Need
from domain.repository.verification import Verification
from domain.roles.definition import (
    AgentValue,
    Brief,
    Lowered,
    RoleDefinition,
    as_json,
    describe_thread,
    outcome,
)
from domain.text.compose import Fold, code_block, code_span, compose, one_line
from domain.text.secrets import redact

CHECK_NAME = "ozflow verify"
_MOST_EXTRA = 20
_OUTPUT_CHARACTERS = 3_000
_LINE_CHARACTERS = 500


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNTESTED = "untested"


_GRAVITY = (Status.PASSED, Status.UNTESTED, Status.FAILED)
_SHOWN = {Status.PASSED: "✅ passed", Status.FAILED: "❌ failed", Status.UNTESTED: "⚪ untested"}


class Evidence(AgentValue):
    action: str = Field(description="The command that you ran, or what you did.")
    observed: str = Field(description="The part of the output that matters, as printed, or what you saw.")


class SkillReport(AgentValue):
    name: str = Field(pattern=r"\S", description="The procedure's name, as guidance.md gives it.")
    status: Lowered[Status]
    summary: str = Field(default="", description="One or two sentences. For untested, what prevented it.")
    evidence: list[Evidence] = Field(default=[], description="Without any, a pass is reported as untested.")
    artifacts: list[str] = Field(
        default=[], description="The names of screenshots or recordings that you kept."
    )


class VerificationReport(AgentValue):
    summary: str = Field(pattern=r"\S", description="Markdown: what works, what does not, what is unknown.")
    skills: list[SkillReport] = []


def brief(facts: Facts) -> Brief:
    spec = facts.context.spec
    procedures = (
        f"# Procedure: {one_line(each.name)}\n\nFrom {each.path}\n\n{each.instructions}"
        for each in facts.context.verification.procedures
    )
    return Brief(
        skills=("verify-pr",),
        task=f"Verify pull request #{facts.thread.number} of {facts.snapshot.repository.name}. "
        f"Its base is commit {facts.pull.base}.",
        attachments={
            "pull_request.json": as_json(describe_thread(facts)),
            "pr_diff.txt": facts.context.changes.annotated(),
            "spec_context.md": spec.as_markdown() if spec else "",
            "guidance.md": "\n\n".join(procedures),
        },
    )


def plan(result: VerificationReport, facts: Facts) -> list[Effect]:
    verification, head = facts.context.verification, facts.pull.head
    reports = _reports(result, [each.name for each in verification.procedures])
    reports += [
        SkillReport(name=each.path, status=Status.UNTESTED, summary="This file could not be used.")
        for each in verification.problems
    ]
    statuses = {report.status for report in reports}
    passed, failed = statuses == {Status.PASSED}, Status.FAILED in statuses
    partly = "partly untested" if Status.PASSED in statuses else "untested"
    overall = "passed" if passed else "failed" if failed else partly
    blocks: list[str | Fold] = [
        f"## `/oz-verify` report: {overall}\n\nCommit {head}.",
        result.summary,
        "\n".join(
            f"- {_SHOWN[each.status]} {code_span(_short(each.name))}: {_short(each.summary)}"
            for each in reports
        ),
        "" if verification != Verification() else "This repository has no verification skill or `VERIFY.md`.",
        facts.files.problem_report(verification.problems),
        Fold("Evidence", [block for report in reports for block in _evidence(report)]),
    ]
    may_fail = facts.files.config.verify.failing_check
    return [
        CheckRun(
            name=CHECK_NAME,
            commit=head,
            conclusion="success" if passed else "failure" if failed and may_fail else "neutral",
            title=overall.capitalize(),
            summary=compose(*blocks),
        ),
        outcome(facts, ResultKind.ANSWER, *blocks),
    ]


def _reports(result: VerificationReport, expected: list[str]) -> list[SkillReport]:
    """One for each procedure, whatever the agent left out; then any checks that it added."""
    worst_last = sorted(map(_borne_out, result.skills), key=lambda each: _GRAVITY.index(each.status))
    given = {one_line(report.name).casefold(): report for report in worst_last}
    reports = [
        given.pop(
            one_line(name).casefold(),
            SkillReport(name=name, status=Status.UNTESTED, summary="The agent did not report on it."),
        )
        for name in expected
    ]
    return [*reports, *list(given.values())[-_MOST_EXTRA:]]


def _borne_out(report: SkillReport) -> SkillReport:
    if report.status is not Status.PASSED or any(
        each.action.strip() and each.observed.strip() for each in report.evidence
    ):
        return report
    summary = f"The agent showed no evidence. {report.summary}"
    return report.model_copy(update={"status": Status.UNTESTED, "summary": summary})


def _short(text: str) -> str:
    """One long line must not push the other results out of the report."""
    line = one_line(redact(text))
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}…"


def _evidence(report: SkillReport) -> list[str]:
    # Redacted first, since the cut could take away the prefix by which a credential is known.
    shown = [
        code_block(f"$ {each.action}\n{redact(each.observed)[-_OUTPUT_CHARACTERS:]}".rstrip())
        for each in report.evidence
    ]
    # A runtime's links to files expire, so the report names them and the footer links the session.
    kept = (
        f"Kept in the agent's session: {', '.join(map(code_span, report.artifacts))}."
        if report.artifacts
        else ""
    )
    return ["\n\n".join([f"**{code_span(report.name)}**", *shown, kept])] if shown or kept else []


VERIFY = RoleDefinition(
    folder="verify-pr",
    title="Verify PR #{number}",
    working="Verifying this pull request.",
    retry="comment `/oz-verify`",
    needs=frozenset({Need.CHANGES, Need.SPEC, Need.VERIFICATION}),
    result_file="verification_report.json",
    result_model=VerificationReport,
    brief=brief,
    plan=plan,
    keeps_session=True,
    runs_code=True,
    follows_head=True,
)
