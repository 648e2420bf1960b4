import json

import httpx
import pytest

from standins.model.script import Answer, Call, Say, Shell, in_order
from standins.model.service import Fault, ModelService

MESSAGES = {"model": "m", "max_tokens": 10, "messages": [{"role": "user", "content": "Hello"}]}
RESPONSES = {"model": "m", "input": "Hello"}
BOTH = pytest.mark.parametrize(("path", "body"), [("/v1/messages", MESSAGES), ("/v1/responses", RESPONSES)])


@pytest.fixture
def model():
    return ModelService(in_order(Say("Hi.")))


@pytest.fixture
async def client(model):
    headers = {
        "x-api-key": model.key,
        "authorization": f"Bearer {model.key}",
        "anthropic-version": "2023-06-01",
    }
    transport = httpx.ASGITransport(model.app)
    async with httpx.AsyncClient(
        transport=transport, base_url="http://model.example", headers=headers
    ) as http:
        yield http


def strict(**properties):
    schema = {"type": "object", "properties": properties, "required": ["a"], "additionalProperties": False}
    return {
        **RESPONSES,
        "text": {"format": {"type": "json_schema", "name": "r", "strict": True, "schema": schema}},
    }


@BOTH
async def test_it_answers_whole_or_in_a_stream_and_keeps_a_record(model, client, path, body):
    whole = await client.post(path, json=body)
    assert (whole.json()["usage"]["output_tokens"], "Hi." in whole.text) == (100, True)
    stream = await client.post(path, json={**body, "stream": True})
    for frame in stream.text.strip().split("\n\n"):
        event, data = frame.splitlines()
        assert event == f"event: {json.loads(data.removeprefix('data: '))['type']}"
    assert [conversation.prompt for conversation in model.conversations] == ["Hello"] * 2


@BOTH
async def test_it_checks_the_key(client, path, body):
    wrong = {"x-api-key": "wrong", "authorization": "Bearer wrong"}
    assert (await client.post(path, json=body, headers=wrong)).status_code == 401


@BOTH
async def test_a_fault_has_a_scope_and_a_count(model, client, path, body):
    model.fail(Fault(500), match="Goodbye")
    model.fail(Fault(429), match="Hello", times=1)
    assert [(await client.post(path, json=body)).status_code for _ in range(2)] == [429, 200]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages", {"model": "m", "messages": MESSAGES["messages"]}),
        ("/v1/messages", {**MESSAGES, "output_config": {"effort": "minimal"}}),
        ("/v1/messages", {**MESSAGES, "tools": [{"name": "t", "input_schema": {"$ref": "#/$defs/T"}}]}),
        (
            "/v1/messages",
            {**MESSAGES, "messages": [{"role": "assistant", "content": [{"type": "tool_use", "id": "1"}]}]},
        ),
        ("/v1/responses", {**RESPONSES, "reasoning": {"effort": "bogus"}}),
        ("/v1/responses", {**RESPONSES, "input": [{"type": "function_call", "call_id": "1"}]}),
        ("/v1/responses", strict(a={"type": "string"}, optional={"type": "string"})),
        ("/v1/responses", strict(a={"type": "string", "default": ""})),
        ("/v1/responses", strict(a={"type": "object"})),
        ("/v1/responses", strict(a={"$ref": "#", "description": "A sibling."})),
        ("/v1/responses", strict(a={"$ref": "#/$defs/Missing"})),
    ],
)
async def test_it_refuses_what_the_vendor_would(client, path, body):
    assert (await client.post(path, json=body)).status_code == 400


@BOTH
@pytest.mark.parametrize("step", [Shell("ls"), Call("Read", {}), Answer({})])
async def test_a_script_can_use_only_what_the_request_offers(model, client, path, body, step):
    model.script = in_order(step)
    assert (await client.post(path, json=body)).status_code == 400


async def test_a_script_may_be_a_coroutine_and_omitted_properties_become_null(model, client):
    async def script(_):
        return Answer({})

    model.script = script
    reply = await client.post(
        "/v1/responses", json=strict(a={"anyOf": [{"type": "string"}, {"type": "null"}]})
    )
    assert reply.json()["output"][0]["content"][0]["text"] == '{"a": null}'
