"""What the Temporal UI shows of our workflows."""

from temporalio import workflow
from temporalio.common import SearchAttributeKey

from domain.events import Subject
from domain.journal import Decision
from domain.people import GHOST
from domain.text.compose import code_span

REPOSITORY = SearchAttributeKey.for_keyword("Repository")
NUMBER = SearchAttributeKey.for_int("Number")
ROLE = SearchAttributeKey.for_keyword("Role")
OUTCOME = SearchAttributeKey.for_keyword("Outcome")
SEARCH_ATTRIBUTES = (REPOSITORY, NUMBER, ROLE, OUTCOME)


def index_subject(subject: Subject) -> None:
    """Set here and not by the gateway, whose start would be refused until a worker has registered them."""
    workflow.upsert_search_attributes([REPOSITORY.value_set(subject.repo), NUMBER.value_set(subject.number)])


def decision_list(decisions: list[Decision]) -> str:
    """The newest delivery first, each with what came of it."""
    by_delivery: dict[str, list[Decision]] = {}
    for decision in decisions:
        by_delivery.setdefault(decision.delivery, []).append(decision)
    return "\n\n".join(map(_story, reversed(by_delivery.values())))


def _story(decisions: list[Decision]) -> str:
    first = decisions[0]
    sender = "" if first.sender == GHOST.login else f" by {code_span(first.sender)}"
    steps = "".join(f"\n- {each.at:%H:%M:%S} {code_span(each.text)}" for each in decisions)
    return (
        f"**{first.trigger}**{sender}, {first.at:%Y-%m-%d} UTC, delivery {code_span(first.delivery)}{steps}"
    )
