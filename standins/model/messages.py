"""Anthropic's Messages API, as Claude Code uses it."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from standins.model.script import Answer, Call, Conversation, Json, Prompt, Say, Shell, Step, ToolOutput
from standins.model.wire import Usage, new_id, require, texts

_RESULT_TOOL = "StructuredOutput"
_REMINDERS = re.compile(
    r"(?:\n*<system-reminder>(?:(?!</system-reminder>).)*</system-reminder>)+\s*\Z", re.DOTALL
)
_EFFORTS = (None, "low", "medium", "high", "xhigh", "max")
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def key(headers: Mapping[str, str]) -> str | None:
    return headers.get("x-api-key")


def read(headers: Mapping[str, str], body: Json) -> Conversation:
    require(headers.get("anthropic-version"), "anthropic-version: header is required")
    require(body["max_tokens"] > 0, "max_tokens: must be at least 1")
    require(body["messages"], "messages: at least one message is required")
    effort = body.get("output_config", {}).get("effort")
    require(effort in _EFFORTS, f"output_config.effort: {effort} is not supported")
    schemas = {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}
    for name, schema in schemas.items():
        require(schema.get("type") == "object", f"tools.{name}.input_schema.type: must be object")
        require(not {"oneOf", "anyOf", "allOf"} & set(schema), f"tools.{name}: no union at the top level")
    for earlier, later in pairwise([{"content": ""}, *body["messages"], {"content": ""}]):
        calls = {block["id"] for block in _blocks(earlier, "tool_use")}
        answered = {block["tool_use_id"] for block in _blocks(later, "tool_result")}
        require(calls == answered, "messages: each tool_use needs its tool_result in the next message")
    history = tuple(_history(body["messages"]))
    return Conversation(body["model"], effort, frozenset(schemas), schemas.get(_RESULT_TOOL), history)


def _blocks(message: Json, kind: str) -> list[Json]:
    content = message["content"]
    return [] if isinstance(content, str) else [block for block in content if block["type"] == kind]


def _history(messages: list[Json]) -> Iterator[Prompt | ToolOutput]:
    for message in messages:
        require(message["role"] in ("user", "assistant", "system"), "messages: unknown role")
        if message["role"] == "user":
            for block in _blocks(message, "tool_result"):
                output = _REMINDERS.sub("", "\n".join(texts(block.get("content", ""))))
                yield ToolOutput(output, block.get("is_error", False))
            said = (text for text in texts(message["content"]) if not text.startswith("<system-reminder>"))
            yield from map(Prompt, said)


def events(body: Json, conversation: Conversation, step: Step, usage: Usage) -> list[Json]:
    block, delta = _content(conversation, step)
    counts = {
        "input_tokens": usage.input,
        "cache_read_input_tokens": usage.cached,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": conversation.model}
    stop = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use", "stop_sequence": None}
    return [
        {
            "type": "message_start",
            "message": {**message, "content": [], "stop_reason": None, "usage": counts},
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": usage.output}},
        {"type": "message_stop"},
    ]


def _content(conversation: Conversation, step: Step) -> tuple[Json, Json]:
    match step:
        case Say(text):
            return {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        case Shell(command):
            return _content(conversation, Call("Bash", {"command": command}))
        case Answer(value):
            return _content(conversation, Call(_RESULT_TOOL, value))
        case Call(name, arguments):
            require(name in conversation.tools, f"The script calls {name}, which the request does not offer")
            block = {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}}
            return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


def whole(events: list[Json]) -> Json:
    start, opened, filled, _, end, _ = events
    delta = filled["delta"]
    content = {"text": delta["text"]} if "text" in delta else {"input": json.loads(delta["partial_json"])}
    return {
        **start["message"],
        **end["delta"],
        "content": [{**opened["content_block"], **content}],
        "usage": {**start["message"]["usage"], **end["usage"]},
    }


def error(status: int, message: str, code: str | None) -> Json:
    kind = code or _ERROR_TYPES.get(status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": message}}
