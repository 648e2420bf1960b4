"""Plan approval. The label on the spec pull request is the approval; our comment records what it covered."""

import json
import re
from datetime import datetime

from pydantic import Field

from domain.comments import marked_role, oz_marker, result_in, tag
from domain.decisions import Act, Refuse
from domain.effects import ChangeLabels, Effect, Notice
from domain.events import Request, Role, Trigger
from domain.facts import Facts, Label, RelatedPull, Work
from domain.lifecycle.stages import last_labelling
from domain.names import Names, has_label
from domain.specs import is_spec_for, is_spec_only, linked_issue, spec_branch
from domain.text.compose import code_span, compose
from domain.value import Value

_RECORD = re.compile(r"<!-- ozflow:approved (\{.*\}) -->")


class Record(Value):
    pull: int
    commit: str
    blobs: dict[str, str]
    at: datetime = Field(exclude=True)


class PullCommit(Value):
    oid: str
    at: datetime


def approved_pull(work: Work, names: Names, named: int | None = None) -> RelatedPull | None:
    """An open one; or the `named` one even if merged, since people often merge right after approving."""
    for pull in work.pulls:
        fits = pull.is_open if named is None else pull.number == named and pull.state != "CLOSED"
        is_labelled = has_label((label.name for label in pull.labels), names.labels.plan_approved)
        if fits and is_labelled and holds_spec(work, pull):
            return pull
    return None


def holds_spec(work: Work, pull: RelatedPull) -> bool:
    """A spec outside `specs/` no longer looks like one once its implementation has joined it."""
    return is_spec_for(pull, work.issue) or record_of(work, pull) is not None


def record_of(work: Work, pull: RelatedPull) -> Record | None:
    for comment in reversed(work.our_comments):
        if found := _RECORD.search(comment.body):
            record = Record.model_validate({**json.loads(found[1]), "at": comment.created_at})
            if record.pull == pull.number:
                return record
    return None


def covers_latest_label(record: Record, pull: RelatedPull, names: Names) -> bool:
    labelled = last_labelling(pull.label_history, names.labels.plan_approved)
    return labelled is None or labelled.at is None or record.at >= labelled.at


def commit_when_labelled(
    pull: RelatedPull, commits: list[PullCommit], seen: str | None, names: Names
) -> str | None:
    """The head that the label's webhook showed; for an approval that we never saw, what the dates say."""
    if any(commit.oid == seen for commit in commits):
        return seen
    labelled = last_labelling(pull.label_history, names.labels.plan_approved)
    # Whoever commits chooses the date, so it is believed only where pushing takes write access.
    if seen or pull.from_fork or labelled is None or labelled.at is None:
        return None
    return next((commit.oid for commit in reversed(commits) if commit.at <= labelled.at), None)


def ask_again(pull: RelatedPull, names: Names) -> str:
    return (
        f"It is not certain which version of the spec in #{pull.number} was approved. "
        f"Read it as it is now, then remove {code_span(names.labels.plan_approved)} and add it again."
    )


def forward_approval(facts: Facts) -> Act | Refuse:
    """The pull request's part: find the issue, and tell its workflow."""
    request, changes, label = facts.request, facts.context.changes, facts.names.labels.plan_approved
    if not has_label(facts.thread.label_names, label) or facts.thread.state == "CLOSED":
        return Refuse(reason="The approval has been withdrawn.", doubtful=True)
    issue = linked_issue(facts.snapshot, request.subject.repo_id, changes.paths)
    if issue is None or all(link.number != issue for link in facts.context.links):
        return Refuse(
            reason="This approval belongs to no single issue. Put the spec under `specs/GH<number>/`, or add "
            "`Related issue: #<number>` to the description, "
            f"then remove {code_span(label)} and add it again.",
            topic="approval",
        )
    has_spec = any(path.startswith("specs/") for path in changes.paths)
    if not (has_spec or is_spec_only(changes) or facts.pull.head_branch == spec_branch(issue)):
        return Refuse(reason=f"{code_span(label)} has no effect here: this holds no spec.", topic="approval")
    onward = request.passed_on(
        subject=request.subject.other(issue, is_pull=False), spec_pull=facts.thread.number
    )
    return Act(reason=f"told issue #{issue} of the approval", then=[onward])


def book_approval(facts: Facts) -> Act | Refuse:
    """The issue's part: move its labels, record what was approved, and ask for the implementation."""
    request, work, spec, names = facts.request, facts.context.work, facts.context.spec, facts.names
    pull = approved_pull(work, names, request.spec_pull)
    if pull is None:
        return Refuse(
            reason=f"GitHub shows no spec pull request for this issue with {names.labels.plan_approved}."
        )
    if not facts.thread.is_open:
        return Refuse(reason=f"#{pull.number} was approved, but this issue is closed.", topic="closed")
    if spec is None or spec.pull != pull.number:
        return Refuse(reason=ask_again(pull, names), topic="approval")
    record = record_of(work, pull)
    is_again = record is not None and record.blobs == spec.blobs
    # Adding the label again is a way to retry. An operator's signal, which names no commit, is not.
    if record and is_again and (request.head is None or _was_implemented(work, record)):
        return Refuse(reason="This approval has been recorded before.")

    fields = {"pull": pull.number, "commit": spec.commit, "blobs": spec.blobs}
    # A path must not be able to end the HTML comment.
    recorded = json.dumps(fields, separators=(",", ":")).replace(">", "\\u003e").replace("<", "\\u003c")
    notice = Notice(
        text=compose(
            f"The plan in #{pull.number} is approved as of {spec.commit}. This issue is ready to implement."
        ),
        marker=f"{tag(f'approved {recorded}')}\n{oz_marker(Role.APPROVE_PLAN, work.issue)}",
        addressed=False,
    )
    labelled = last_labelling(pull.label_history, names.labels.plan_approved)
    implement = Request(
        subject=request.subject,
        delivery=f"approval-{pull.number}-{spec.digest}" + (f"-{request.delivery[:8]}" if is_again else ""),
        trigger=Trigger.APPROVAL,
        sender=labelled.actor if labelled else request.sender,
        label=names.labels.ready_to_implement,
        role=Role.IMPLEMENT,
        spec_pull=pull.number,
    )
    return Act(
        reason=f"recorded the approval of #{pull.number}",
        effects=[*_labels(facts), *([] if is_again else [notice])],
        then=[implement],
    )


def _was_implemented(work: Work, record: Record) -> bool:
    return any(
        marked_role(comment.body) == Role.IMPLEMENT.long_name and result_in(comment.body)
        for comment in work.our_comments
        if comment.created_at >= record.at
    )


def _labels(facts: Facts) -> list[Effect]:
    names, thread = facts.names.labels, facts.thread
    known = [
        label
        for label in facts.snapshot.repository.labels
        if has_label([label.name], names.ready_to_implement)
    ]
    ready = known or [Label(name=names.ready_to_implement, color="5319E7")]
    add = [] if has_label(thread.label_names, names.ready_to_implement) else ready
    remove = [label for label in thread.labels if has_label([label.name], names.ready_to_spec)]
    return [ChangeLabels(thread_node_id=thread.node_id, add=add, remove=remove)] if add or remove else []
