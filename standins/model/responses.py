"""OpenAI's Responses API, as Codex uses it."""

import json
import re
from collections.abc import Iterator, Mapping

from standins.model.script import Answer, Call, Conversation, Json, Prompt, Say, Shell, Step, ToolOutput
from standins.model.strict import check_strict, with_nulls
from standins.model.wire import Usage, new_id, require, texts

_EFFORTS = (None, "none", "minimal", "low", "medium", "high", "xhigh", "max")
_COMMAND_REPORT = re.compile(r".*?Process exited with code (-?\d+)\n.*?Output:\n(.*)", re.DOTALL)


def key(headers: Mapping[str, str]) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme == "Bearer" else None


def read(headers: Mapping[str, str], body: Json) -> Conversation:
    items = _items(body)
    require(items, "input: must not be empty")
    effort = (body.get("reasoning") or {}).get("effort")
    require(effort in _EFFORTS, f"reasoning.effort: {effort} is not supported")
    calls = {item["call_id"] for item in items if item.get("type", "").endswith("_call")}
    answered = {item["call_id"] for item in items if item.get("type", "").endswith("_call_output")}
    require(calls == answered, "input: each tool call needs its output")
    result_format = (body.get("text") or {}).get("format") or {}
    if result_format.get("strict"):
        require(result_format["name"], "text.format.name: must not be empty")
        check_strict(result_format["schema"])
    added = [tool for item in items if item.get("type") == "additional_tools" for tool in item["tools"]]
    tools = frozenset(_names([*(body.get("tools") or []), *added]))
    return Conversation(body["model"], effort, tools, result_format.get("schema"), tuple(_history(items)))


def _items(body: Json) -> list[Json]:
    given = body["input"]
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def _names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        if tool["type"] == "namespace":
            yield from _names(tool["tools"])
        else:
            yield tool.get("name") or tool["type"]


def _history(items: list[Json]) -> Iterator[Prompt | ToolOutput]:
    for item in items:
        if item.get("role") == "user":
            said = (text for text in texts(item["content"]) if not text.startswith("<environment_context>"))
            yield from map(Prompt, said)
        elif item.get("type", "").endswith("_call_output"):
            text = "\n".join(texts(item["output"]))
            report = _COMMAND_REPORT.match(text)
            yield ToolOutput(report[2], failed=report[1] != "0") if report else ToolOutput(text)


def events(body: Json, conversation: Conversation, step: Step, usage: Usage) -> list[Json]:
    item = _item(conversation, step)
    counts = {
        "input_tokens": usage.input + usage.cached,
        "input_tokens_details": {"cached_tokens": usage.cached},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": usage.input + usage.cached + usage.output,
    }
    response = {"id": new_id("resp"), "object": "response", "model": conversation.model}
    completed = {**response, "status": "completed", "output": [item], "usage": counts}
    return [
        {"type": "response.created", "response": {**response, "status": "in_progress", "usage": None}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": completed},
    ]


def _item(conversation: Conversation, step: Step) -> Json:
    match step:
        case Say(text):
            content = [{"type": "output_text", "text": text, "annotations": []}]
            return {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
        case Answer(value):
            require(conversation.schema, "The script returns a result, but the request has no schema")
            return _item(conversation, Say(json.dumps(with_nulls(value, conversation.schema or {}))))
        case Shell(command):
            # Models that are offered only the JavaScript tool may still call this one directly.
            require({"exec_command", "exec"} & conversation.tools, "The request offers no shell")
            options = {"cmd": command, "login": False, "yield_time_ms": 30_000}
            return _call("exec_command", options)
        case Call(name, arguments):
            require(name in conversation.tools, f"The script calls {name}, which the request does not offer")
            return _call(name, arguments)


def _call(name: str, arguments: Json | str) -> Json:
    call = {"call_id": new_id("call"), "name": name}
    if isinstance(arguments, str):
        return {"type": "custom_tool_call", **call, "input": arguments}
    return {"type": "function_call", **call, "arguments": json.dumps(arguments)}


def whole(events: list[Json]) -> Json:
    return dict(events[-1]["response"])


def error(status: int, message: str, code: str | None) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
