"""What the relay knows of the two model APIs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from domain.agents import HarnessName
from harness.turn import Json


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    cached: int = 0
    output: int = 0
    billed: float = 0
    """All of them, as so many tokens at the model's dearest rate."""


def messages_tokens(usage: Json) -> Tokens:
    """The weights are Anthropic's rates as shares of its output rate."""
    fresh, cached = usage.get("input_tokens") or 0, usage.get("cache_read_input_tokens") or 0
    written, output = usage.get("cache_creation_input_tokens") or 0, usage.get("output_tokens") or 0
    for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    billed = output + 0.2 * (fresh + 0.1 * cached + 1.25 * written + 0.75 * for_an_hour)
    return Tokens(fresh + written, cached, output, billed)


def responses_tokens(usage: Json) -> Tokens:
    """Rollout tokens, as Codex counts them: all but the cached input."""
    cached = (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0
    fresh, output = (usage.get("input_tokens") or 0) - cached, usage.get("output_tokens") or 0
    return Tokens(fresh, cached, output, fresh + output)


@dataclass(frozen=True)
class Dialect:
    key_setting: str
    key_header: str
    key_prefix: str
    paid_path: str
    free_paths: tuple[str, ...]
    tokens: Callable[[Json], Tokens]


DIALECTS: Mapping[HarnessName, Dialect] = {
    "claude": Dialect(
        key_setting="ANTHROPIC_API_KEY",
        key_header="x-api-key",
        key_prefix="",
        paid_path="/v1/messages",
        free_paths=("/v1/messages/count_tokens",),
        tokens=messages_tokens,
    ),
    "codex": Dialect(
        key_setting="OPENAI_API_KEY",
        key_header="authorization",
        key_prefix="Bearer ",
        paid_path="/responses",
        free_paths=(),
        tokens=responses_tokens,
    ),
}

# These would use the account's stored data, reach the network from the vendor's side, or change the price.
_VENDOR_FEATURES = (
    *("mcp_servers", "container", "previous_response_id", "conversation", "prompt", "background", "store"),
    *("speed", "fallbacks", "models"),
)
_PLAIN_TIERS = (None, "auto", "default", "standard_only")
_CLIENT_TOOLS = (None, "custom", "function", "namespace")
_FREE_FORM = ("input_schema", "parameters", "schema", "arguments", "input")


def objection(body: Any, model: str) -> str | None:
    """Why a request is more than a plain call to the turn's model."""
    if not isinstance(body, dict) or body.get("model") != model:
        return f"This turn may call only the model {model}."
    used = next((name for name in _VENDOR_FEATURES if body.get(name)), None) or _hosted_part(body)
    if body.get("service_tier") not in _PLAIN_TIERS:
        used = "service_tier"
    return f"A model call from the sandbox may not use {used}." if used else None


def _hosted_part(node: Any) -> str | None:
    if isinstance(node, list):
        return next(filter(None, map(_hosted_part, node)), None)
    if not isinstance(node, dict):
        return None
    tools = node.get("tools")
    if isinstance(tools, list) and not all(map(_runs_in_the_cli, tools)):
        return "a tool that the vendor runs"
    image = node.get("image_url")
    is_remote = node.get("type") == "url" or node.get("file_url") or (image and str(image)[:5] != "data:")
    if is_remote or node.get("file_id") or node.get("type") == "item_reference":
        return "content that the vendor fetches"
    return _hosted_part([part for name, part in node.items() if not _is_free_form(name, part)])


def _is_free_form(name: str, part: Any) -> bool:
    """A schema or a tool's arguments, in which any word may occur. A list named `input` is the history."""
    return name in _FREE_FORM and isinstance(part, dict)


def _runs_in_the_cli(tool: Any) -> bool:
    if not isinstance(tool, dict):
        return False
    kind = tool.get("type")
    return kind in _CLIENT_TOOLS or (kind == "tool_search" and tool.get("execution") == "client")
