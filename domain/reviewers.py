"""Which person is asked to review once the agent has no objection."""

from collections.abc import Iterator

from domain.facts import Facts
from domain.people import Actor


def choose_reviewer(facts: Facts) -> str | None:
    """A login or `organization/team`; nobody if a person has been asked already or has reviewed."""

    def is_eligible(actor: Actor) -> bool:
        return not (actor.is_bot or actor.is_same(facts.thread.author) or facts.names.is_us(actor))

    if any(map(is_eligible, facts.pull.requested_reviewers)):
        return None
    chosen = next(filter(is_eligible, _candidates(facts)), None)
    if chosen is None or any(review.author.is_same(chosen) for review in facts.pull.reviews):
        return None
    return chosen.login


def _candidates(facts: Facts) -> Iterator[Actor]:
    yield from facts.thread.assignees
    for issue in facts.pull.closes:
        if issue.repo_id == facts.request.subject.repo_id:
            yield from issue.assignees
    owners = facts.files.owners
    for path in facts.context.changes.paths:
        for rule in owners.rules_for(path):
            if not rule.owners:
                break
            yield from (Actor(login=owner) for owner in rule.owners)
    yield from (Actor(login=owner) for rule in owners.rules for owner in rule.owners)
