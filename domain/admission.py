"""Whether a request becomes a run."""

from datetime import datetime, timedelta
from math import ceil
from typing import Literal

from domain.comments import Earlier, earlier_result
from domain.events import Role, Trigger
from domain.facts import Facts
from domain.journal import DAY, Journal, RunRecord
from domain.names import has_label
from domain.roles import ROLES
from domain.value import Value

OUTSIDER_TRIAGES_PER_DAY = 5


class Start(Value):
    kind: Literal["start"] = "start"
    trusted: bool
    retry_hint: str
    head: str | None = None
    earlier: Earlier | None = None
    remark: str = ""


class Refuse(Value):
    kind: Literal["refuse"] = "refuse"
    reason: str
    topic: str | None = None
    """Set when the requester is to be told. Names the kind of refusal, so that it is not repeated."""


def admit(facts: Facts, journal: Journal, now: datetime) -> Start | Refuse:
    refusal = _moot(facts) or _unauthorized(facts) or _impossible(facts) or _over_limit(facts, journal, now)
    if refusal is None:
        return _start(facts, journal, now)
    # A trusted person always hears why. Anyone else hears each reason once a day, or could make us spam.
    if refusal.topic and not facts.trusted and journal.noticed_today(refusal.topic, now):
        return Refuse(reason=refusal.reason)
    return refusal


def _moot(facts: Facts) -> Refuse | None:
    """Events come late, so what caused a request may no longer hold."""
    request, thread, pull = facts.request, facts.thread, facts.snapshot.pull
    if facts.snapshot.repository.archived:
        return Refuse(reason="The repository is archived.")
    if request.source and facts.snapshot.source is None:
        return Refuse(reason="The comment that asked for this was deleted.")
    if not request.trigger.is_automatic:
        return None
    if not thread.is_open:
        return Refuse(reason=f"The {request.subject.noun} is closed.")
    if pull and pull.draft:
        return Refuse(reason="The pull request is a draft.")
    if request.trigger is Trigger.REPLY and not has_label(thread.label_names, facts.names.labels.needs_info):
        return Refuse(reason="The issue no longer waits for information.")
    return None


def _unauthorized(facts: Facts) -> Refuse | None:
    request, author = facts.request, facts.thread.author
    if request.role is Role.TRIAGE and request.trigger is Trigger.OPENED and author.is_bot:
        if author.key in facts.files.config.triage.bot_author_allowlist or facts.names.is_allowed_bot(author):
            return None
        return Refuse(reason="A bot opened the issue, and `triage.bot_author_allowlist` does not list it.")
    if facts.trusted or request.trigger.is_automatic:
        return None
    if request.role not in (Role.TRIAGE, Role.REVIEW):
        return Refuse(reason="Only people with write access can ask for this.", topic="rights")
    if request.sender.is_same(author):
        return None
    reason = f"Only the {request.subject.noun}'s author and people with write access can ask for this."
    return Refuse(reason=reason, topic="rights")


def _impossible(facts: Facts) -> Refuse | None:
    request = facts.request
    if request.role not in ROLES:
        topic = None if request.role is Role.ANNOUNCE else "role"
        return Refuse(reason=f"This version of ozflow does not have the `{request.role}` role.", topic=topic)
    if request.subject.is_pull and not facts.thread.is_open:
        return Refuse(reason="This pull request is closed. Reopen it and ask again.", topic="closed")
    # Defaults could be looser than what the file meant to say, so nothing runs on them.
    if problem := facts.files.config_problem:
        retry = ROLES[request.role].retry_hint(facts.names)
        return Refuse(reason=f"{problem}\n\nFix it on the default branch, then {retry}.", topic="config")
    return None


def _allowance(facts: Facts, journal: Journal, now: datetime) -> tuple[list[RunRecord], int] | None:
    charged = journal.charged_runs(facts.request.role, now)
    if facts.request.role is Role.REVIEW:
        return charged, facts.files.config.review.daily_limit
    if not facts.trusted:
        return [run for run in charged if not run.trusted], OUTSIDER_TRIAGES_PER_DAY
    return None


def _over_limit(facts: Facts, journal: Journal, now: datetime) -> Refuse | None:
    allowance = _allowance(facts, journal, now)
    if allowance is None or len(allowance[0]) < allowance[1]:
        return None
    charged, limit = allowance
    request = facts.request
    return Refuse(
        reason=f"This {request.subject.noun} has reached its limit of {limit} {request.role} runs a day. "
        f"Ask again in {_rounded_up(charged[-limit].started + DAY - now)}.",
        topic=f"{request.role} limit",
    )


def _start(facts: Facts, journal: Journal, now: datetime) -> Start:
    request, pull = facts.request, facts.snapshot.pull
    allowance = _allowance(facts, journal, now)
    is_last = allowance is not None and len(allowance[0]) == allowance[1] - 1
    is_repeat = request.trigger.is_automatic or request.restarts > 0
    return Start(
        trusted=facts.trusted,
        retry_hint=ROLES[request.role].retry_hint(facts.names),
        head=pull.head if pull else None,
        earlier=earlier_result(facts.thread.comments, request, facts.names) if is_repeat else None,
        remark=f"This is the last {request.role} run that the daily limit allows here." if is_last else "",
    )


def _rounded_up(wait: timedelta) -> str:
    minutes = ceil(wait / timedelta(minutes=1))
    return f"{ceil(minutes / 60)} hours" if minutes > 90 else f"{max(minutes, 2)} minutes"
