import hashlib
import hmac
import json

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from standins.serving import loopback_socket, serve, url_of


@pytest.fixture
async def received(github):
    """What a gateway that checks signatures has accepted, as (event, action)."""
    accepted = []

    async def gateway(scope, receive, send):
        request = Request(scope, receive)
        body = await request.body()
        digest = hmac.new(github.webhooks.secret.encode(), body, hashlib.sha256).hexdigest()
        if request.headers["x-hub-signature-256"] == f"sha256={digest}":
            accepted.append((request.headers["x-github-event"], json.loads(body).get("action")))
        await JSONResponse({"stored": True}, 202)(scope, receive, send)

    async with serve(gateway) as github.webhooks.url:
        yield accepted
        await github.webhooks.settled()
    github.webhooks.url = None


async def test_an_issues_events_arrive_signed_and_in_order(github, repo, maintainer, app, received):
    await maintainer.open_issue("Crash ☃", labels=["bug"])
    await app.comment(1, "Looking")
    await maintainer.close(1)
    await github.webhooks.settled(repo)
    assert received == [
        ("issues", "opened"),
        ("issues", "labeled"),
        ("issue_comment", "created"),
        ("issues", "closed"),
    ]
    assert github.webhooks.deliveries(repo)[0].answer == {"stored": True}


async def test_held_deliveries_can_arrive_backwards(github, repo, maintainer, received):
    github.webhooks.hold(repo)
    await maintainer.open_issue("Crash")
    await maintainer.close(1)
    github.webhooks.resume(repo, reverse=True)
    await github.webhooks.settled(repo)
    assert received == [("issues", "closed"), ("issues", "opened")]


async def test_a_dropped_delivery_is_redelivered_under_its_guid(github, repo, maintainer, received):
    github.webhooks.drop(repo)
    await maintainer.open_issue("Crash")
    as_app = {"authorization": f"Bearer {github.credentials.sign_jwt()}"}
    failed = (await maintainer.call("GET", "/app/hook/deliveries", headers=as_app))[0]
    assert (failed["status_code"], received) == (0, [])
    await maintainer.call("POST", f"/app/hook/deliveries/{failed['id']}/attempts", headers=as_app)
    await github.webhooks.settled(repo)
    again = github.webhooks.deliveries(repo)[-1]
    assert (again.guid, again.redelivery, again.status_code) == (failed["guid"], True, 202)


async def test_a_gateway_that_is_down_is_a_failed_delivery(github, repo, maintainer, monkeypatch):
    with loopback_socket() as not_listening:
        monkeypatch.setattr(github.webhooks, "url", url_of(not_listening))
        await maintainer.open_issue("Crash")
        await github.webhooks.settled(repo)
    assert [delivery.status for delivery in github.webhooks.deliveries(repo)] == ["failed to connect to host"]
