"""The subset of JSON Schema that the Responses API accepts with `strict`."""

from typing import Any

from standins.model.script import Json
from standins.model.wire import require

_KEYWORDS = {
    *("$defs", "$ref", "type", "title", "description", "enum", "const", "anyOf"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems", "pattern", "format"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_FORMATS = (None, "date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


def check_strict(schema: Json) -> None:
    require(schema.get("type") == "object" and "anyOf" not in schema, "Invalid schema: the root is no object")
    for node in (schema, *schema.get("$defs", {}).values()):
        _check(node, schema)


def _check(node: Json, root: Json) -> None:
    require(set(node) <= _KEYWORDS, f"Invalid schema: {sorted(set(node) - _KEYWORDS)} is not permitted")
    require(node.get("format") in _FORMATS, f"Invalid schema: the format {node.get('format')} is unknown")
    if "$ref" in node:
        require(len(node) == 1, "Invalid schema: $ref cannot have other keywords")
        require(_target(node, root), f"Invalid schema: {node['$ref']} is not defined")
        return
    require("type" in node or "anyOf" in node, "Invalid schema: a type is required")
    properties = node.get("properties", {})
    if node.get("type") == "object":
        require(
            node.get("additionalProperties") is False, "Invalid schema: additionalProperties is not false"
        )
        require(
            set(node.get("required", [])) == set(properties), "Invalid schema: a property is not required"
        )
    if node.get("type") == "array":
        require("items" in node, "Invalid schema: an array needs items")
        _check(node["items"], root)
    for child in (*properties.values(), *node.get("anyOf", [])):
        _check(child, root)


def _target(node: Json, root: Json) -> Json:
    name = node["$ref"].removeprefix("#/$defs/")
    return root if name == "#" else dict(root.get("$defs", {}).get(name, {}))


def with_nulls(value: Any, node: Json, root: Json | None = None) -> Any:
    """A model under `strict` cannot leave a property out, so it writes null."""
    root = root or node
    for shape in _shapes(node, root):
        if isinstance(value, dict) and "properties" in shape and set(value) <= set(shape["properties"]):
            return {
                name: with_nulls(value.get(name), part, root) for name, part in shape["properties"].items()
            }
        if isinstance(value, list) and "items" in shape:
            return [with_nulls(item, shape["items"], root) for item in value]
    return value


def _shapes(node: Json, root: Json) -> list[Json]:
    if "$ref" in node:
        return _shapes(_target(node, root), root)
    return [shape for option in node.get("anyOf", []) for shape in _shapes(option, root)] or [node]
