"""The gateway acknowledges nothing that it could not store or understand."""

import asyncio
import hmac
import json

import httpx
import pytest
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter

from domain.names import Names
from gateway.app import create_app
from standins.serving import loopback_socket, url_of
from workflows.client import Workflows

SECRET = "a webhook secret"
OPENED = {
    "action": "opened",
    "installation": {"id": 1},
    "repository": {"id": 2, "full_name": "acme/widgets"},
    "issue": {"number": 3, "user": {"login": "outsider"}},
}


@pytest.fixture
def dead_port():
    with loopback_socket() as port:
        yield port


async def gateway(temporal, slug="our-app"):
    address = url_of(temporal).removeprefix("http://")
    client = await Client.connect(address, lazy=True, data_converter=pydantic_data_converter)
    app = create_app(SECRET, lambda: Names(app_slug=slug), Workflows(client, "ozflow"))
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://gateway")


def post(http, payload, event="issues"):
    body = json.dumps(payload).encode()
    signature = f"sha256={hmac.new(SECRET.encode(), body, 'sha256').hexdigest()}"
    return http.post(
        "/api/webhook", content=body, headers={"X-GitHub-Event": event, "X-Hub-Signature-256": signature}
    )


@pytest.mark.parametrize("temporal", ["refuses", "hangs"])
async def test_without_temporal_only_what_needs_it_gets_503(dead_port, temporal):
    if temporal == "hangs":
        dead_port.listen()
    async with await gateway(dead_port) as http:
        replies = await asyncio.gather(
            post(http, OPENED),
            post(http, OPENED | {"action": "closed"}),
            http.get("/readyz"),
            post(http, OPENED | {"action": "edited"}),
            http.get("/healthz"),
        )

    assert [reply.status_code for reply in replies] == [503, 503, 503, 202, 200]


@pytest.mark.parametrize(("body", "status"), [("@our-app look", 503), ("Thank you.", 202)])
async def test_until_the_apps_name_is_known_a_possible_mention_is_not_acknowledged(dead_port, body, status):
    comment = {"action": "created", "comment": {"id": 4, "body": body, "user": {"login": "outsider"}}}
    async with await gateway(dead_port, slug=None) as http:
        reply = await post(http, OPENED | comment, "issue_comment")

    assert reply.status_code == status
    assert "Temporal" not in reply.text
