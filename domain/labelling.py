"""Which labels triage may change. People's choices win, and GitHub's timeline says whose each one was."""

from domain.effects import ChangeLabels
from domain.facts import Facts, Label

TRIAGED = "triaged"
DUPLICATE = "duplicate"
_MOST_LABELS = 12
_ONE_AT_A_TIME = "repro:"


def catalogue(facts: Facts) -> dict[str, Label]:
    """The labels that triage can use, by lower-case name: the repository's, then those it may create."""
    needs_info = facts.names.labels.needs_info
    built_in = [
        Label(name=TRIAGED, color="0E8A16", description="Has had a first assessment"),
        Label(name=needs_info, color="D93F0B", description="Waiting for details from the reporter"),
    ]
    configured = [
        Label(name=name, color=style.color, description=style.description)
        for name, style in facts.files.taxonomy.labels.items()
    ]
    labels = {label.name.casefold(): label for label in [*built_in, *configured]}
    for existing in facts.snapshot.repository.labels:
        known = labels.get(existing.name.casefold())
        description = (known and known.description) or existing.description
        labels[existing.name.casefold()] = existing.model_copy(update={"description": description})
    return {key: label for key, label in labels.items() if not facts.names.labels.is_control(label.name)}


def plan_labels(suggested: list[str], facts: Facts, *, asks: bool, duplicate: bool) -> list[ChangeLabels]:
    needs_info = facts.names.labels.needs_info.casefold()
    # These three state what our comment says, so they follow from it and not from the agent's list.
    status = [needs_info if asks else TRIAGED, *([DUPLICATE] if duplicate else [])]
    topics = [name.strip().casefold() for name in suggested]
    topics = [name for name in topics if name not in (needs_info, TRIAGED, DUPLICATE)]

    usable = catalogue(facts)
    present = {label.name.casefold(): label for label in facts.thread.labels}
    last_change = {change.label.casefold(): change for change in facts.snapshot.label_history}
    ours = {name for name, change in last_change.items() if change.added and facts.names.is_app(change.actor)}
    refused = {
        name
        for name, change in last_change.items()
        if not change.added and not facts.names.is_app(change.actor)
    }
    has_level = any(name.startswith(_ONE_AT_A_TIME) for name in present.keys() - ours)

    wanted: list[str] = []
    for name in dict.fromkeys([*status, *topics]):
        is_level = name.startswith(_ONE_AT_A_TIME)
        if name in usable and name not in refused and not (is_level and has_level):
            wanted.append(name)
            has_level = has_level or is_level
    wanted = wanted[:_MOST_LABELS]

    add = [usable[name] for name in wanted if name not in present]
    remove = [
        label for name, label in present.items() if name in ours and name in usable and name not in wanted
    ]
    return (
        [ChangeLabels(thread_node_id=facts.thread.node_id, add=add, remove=remove)] if add or remove else []
    )
