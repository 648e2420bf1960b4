"""The applier for labels. Adding and removing named labels, unlike setting them all, cannot undo a person."""

from urllib.parse import quote

from activities.github import documents
from activities.github.client import RepositoryClient
from activities.github.replies import RefusedError
from activities.github.writing import Receipt, Writing
from domain.effects import ChangeLabels
from domain.facts import Label

_DESCRIPTION_CHARACTERS = 100


async def change_labels(effect: ChangeLabels, writing: Writing) -> Receipt:
    add = [label.node_id or await _create(writing.github, label) for label in effect.add]
    remove = [label.node_id for label in effect.remove]
    await writing.github.graphql(
        documents.CHANGE_LABELS,
        thread=effect.thread_node_id,
        add=add,
        adds=bool(add),
        remove=remove,
        removes=bool(remove),
    )
    return Receipt()


async def _create(github: RepositoryClient, label: Label) -> str:
    description = (label.description or "")[:_DESCRIPTION_CHARACTERS]
    try:
        created = await github.write(
            "POST", "/labels", name=label.name, color=label.color or "EDEDED", description=description
        )
    except RefusedError as refusal:
        if "already_exists" not in refusal.message:
            raise
        created = await github.get(f"/labels/{quote(label.name, safe='')}")
    return str(created["node_id"])
