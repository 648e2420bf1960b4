"""A repository's labels, and putting them on issues."""

import re
from collections.abc import Iterable

from standins.github.access import Actor
from standins.github.actions.announce import announce_change, record_event
from standins.github.errors import invalid
from standins.github.model import Issue, Label, Repo
from standins.github.payloads.issues import label_json
from standins.github.world import World

DEFAULT_COLOR = "ededed"
MAX_NAME = 50
MAX_DESCRIPTION = 100


def define_label(
    world: World, repo: Repo, name: str, color: str = DEFAULT_COLOR, description: str | None = None
) -> Label:
    _check_label(repo, name, color, description)
    label = Label(id=world.next_id(), repo=repo, name=name, color=color, description=description)
    repo.labels[name.lower()] = label
    return world.add(label)


def edit_label(label: Label, name: str, color: str, description: str | None) -> None:
    _check_label(label.repo, name, color, description, label)
    del label.repo.labels[label.name.lower()]
    label.name, label.color, label.description = name, color, description
    label.repo.labels[name.lower()] = label


def delete_label(world: World, actor: Actor, label: Label) -> None:
    del label.repo.labels[label.name.lower()]
    del world.nodes[label.node_id]
    for issue in label.repo.issues.values():
        if label in issue.labels:
            issue.labels.remove(label)
            announce_labels(world, actor, issue, "unlabeled", [label])


def _check_label(
    repo: Repo, name: str, color: str, description: str | None, edited: Label | None = None
) -> None:
    if repo.labels.get(name.lower()) not in (None, edited):
        raise invalid("Label", "already_exists", "name")
    if not name.strip() or len(name) > MAX_NAME:
        raise invalid("Label", "invalid", "name")
    if not re.fullmatch(r"[0-9a-fA-F]{6}", color):
        raise invalid("Label", "invalid", "color")
    if len(description or "") > MAX_DESCRIPTION:
        raise invalid("Label", "custom", "description", "description is too long (maximum is 100 characters)")


def labels_named(world: World, repo: Repo, names: Iterable[str]) -> list[Label]:
    """Naming a label that does not exist creates it."""
    labels = (repo.labels.get(name.lower()) or define_label(world, repo, name) for name in names)
    return list(dict.fromkeys(labels))


def require_triage(actor: Actor, issue: Issue) -> None:
    actor.require_write(issue.repo, issue.SCOPE, "triage")


def add_labels(world: World, actor: Actor, issue: Issue, names: Iterable[str]) -> None:
    require_triage(actor, issue)
    added = [label for label in labels_named(world, issue.repo, names) if label not in issue.labels]
    issue.labels += added
    announce_labels(world, actor, issue, "labeled", added)


def remove_labels(world: World, actor: Actor, issue: Issue, labels: list[Label]) -> None:
    require_triage(actor, issue)
    removed = [label for label in issue.labels if label in labels]
    issue.labels = [label for label in issue.labels if label not in removed]
    announce_labels(world, actor, issue, "unlabeled", removed)


def set_labels(world: World, actor: Actor, issue: Issue, names: list[str]) -> None:
    wanted = {name.lower() for name in names}
    remove_labels(world, actor, issue, [label for label in issue.labels if label.name.lower() not in wanted])
    add_labels(world, actor, issue, names)


def announce_labels(world: World, actor: Actor, issue: Issue, action: str, labels: list[Label]) -> None:
    for label in labels:
        record_event(world, actor.user, issue, action, label=label)
        announce_change(world, actor.user, issue, action, label=label_json(label))
