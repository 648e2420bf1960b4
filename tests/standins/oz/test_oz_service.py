"""The Oz stand-in, driven by Warp's SDK, which here validates every reply against its own models."""

import asyncio
import base64
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any

import httpx
import pytest
from warp_platform_sdk import APIStatusError, AsyncWarpClient
from warp_platform_sdk.types.agent import RunItem

from standins.agent.task import Files, Task
from standins.oz.service import OzService
from standins.oz.switches import Fault, Script


async def echo(task: Task) -> Files:
    return {"result.json": b"{}", **task.attachments}


@pytest.fixture
async def oz() -> AsyncIterator[OzService]:
    service = OzService(base_url="http://127.0.0.1:1", agent=echo, agent_seconds=0)
    yield service
    await service.aclose()


@pytest.fixture
async def http(oz: OzService) -> AsyncIterator[httpx.AsyncClient]:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(oz.app)) as client:
        yield client


@pytest.fixture
def sdk(oz: OzService, http: httpx.AsyncClient) -> AsyncWarpClient:
    return AsyncWarpClient(
        api_key=oz.api_key,
        base_url=oz.api_url,
        http_client=http,
        max_retries=0,
        _strict_response_validation=True,
    )


def attachment(name: str = "a.bin", content: bytes = b"\0\xff") -> dict[str, str]:
    return {"file_name": name, "mime_type": "text/plain", "data": base64.b64encode(content).decode()}


async def run_to(state: str, oz: OzService, sdk: AsyncWarpClient, prompt: str, **fields: Any) -> RunItem:
    created = await sdk.agent.run(prompt=prompt, **fields)
    await oz.until(lambda: state in oz.find_run(created.run_id).states)
    return await sdk.agent.runs.retrieve(created.run_id)


async def link_of(sdk: AsyncWarpClient, run: RunItem, index: int = 0) -> str:
    return (await sdk.agent.get_artifact(run.artifacts[index].data.artifact_uid)).data.download_url


async def listed(sdk: AsyncWarpClient, **filters: Any) -> list[str]:
    return [run.prompt async for run in sdk.agent.runs.list(**filters)]


async def refusal(call: Any) -> httpx.Response:
    with pytest.raises(APIStatusError) as caught:
        await call
    assert caught.value.response.headers["content-type"] == "application/problem+json"
    return caught.value.response


async def test_a_run_hands_its_task_to_the_agent_and_publishes_the_files(oz, sdk, http):
    config = {"name": "triage", "environment_id": oz.environment_id, "computer_use_enabled": False}
    run = await run_to("SUCCEEDED", oz, sdk, "do", title="T", config=config, attachments=[attachment()])

    [record] = oz.runs
    assert record.task == Task("triage", "T", "do", {"a.bin": b"\0\xff"})
    assert record.states == ["QUEUED", "PENDING", "CLAIMED", "INPROGRESS", "SUCCEEDED"]
    assert record.body["config"] == config
    assert run.request_usage.inference_cost_usd > 0
    assert (await http.get(await link_of(sdk, run, 1))).content == b"\0\xff"
    assert "scripted" in (await http.get(run.session_link)).text
    assert [call.operation for call in oz.calls_for("do")] == ["create", "retrieve", "artifact", "download"]


async def test_a_run_takes_the_agent_seconds(oz, sdk):
    oz.agent_seconds = 0.2
    await run_to("SUCCEEDED", oz, sdk, "do")
    assert oz.runs[0].ended_at - oz.runs[0].created_at >= 0.19


async def test_the_key_is_required_by_the_api_and_refused_by_downloads(oz, sdk, http):
    link = await link_of(sdk, await run_to("SUCCEEDED", oz, sdk, "do"))
    denied = await refusal(sdk.with_options(api_key="wk-wrong").agent.runs.list())
    assert denied.json()["type"].endswith("/authentication_required")
    assert (await http.get(link, headers={"Authorization": f"Bearer {oz.api_key}"})).status_code == 400
    assert (await http.get(link.replace("expires=", "expires=1"))).status_code == 403


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": " "},
        {"attachments": [attachment(str(number)) for number in range(6)]},
        {"attachments": [attachment(), attachment()]},
        {"attachments": [{**attachment(), "data": "not base64!"}]},
        {"attachments": [attachment(content=bytes(10 * 2**20 + 1))]},
        {"metadata": {"a key": "v"}},
        {"metadata": {"key": "é" * 129}},
        {"metadata": {str(number): "v" for number in range(21)}},
        {"config": {"environment_id": "short"}},
        {"config": {"environment_id": "x" * 22}},
        {"config": {"skill_spec": "r:a", "skills": ["r:b"]}},
        {"config": {"deadline": 5}},
        {"parent_run_id": "missing"},
        {"extra_body": {"idempotency_key": "k"}},
    ],
)
async def test_an_invalid_create_makes_no_run(oz, sdk, fields):
    assert (await refusal(sdk.agent.run(**{"prompt": "do", **fields}))).status_code == 400
    assert oz.runs == []


async def test_the_largest_attachment_is_accepted(oz, sdk):
    await sdk.agent.run(prompt="do", attachments=[attachment(content=bytes(10 * 2**20))])
    assert len(oz.runs[0].task.attachments["a.bin"]) == 10 * 2**20


async def test_lists_filter_sort_and_page(oz, sdk):
    oz.script("c", Script(ends_in="ERROR"))
    first = await run_to("SUCCEEDED", oz, sdk, "a", metadata={"key": "1"}, config={"name": "triage"})
    await run_to("SUCCEEDED", oz, sdk, "b", metadata={"key": "2"})
    await run_to("ERROR", oz, sdk, "c")

    assert await listed(sdk, limit=1) == ["c", "b", "a"]
    assert await listed(sdk, limit=2, sort_by="created_at", sort_order="asc") == ["a", "b", "c"]
    assert await listed(sdk, metadata={"key": "2"}) == ["b"]
    assert await listed(sdk, name="triage") == ["a"]
    assert await listed(sdk, state=["ERROR", "QUEUED"]) == ["c"]
    assert await listed(sdk, created_after=first.created_at) == ["c", "b"]
    assert await listed(sdk, updated_after=first.updated_at) == ["c", "b"]


@pytest.mark.parametrize(
    "filters", [{"limit": 501}, {"cursor": "x"}, {"q": "a"}, {"updated_after": "2026-01-01T00:00:00"}]
)
async def test_an_invalid_list_is_refused(sdk, filters):
    assert (await refusal(sdk.agent.runs.list(**filters))).status_code == 400


async def test_a_pending_run_has_no_link_and_cannot_be_cancelled_yet(oz, sdk):
    oz.script("do", Script(hold_in="PENDING"))
    run = await run_to("PENDING", oz, sdk, "do")
    assert run.session_link is None
    assert (await refusal(sdk.agent.runs.cancel(run.run_id))).status_code == 409
    oz.runs[0].release()
    assert (await oz.wait_for_run("do", "SUCCEEDED")).ended_at <= time.time()


async def test_a_run_is_cancelled_once(oz, sdk):
    oz.script("do", Script(hold_in="INPROGRESS"))
    run = await run_to("INPROGRESS", oz, sdk, "do")
    assert (await sdk.agent.runs.with_raw_response.cancel(run.run_id)).http_response.json() == run.run_id
    assert (await sdk.agent.runs.retrieve(run.run_id)).state == "CANCELLED"
    assert (await refusal(sdk.agent.runs.cancel(run.run_id))).status_code == 400
    assert (await refusal(sdk.agent.runs.cancel("missing"))).status_code == 404


async def test_an_agent_that_raises_fails_the_run(oz, sdk):
    async def broken(task: Task) -> Files:
        raise RuntimeError("no luck")

    oz.script("do", Script(agent=broken))
    assert (await run_to("FAILED", oz, sdk, "do")).status_message.message == "no luck"


async def test_scripts_keep_to_their_scope_and_count(oz, sdk):
    oz.script("mine", Script(ends_in="BLOCKED", error_code="conflict", retryable=True), times=1)
    oz.script("mine", Script(files={}))
    assert (await run_to("SUCCEEDED", oz, sdk, "other")).artifacts
    blocked = await run_to("BLOCKED", oz, sdk, "do", title="mine")
    assert (blocked.status_message.error_code, blocked.status_message.retryable) == ("conflict", True)
    assert (await refusal(sdk.agent.runs.cancel(blocked.run_id))).status_code == 400
    assert (await run_to("SUCCEEDED", oz, sdk, "mine")).artifacts is None


async def test_a_run_can_end_in_a_state_that_the_sdk_does_not_know(oz, sdk):
    oz.script("do", Script(ends_in="ARCHIVED"))
    await sdk.agent.run(prompt="do")
    run = await oz.wait_for_run("do", "ARCHIVED")
    assert (await sdk.agent.runs.with_raw_response.retrieve(run.id)).http_response.json()[
        "state"
    ] == "ARCHIVED"


async def test_listing_artifacts_and_links_can_lag(oz, sdk, http):
    oz.script(
        "do", Script(late_artifacts=True, listed_late=True, frozen_updated_at=True, first_link_expired=True)
    )
    run = await run_to("SUCCEEDED", oz, sdk, "do")
    assert (run.artifacts, await listed(sdk)) == (None, [])

    oz.runs[0].reveal()
    oz.runs[0].publish_artifacts()
    run = await sdk.agent.runs.retrieve(run.run_id)
    assert await listed(sdk) == ["do"]
    assert run.updated_at == run.created_at < datetime.now(UTC)
    assert [(await http.get(await link_of(sdk, run))).status_code for _ in range(2)] == [403, 200]


async def test_a_fault_answers_without_applying(oz, sdk):
    oz.fail("mine", "create", Fault(429, retry_after=7), times=2)
    await sdk.agent.run(prompt="other")
    for _ in range(2):
        reply = await refusal(sdk.agent.run(prompt="mine"))
        assert (reply.status_code, reply.headers["retry-after"], reply.json()["retryable"]) == (
            429,
            "7",
            True,
        )
    assert oz.runs_for("mine") == []
    await sdk.agent.run(prompt="mine")
    assert [call.status for call in oz.calls_for("mine", "create")] == [429, 429, 200]


async def test_every_other_call_can_fail(oz, sdk, http):
    run = await run_to("SUCCEEDED", oz, sdk, "mine", metadata={"key": "1"})
    link = await link_of(sdk, run)
    calls = {
        "retrieve": lambda: sdk.agent.runs.retrieve(run.run_id),
        "list": sdk.agent.runs.list,
        "list_by_metadata": lambda: sdk.agent.runs.list(metadata={"key": "1"}),
        "cancel": lambda: sdk.agent.runs.cancel(run.run_id),
        "artifact": lambda: link_of(sdk, run),
    }
    for operation, call in calls.items():
        oz.fail("mine", operation, Fault(403, "feature_not_available"))
        assert (await refusal(call())).json()["type"].endswith("/feature_not_available")
    switch = oz.fail("mine", "download", Fault(503), times=None)
    assert (await http.get(link)).status_code == 503
    switch.turn_off()
    assert (await http.get(link)).status_code == 200


async def test_a_create_that_is_repeated_after_a_lost_reply_makes_a_second_run(oz, sdk):
    oz.fail("do", "create", Fault(502, applied=True))
    assert (await refusal(sdk.agent.run(prompt="do"))).status_code == 502
    await sdk.agent.run(prompt="do")
    assert len(oz.runs) == 2


async def test_a_held_reply_waits_while_its_run_goes_on(oz, sdk):
    held = oz.hold_reply("do")
    creating = asyncio.create_task(sdk.agent.run(prompt="do"))
    await held.arrived.wait()
    run = await oz.wait_for_run("do", "SUCCEEDED")
    assert not creating.done()
    held.release()
    assert (await creating).run_id == run.id
