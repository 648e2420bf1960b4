"""What the Temporal UI shows of our workflows."""

from temporalio import workflow
from temporalio.common import SearchAttributeKey

from domain.events import Subject
from domain.journal import Decision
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
    return "\n".join(
        f"- {each.at:%Y-%m-%d %H:%M:%S} UTC, {each.trigger} by {code_span(each.sender)} "
        f"(delivery {code_span(each.delivery)}): {code_span(each.text)}"
        for each in reversed(decisions)
    )
