"""Whether a request becomes a run, work that needs no agent, or a refusal."""

from datetime import datetime

from domain.comments import earlier_result
from domain.decisions import Act, Decision, Refuse, Start
from domain.events import Role, Trigger
from domain.facts import Facts, Need, Target
from domain.jobs import JobChoice
from domain.journal import Journal, Outcome
from domain.lifecycle import approval, gate, stages, targets
from domain.lifecycle.vetting import text_digest
from domain.limits import last_run_remark, over_limit
from domain.names import has_label
from domain.roles import ROLES

# A request is passed on two or three times at most, unless its issue keeps changing under it.
_MOST_HOPS = 12


def admission_needs(facts: Facts) -> frozenset[Need]:
    """What must be read beyond the snapshot. Triage and review, the frequent cases, need nothing."""
    request = facts.request
    if _moot(facts):
        return frozenset()
    if gate.may_apply(facts) or (request.role is Role.APPROVE_PLAN and request.subject.is_pull):
        return frozenset({Need.CHANGES, Need.LINKS, Need.AUTHOR_RIGHTS})
    if request.role in (*stages.LIFECYCLE_ROLES, Role.APPROVE_PLAN) and facts.trusted:
        return frozenset({Need.WORK, Need.SPEC, Need.AUTHOR_RIGHTS})
    return frozenset({Need.AUTHOR_RIGHTS} if request.role in (Role.VERIFY, Role.RESPOND) else ())


def admit(facts: Facts, journal: Journal, now: datetime) -> Decision:
    request, decision = facts.request, _decide(facts, journal, now)
    # A trusted person always hears why. Anyone else hears each reason once a day, or could make us spam.
    # The operator hears it in the terminal.
    is_repeat = isinstance(decision, Refuse) and journal.noticed_today(decision.topic or "", now)
    if (is_repeat and not facts.trusted) or stages.was_just_said(decision, facts) or request.manual:
        decision = decision.model_copy(update={"topic": None})
    if isinstance(decision, Act) and request.session_key in journal.sessions:
        carried = [
            each.model_copy(update={"session": journal.sessions[request.session_key]})
            for each in decision.then
        ]
        decision = decision.model_copy(update={"then": carried})
    if request.trigger in (Trigger.LABEL, Trigger.APPROVAL) and request.role in stages.LIFECYCLE_ROLES:
        rechecks = [] if request.hops else gate.rechecks(facts)
        return decision.model_copy(update={"then": [*decision.then, *rechecks]})
    return decision


def _decide(facts: Facts, journal: Journal, now: datetime) -> Decision:
    request = facts.request
    if early := _moot(facts) or (None if request.subject.is_pull else stages.resolve(facts)):
        return early
    if needless := gate.needless_recheck(facts, journal):
        return needless
    if request.role not in ROLES:
        return _without_agent(facts)
    held = (
        _unauthorized(facts)
        or _impossible(facts)
        or _unvetted_head(facts, journal)
        or _implemented(facts, journal)
    )
    if held := held or over_limit(facts, journal, now):
        return held
    if request.role is Role.REVIEW and (gated := gate.hold(facts)):
        return gated

    target: Target | Act | Refuse | None = None
    if ROLES[request.role].runs_code:
        target = (
            targets.pull_target(facts, now) if request.subject.is_pull else targets.issue_target(facts, now)
        )
    return target if isinstance(target, Act | Refuse) else _start(facts, target, journal, now)


def _moot(facts: Facts) -> Refuse | None:
    """Events come late, so what caused a request may no longer hold."""
    request, thread, pull = facts.request, facts.thread, facts.snapshot.pull
    if facts.snapshot.repository.archived:
        return Refuse(reason="The repository is archived.")
    if request.source and facts.snapshot.source is None:
        return Refuse(reason="The comment that asked for this was deleted.", doubtful=True)
    if request.hops > _MOST_HOPS:
        return Refuse(reason="The issue kept changing while this was being started. Ask again.", topic="hops")
    if not request.trigger.is_automatic:
        return None
    if not thread.is_open:
        return Refuse(
            reason=f"The {request.subject.noun} is closed.", doubtful=request.trigger is Trigger.REOPENED
        )
    if pull and pull.draft:
        return Refuse(reason="The pull request is a draft.", doubtful=True)
    if request.trigger is Trigger.REPLY and not has_label(thread.label_names, facts.names.labels.needs_info):
        return Refuse(reason="The issue no longer waits for information.")
    return None


def _without_agent(facts: Facts) -> Act | Refuse:
    request = facts.request
    if not facts.trusted:
        return Refuse(reason="The sender has no rights here.")
    if request.role is Role.HINT:
        misspelt = f"If that was meant for this bot, it answers to `@{facts.names.handle}`."
        return Refuse(
            reason=misspelt if request.subject.is_pull else "That command is for pull requests.", topic="hint"
        )
    if request.role is Role.ANNOUNCE:
        return stages.announce(facts) if facts.thread.is_open else Refuse(reason="The issue is closed.")
    return approval.forward_approval(facts) if request.subject.is_pull else approval.book_approval(facts)


def _unauthorized(facts: Facts) -> Refuse | None:
    request, author = facts.request, facts.thread.author
    if request.role not in (Role.TRIAGE, Role.REVIEW):
        reason = "Only people with write access can ask for this."
        return None if facts.trusted else Refuse(reason=reason, topic="rights")
    if request.role is Role.TRIAGE and request.trigger is Trigger.OPENED and author.is_bot:
        if author.key in facts.files.config.triage.bot_author_allowlist or facts.names.is_allowed_bot(author):
            return None
        return Refuse(reason="A bot opened the issue, and `triage.bot_author_allowlist` does not list it.")
    if facts.trusted or request.trigger.is_automatic or request.sender.is_same(author):
        return None
    reason = f"Only the {request.subject.noun}'s author and people with write access can ask for this."
    return Refuse(reason=reason, topic="rights")


def _impossible(facts: Facts) -> Refuse | None:
    request = facts.request
    if request.role is not Role.TRIAGE and not facts.thread.is_open:
        again = "" if facts.thread.state == "MERGED" else " Reopen it and ask again."
        return Refuse(
            reason=f"This {request.subject.noun} is {facts.thread.state.lower()}.{again}", topic="closed"
        )
    # Defaults could be looser than what the file meant to say, so nothing runs on them.
    if problem := facts.files.config_problem:
        retry = ROLES[request.role].retry_hint(facts.names)
        return Refuse(reason=f"{problem}\n\nFix it on the default branch, then {retry}.", topic="config")
    return None


def _unvetted_head(facts: Facts, journal: Journal) -> Refuse | None:
    """A maintainer asked us to run the code that was there. An outsider must not be able to swap it."""
    request, role, pull = facts.request, ROLES[facts.request.role], facts.snapshot.pull
    if not (role.runs_code and pull and pull.from_fork) or facts.context.author_trusted:
        return None
    pushers = request.overtaken_by - {request.sender.key, facts.names.app_login}
    if request.head:
        is_unexplained = request.head != pull.head
    elif journal.had_head(pull.head, request):
        is_unexplained = bool(request.restarts)
    else:
        # A comment's webhook names no head, and a push's may be late or lost. Commit dates can be forged.
        pushed_at = pull.head_repo_pushed_at
        is_unexplained = bool(request.restarts or (pushed_at and request.at and pushed_at >= request.at))
    if not (pushers or is_unexplained):
        return None
    return Refuse(
        reason="New commits arrived from the fork after this was asked for, and it would run their code. "
        f"Look them over, then {role.retry_hint(facts.names)}.",
        topic="head",
    )


def _implemented(facts: Facts, journal: Journal) -> Refuse | None:
    """A label or mention that came with the approval may have got there first."""
    spec = facts.context.spec
    done = {
        run.spec for run in journal.runs if run.role is Role.IMPLEMENT and run.outcome is Outcome.DELIVERED
    }
    is_done = facts.request.trigger is Trigger.APPROVAL and spec is not None and spec.digest in done
    return Refuse(reason="This version of the spec has been implemented.") if is_done else None


def _start(facts: Facts, target: Target | None, journal: Journal, now: datetime) -> Start:
    request, pull, spec = facts.request, facts.snapshot.pull, facts.context.spec
    is_repeat = request.trigger.is_automatic or request.restarts > 0
    wish, refused = facts.policy.within_ceilings(request.role, getattr(facts.files.config.jobs, request.role))
    keys = ", ".join(f"`jobs.{request.role}.{key}`" for key in refused)
    overruled = (
        f"The operator of this bot does not allow the repository's {keys}, so theirs was used."
        if keys
        else ""
    )
    return Start(
        job=facts.policy.job(request.role, wish, request.manual.job if request.manual else JobChoice()),
        session=journal.sessions.get(request.session_key, request.session),
        effects=gate.lift(facts),
        trusted=facts.trusted,
        retry_hint="repeat the `ozflow run` command"
        if request.manual
        else ROLES[request.role].retry_hint(facts.names),
        head=pull.head if pull else None,
        target=target,
        go_ahead=stages.go_ahead(facts),
        spec=spec.digest if spec else None,
        text=text_digest(facts) if target and not pull and not spec else None,
        earlier=earlier_result(facts.thread.comments, request, facts.names) if is_repeat else None,
        remark=f"{last_run_remark(facts, journal, now)} {overruled}".strip(),
    )
