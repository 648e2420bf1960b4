"""Daily limits on one issue or pull request, counted from its workflow's journal."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from domain.decisions import Refuse
from domain.events import Role
from domain.facts import Facts
from domain.journal import DAY, Journal, RunRecord

OUTSIDER_TRIAGES_PER_DAY = 5


@dataclass(frozen=True)
class _Allowance:
    charged: list[RunRecord]
    limit: int


def over_limit(facts: Facts, journal: Journal, now: datetime) -> Refuse | None:
    allowance, request = _allowance(facts, journal, now), facts.request
    if allowance is None or len(allowance.charged) < allowance.limit:
        return None
    wait = allowance.charged[-allowance.limit].started + DAY - now
    return Refuse(
        reason=f"This {request.subject.noun} has reached its limit of {allowance.limit} "
        f"{request.role} runs a day. Ask again in {_rounded_up(wait)}.",
        topic=f"{request.role} limit",
    )


def last_run_remark(facts: Facts, journal: Journal, now: datetime) -> str:
    allowance = _allowance(facts, journal, now)
    is_last = allowance is not None and len(allowance.charged) == allowance.limit - 1
    return f"This is the last {facts.request.role} run that the daily limit allows here." if is_last else ""


def _allowance(facts: Facts, journal: Journal, now: datetime) -> _Allowance | None:
    if facts.request.manual:
        return None
    charged = journal.charged_runs(facts.request.role, now)
    if facts.request.role is Role.REVIEW:
        return _Allowance(charged, facts.files.config.review.daily_limit)
    if not facts.trusted:
        return _Allowance([run for run in charged if not run.trusted], OUTSIDER_TRIAGES_PER_DAY)
    return None


def _rounded_up(wait: timedelta) -> str:
    minutes = ceil(wait / timedelta(minutes=1))
    return f"{ceil(minutes / 60)} hours" if minutes > 90 else f"{max(minutes, 2)} minutes"
