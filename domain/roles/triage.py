"""Triage: assess an issue, or answer a question about it."""

import re
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from domain.comments import ResultKind
from domain.effects import ChangeLabels, Effect
from domain.events import Trigger
from domain.facts import EarlierIssue, Facts, Need
from domain.labelling import catalogue, plan_labels
from domain.names import has_label
from domain.repository.files import companion
from domain.roles.definition import (
    AgentValue,
    Brief,
    Lowered,
    RoleDefinition,
    as_json,
    describe_thread,
    outcome,
)
from domain.text.compose import Fold, code_span, one_line

_SKILLS = ("triage-issue", "dedupe-issue")
_MOST_QUESTIONS = 5
_MOST_MATCHES = 3
_MOST_FILES = 10
_ORIGINAL_REPORT = re.compile(
    r"<!-- oz-agent-original-report-start -->(.*?)(?:<!-- oz-agent-original-report-end -->|\Z)", re.DOTALL
)


class Question(AgentValue):
    question: str = Field(description="One question that only the reporter can answer.")
    reasoning: str = Field(default="", description="For maintainers: what the answer would decide.")

    @model_validator(mode="before")
    @classmethod
    def _bare_string(cls, data: Any) -> Any:
        return {"question": data} if isinstance(data, str) else data


class Match(AgentValue):
    issue_number: int = Field(description="A number from earlier_issues.json.")
    similarity_reason: str = Field(default="", description="The specific evidence that both reports share.")


class Reproducibility(AgentValue):
    level: Lowered[Literal["high", "medium", "low", "unknown"]] = "unknown"
    reasoning: str = ""


class RootCause(AgentValue):
    summary: str = ""
    confidence: Lowered[Literal["high", "medium", "low"]] = "low"
    relevant_files: list[str] = Field(default=[], description="Paths from the repository's root.")


class TriageResult(AgentValue):
    comment_type: Lowered[Literal["triage", "response"]] = "triage"
    summary: str = Field(
        default="", description="Required for triage. One or two sentences for a maintainer."
    )
    labels: list[str] = Field(default=[], description="Names from repository.json.")
    statements: str = Field(default="", description="Markdown for the reporter: a workaround or a finding.")
    follow_up_questions: list[Question] = Field(default=[], description=f"At most {_MOST_QUESTIONS}.")
    duplicate_of: list[Match] = []
    reproducibility: Reproducibility | None = None
    root_cause: RootCause | None = None
    issue_body: str = Field(default="", description="Markdown for maintainers: analysis beyond the summary.")
    response_body: str = Field(default="", description="Required for a response. The answer, in Markdown.")
    details: str = Field(default="", description="For a response: the evidence behind it.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        required = "summary" if self.comment_type == "triage" else "response_body"
        if not getattr(self, required).strip():
            raise ValueError(f"a {self.comment_type} needs a `{required}`")
        return self


def brief(facts: Facts) -> Brief:
    issue = describe_thread(facts)
    if original := _ORIGINAL_REPORT.search(facts.thread.body):
        issue["original_report"] = original[1].strip()
    repository = {
        "labels": {label.name: label.description or "" for label in catalogue(facts).values()},
        "issue_templates": facts.files.templates,
        "owners": [{"pattern": rule.pattern, "owners": rule.owners} for rule in facts.files.owners.rules],
    }
    return Brief(
        skills=_SKILLS,
        task=f"Triage issue #{facts.thread.number} of {facts.snapshot.repository.name}. {_occasion(facts)}",
        attachments={
            "issue.json": as_json(issue),
            "repository.json": as_json(repository),
            "earlier_issues.json": as_json([earlier.model_dump() for earlier in facts.context.shortlist]),
            "guidance.md": facts.files.guidance(map(companion, _SKILLS)),
        },
    )


def _occasion(facts: Facts) -> str:
    if facts.request.trigger is Trigger.REPLY:
        return "The reporter has replied to a request for details; assess the issue again with that reply."
    if facts.snapshot.source is None:
        return "Assess it as it stands." if facts.request.manual else "It is new."
    prior = facts.files.config.triage.prior_triage_labels
    history = (
        "was triaged before"
        if any(has_label(facts.thread.label_names, each) for each in prior)
        else "is open"
    )
    return f"It {history if facts.thread.is_open else 'is closed'}, and the triggering comment addresses you."


def plan(result: TriageResult, facts: Facts) -> list[Effect]:
    problems = facts.files.problem_report()
    if result.comment_type == "response":
        return [
            outcome(
                facts, ResultKind.ANSWER, result.response_body, problems, Fold("Reasoning", [result.details])
            )
        ]

    matches = _matches(result, facts)
    is_duplicate = any(issue.is_open for issue, _ in matches)
    questions = [] if is_duplicate else _questions(result)
    labels = plan_labels(result.labels, facts, asks=bool(questions), duplicate=is_duplicate)
    report = outcome(
        facts,
        ResultKind.QUESTIONS if questions else ResultKind.REPORT,
        result.summary,
        "" if is_duplicate else result.statements,
        *(_match_text(issue, match) for issue, match in matches),
        _question_list(questions, _reply_hint(labels, facts)),
        problems,
        Fold("Maintainer details", _details(result, questions, facts)),
    )
    # Labels go first: a quick reply to our questions has to find `needs-info` already there.
    return [*labels, report]


def _matches(result: TriageResult, facts: Facts) -> list[tuple[EarlierIssue, Match]]:
    """Only older issues that we offered count, so two reports can never point at each other."""
    offered = {issue.number: issue for issue in facts.context.shortlist if issue.number < facts.thread.number}
    named = {match.issue_number: match for match in result.duplicate_of if match.issue_number in offered}
    return [(offered[number], match) for number, match in named.items()][:_MOST_MATCHES]


def _match_text(issue: EarlierIssue, match: Match) -> str:
    if issue.is_open:
        finding = f"This looks like a duplicate of #{issue.number}."
    elif issue.state_reason in ("NOT_PLANNED", "DUPLICATE"):
        finding = f"This resembles #{issue.number}, which was closed without a fix of its own."
    else:
        finding = f"This resembles #{issue.number}, which is closed, so it is a possible regression."
    return f"**{finding}** {one_line(match.similarity_reason)}"


def _questions(result: TriageResult) -> list[Question]:
    distinct = {one_line(each.question).casefold(): each for each in result.follow_up_questions}
    return [question for text, question in distinct.items() if text][:_MOST_QUESTIONS]


def _numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {one_line(line)}" for number, line in enumerate(lines, start=1))


def _reply_hint(changes: list[ChangeLabels], facts: Facts) -> str:
    """A plain reply is heard only under `needs-info`, which we never restore once a person removed it."""
    labels = [*facts.thread.label_names, *(label.name for change in changes for label in change.add)]
    mention = (
        "" if has_label(labels, facts.names.labels.needs_info) else f", mentioning `@{facts.names.handle}`,"
    )
    return f"Reply here{mention} and the issue is assessed again."


def _question_list(questions: list[Question], hint: str) -> str:
    if not questions:
        return ""
    listed = _numbered([each.question for each in questions])
    return f"To take this further, please tell us:\n\n{listed}\n\n{hint}"


def _details(result: TriageResult, questions: list[Question], facts: Facts) -> list[str]:
    blocks = [result.issue_body]
    if repro := result.reproducibility:
        blocks.append(f"**Reproducibility: {repro.level}.** {repro.reasoning}")
    if cause := result.root_cause:
        if cause.summary:
            blocks.append(f"**Likely cause ({cause.confidence} confidence).** {cause.summary}")
        blocks.append("\n".join(_file_line(path, facts) for path in cause.relevant_files[:_MOST_FILES]))
    if any(each.reasoning for each in questions):
        blocks.append(
            f"**Why these questions**\n\n{_numbered([each.reasoning or '-' for each in questions])}"
        )
    return blocks


def _file_line(path: str, facts: Facts) -> str:
    owners = ", ".join(code_span(f"@{owner}") for owner in facts.files.owners.of(path.removeprefix("./")))
    return f"- {code_span(path)}" + (f", looked after by {owners}" if owners else "")


TRIAGE = RoleDefinition(
    folder="triage-issue",
    title="Triage issue #{number}",
    working="Looking into this issue.",
    retry="comment `@{handle} triage this`",
    needs=frozenset({Need.SHORTLIST}),
    result_file="triage_result.json",
    result_model=TriageResult,
    brief=brief,
    plan=plan,
)
