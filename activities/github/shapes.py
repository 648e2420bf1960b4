"""From GraphQL's shapes to our own, for the parts that several queries share."""

from typing import Any

from domain.facts import LabelChange, LinkedIssue, RelatedPull


def without_connections(value: Any) -> Any:
    """Replace each `{nodes: [...]}` by its list. What the App may not see is null there, and is dropped."""
    if isinstance(value, list):
        return [without_connections(item) for item in value if item]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"nodes"}:
        return without_connections(value["nodes"]) or []
    return {key: without_connections(item) for key, item in value.items()}


def entries(tree: dict[str, Any] | None) -> list[dict[str, Any]]:
    return (tree or {}).get("entries") or []


def text_of(blob: dict[str, Any]) -> str | None:
    return None if blob["isTruncated"] else blob["text"]


def label_history(node: dict[str, Any]) -> list[LabelChange]:
    return [
        LabelChange(
            label=item["label"]["name"],
            added=item["kind"] == "LabeledEvent",
            actor=item["actor"],
            at=item["at"],
        )
        for item in node.get("label_history", ())
    ]


def linked_issue(node: dict[str, Any]) -> LinkedIssue:
    return LinkedIssue.model_validate({**node, "repo_id": node["repository"]["databaseId"]})


def related_pull(node: dict[str, Any], *, closes_issue: bool = False) -> RelatedPull:
    return RelatedPull.model_validate(
        {
            **node,
            "paths": [file["path"] for file in node["files"] or ()],
            "branch_exists": node.get("headRef") is not None,
            "label_history": label_history(node),
            "closes_issue": closes_issue,
        }
    )
