"""Whether a run that writes code may start, and where that code goes."""

from datetime import datetime
from itertools import count

from domain.decisions import Act, Refuse
from domain.events import Role
from domain.facts import Facts, RelatedPull, Target, Work
from domain.lifecycle.approval import approved_pull, ask_again, record_of
from domain.lifecycle.stages import ENGAGED, ready_label
from domain.lifecycle.vetting import queried_tag, text_is_vetted
from domain.specs import implement_branch, is_on_branch, is_spec_for, spec_branch
from domain.text.compose import code_span

_NO_PERMISSION = "The App has no permission to write this repository's contents."


def issue_target(facts: Facts, now: datetime) -> Target | Act | Refuse:
    request, repository = facts.request, facts.snapshot.repository
    if not facts.app_may_push:
        return _refusal(f"{_NO_PERMISSION} Grant it, then ask again.")
    if repository.default_head is None:
        return _refusal("The repository has no commit to start from.")
    if refusal := _spec_refusal(facts) or _edit_refusal(facts):
        return refusal
    pull = _pull_to_continue(facts)
    if pull is None and (refusal := _rival_refusal(facts)):
        return refusal

    host = pull.number if pull else None
    if host != request.host:
        return Act(reason=f"passed to #{host or request.subject.number}", then=[request.passed_on(host=host)])
    if pull:
        return Target(commit=pull.head, branch=pull.head_branch, pull=pull.number, at=now)
    branch = _free_branch(facts)
    head = facts.context.work.branches.get(branch)
    return Target(commit=head or repository.default_head, branch=branch, is_new=head is None, at=now)


def pull_target(facts: Facts, now: datetime) -> Target:
    pull, obstacle = facts.pull, None
    if not facts.app_may_push:
        obstacle = _NO_PERMISSION
    elif pull.from_fork and not (pull.head_repo and pull.maintainers_may_push):
        obstacle = "This pull request does not allow edits by maintainers."
    fork = (pull.head_repo or "a deleted fork") if pull.from_fork else None
    if not fork and pull.head_branch == facts.snapshot.repository.default_branch:
        obstacle = "ozflow never pushes to the default branch."
    return Target(
        commit=pull.head,
        branch=pull.head_branch,
        pull=facts.thread.number,
        fork=fork,
        obstacle=obstacle,
        at=now,
    )


def _usual_branch(facts: Facts) -> str:
    return (spec_branch if facts.request.role is Role.SPEC else implement_branch)(facts.thread.number)


def _pull_to_continue(facts: Facts) -> RelatedPull | None:
    work, default_branch = facts.context.work, facts.snapshot.repository.default_branch
    own = next(
        (pull for pull in work.pulls if pull.is_open and is_on_branch(pull, _usual_branch(facts))), None
    )
    if own or facts.request.role is Role.SPEC:
        return own
    approved = approved_pull(work, facts.names)
    return (
        approved if approved and not approved.from_fork and approved.head_branch != default_branch else None
    )


def _free_branch(facts: Facts) -> str:
    """A finished pull request's branch is not ours to reuse, and we never force a push."""
    usual = _usual_branch(facts)
    taken = {
        pull.head_branch for pull in facts.context.work.pulls if pull.branch_exists and not pull.from_fork
    }
    names = (usual if number == 1 else f"{usual}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _spec_refusal(facts: Facts) -> Refuse | None:
    work, spec = facts.context.work, facts.context.spec
    if facts.request.role is Role.SPEC:
        return None
    approved = approved_pull(work, facts.names)
    if approved and not (spec and spec.pull):
        return _refusal(ask_again(approved, facts.names))
    waiting = [pull for pull in work.pulls if pull.is_open and _awaits_approval(pull, work)]
    if spec or not waiting:
        return None
    label = code_span(facts.names.labels.plan_approved)
    return _refusal(
        f"The spec in {_listed(waiting)} is not approved. Label it {label}, or close it and ask again."
    )


def _awaits_approval(pull: RelatedPull, work: Work) -> bool:
    if is_on_branch(pull, spec_branch(work.issue)) or record_of(work, pull):
        return True
    # One that closes the issue with more than specs, be it only a README, is a rival implementation.
    is_rival = pull.closes_issue and not all(path.startswith("specs/") for path in pull.paths)
    has_spec = any(path.startswith("specs/") for path in pull.paths)
    return is_spec_for(pull, work.issue) and has_spec and not is_rival


def _edit_refusal(facts: Facts) -> Refuse | None:
    """With a spec, the run can do without the issue's text."""
    if text_is_vetted(facts) or (facts.request.role is Role.IMPLEMENT and facts.context.spec):
        return None
    label = code_span(ready_label(facts.request.role, facts))
    reason = (
        f"The reporter edited this issue after it was labelled {label}. "
        f"Read it as it is now, then mention `@{facts.names.handle}` to go ahead."
    )
    return _refusal(reason, queried_tag(facts))


def _rival_refusal(facts: Facts) -> Refuse | None:
    work = facts.context.work
    approved = approved_pull(work, facts.names)
    rivals = [
        pull
        for pull in work.pulls
        if pull.is_open and pull != approved and not facts.names.is_app(pull.author)
        if pull.closes_issue or (facts.request.role is Role.SPEC and is_spec_for(pull, work.issue))
    ]
    if not rivals or facts.request.trigger.is_written:
        return None
    return _refusal(
        f"Somebody is already working on this in {_listed(rivals)}, so no agent was started. "
        f"To start one anyway, mention `@{facts.names.handle}`.",
    )


def _listed(pulls: list[RelatedPull]) -> str:
    return ", ".join(f"#{pull.number}" for pull in pulls)


def _refusal(reason: str, *tags: str) -> Refuse:
    return Refuse(reason=reason, topic="work", tags=[ENGAGED, *tags])
