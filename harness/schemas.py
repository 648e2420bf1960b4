"""Fits a pydantic result schema to each vendor's rules, and a result back to the schema."""

import json
from typing import Any

from harness.turn import HarnessError, Json

_ANNOTATIONS = ("title", "discriminator", "examples", "$schema")
_STRICT_KEYWORDS = {
    *("$defs", "$ref", "type", "description", "enum", "const", "anyOf", "properties", "required", "items"),
    *("minItems", "maxItems", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
# Python's patterns and pydantic's formats are not the vendors', and draft 7 has no prefixItems.
_FOREIGN_KEYWORDS = ("pattern", "format", "prefixItems")
_NULL = {"type": "null"}


def for_claude(schema: Json) -> Json:
    return _portable(_object_root(schema), strict=False)


def for_codex(schema: Json) -> Json:
    """In strict mode every property is required, so null stands for one that is left out."""
    return _portable(_object_root(schema), strict=True)


def _object_root(schema: Json) -> Json:
    root = {**_target(schema, schema), "$defs": schema["$defs"]} if "$ref" in schema else schema
    if root.get("type") != "object":
        raise HarnessError("A result schema must describe an object.")
    return root


def _target(node: Json, root: Json) -> Json:
    return dict(root["$defs"][node["$ref"].removeprefix("#/$defs/")])


def _portable(given: Json, strict: bool) -> Json:
    node = {
        "anyOf" if key == "oneOf" else key: part for key, part in given.items() if key not in _ANNOTATIONS
    }
    if "prefixItems" in node:
        node["items"] = {"anyOf": node["prefixItems"]}
    for key in {"$defs", "properties"} & set(node):
        node[key] = {name: _portable(part, strict) for name, part in node[key].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _portable(node[key], strict)
    if "anyOf" in node:
        node["anyOf"] = [_portable(option, strict) for option in node["anyOf"]]
    return _strict(node) if strict else _in_words(node, [key for key in node if key in _FOREIGN_KEYWORDS])


def _strict(node: Json) -> Json:
    is_open_object = node.get("type") == "object" and "properties" not in node
    if is_open_object or not {"type", "anyOf", "$ref"} & set(node):
        raise HarnessError("Codex cannot return a mapping or an untyped value. Give the result named fields.")
    node = {key: part for key, part in node.items() if key != "additionalProperties"}
    node = _in_words(node, [key for key in node if key not in _STRICT_KEYWORDS])
    if "$ref" in node and len(node) > 1:
        node["anyOf"] = [{"$ref": node.pop("$ref")}]
    if "properties" in node:
        required = node.get("required", [])
        parts = {
            name: part if name in required else _nullable(part) for name, part in node["properties"].items()
        }
        node |= {"properties": parts, "required": list(parts), "additionalProperties": False}
    return node


def _nullable(node: Json) -> Json:
    shape = {key: part for key, part in node.items() if key != "description"}
    options = [option for option in shape.get("anyOf", [shape]) if option != _NULL]
    words = {"description": node["description"]} if "description" in node else {}
    return {**words, "anyOf": [*options, _NULL]}


def _in_words(node: Json, keywords: list[str]) -> Json:
    """The model still reads a rule that the vendor cannot enforce, and `faults` checks it."""
    notes = [f"({key}: {json.dumps(node[key])})" for key in keywords]
    kept = {key: part for key, part in node.items() if key not in keywords}
    return {**kept, "description": " ".join([node.get("description", ""), *notes]).strip()} if notes else kept


def without_filler(value: Any, node: Json, root: Json | None = None) -> Any:
    """Drop each null that stands for a property left out, so that its default applies."""
    root = root or node
    shapes = _shapes(node, root)
    if isinstance(value, list):
        items = [
            part for shape in shapes for part in (shape.get("items"), *shape.get("prefixItems", [])) if part
        ]
        return [without_filler(item, {"anyOf": items}, root) for item in value]
    shape = next((shape for shape in shapes if _has_shape(value, shape)), None)
    if shape is None:
        return value
    parts, required = shape["properties"], shape.get("required", [])
    return {
        name: without_filler(item, parts[name], root)
        for name, item in value.items()
        if item is not None or name in required or _NULL in _shapes(parts[name], root)
    }


def _has_shape(value: Any, shape: Json) -> bool:
    parts = shape.get("properties")
    if not (parts and isinstance(value, dict) and set(value) <= set(parts)):
        return False
    return all(item is None or parts[name].get("const", item) == item for name, item in value.items())


def _shapes(node: Json, root: Json) -> list[Json]:
    if "$ref" in node:
        return _shapes(_target(node, root), root)
    options = node.get("anyOf") or node.get("oneOf") or []
    return [shape for option in options for shape in _shapes(option, root)] or [node]


def faults(result: Any, schema: Json) -> list[str]:
    from jsonschema import Draft202012Validator  # comes with either extra

    errors = Draft202012Validator(schema).iter_errors(result)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors][:10]
