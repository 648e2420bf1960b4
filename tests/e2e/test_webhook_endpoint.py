"""The gateway's answers, from the real server."""

import asyncio
import hmac
import json
from urllib.parse import urlencode, urlsplit

import pytest

from standins.github.webhooks import loopback_client

LIMIT = 25 * 1024 * 1024
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
async def http(deployment):
    async with loopback_client(base_url=deployment.standins.gateway_url, timeout=30) as client:
        yield client


@pytest.fixture(scope="module")
def post(deployment, http):
    async def signed(body, event="issues", headers=None):
        digest = hmac.new(deployment.standins.github.webhooks.secret.encode(), body, "sha256").hexdigest()
        sent = {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Event": event, **(headers or {})}
        return await http.post(
            "/api/webhook", content=body, headers={name: value for name, value in sent.items() if value}
        )

    return signed


async def unsent_issue(scene, **options):
    with scene.unheard():
        await scene.issue(**options)
    return scene.github.webhooks.deliveries(scene.repo)[0].payload


async def test_an_accepted_delivery_names_its_event_workflow_reason_and_id(scene):
    number = await scene.issue()
    await scene.outsider.edit(number, title="Another title")
    await scene.settle()

    for action, workflow in (("opened", "triage-new-issues"), ("edited", None)):
        [delivery] = scene.github.webhooks.deliveries(scene.repo, "issues", action)
        answer = delivery.answer
        assert answer.pop("reason")
        assert answer == {"event": "issues", "workflow": workflow, "delivery": delivery.guid}
        assert delivery.status_code == 202


@pytest.mark.parametrize("signature", [None, "sha256=", "sha256=" + "0" * 64, "sha1=abc", "é".encode()])
async def test_a_wrong_signature_is_refused_before_the_body_is_parsed(post, signature):
    assert (await post(b"not JSON", headers={"X-Hub-Signature-256": signature})).status_code == 401


@pytest.mark.parametrize(
    ("body", "event", "headers"),
    [
        (b"{}", None, {}),
        (b"", "issues", {}),
        (b'{"action":', "issues", {}),
        (b"[]", "issues", {}),
        (b"\xff\xfe", "issues", {}),
        (b"other=1", "issues", FORM),
    ],
)
async def test_a_signed_request_that_is_no_webhook_gets_400(post, body, event, headers):
    assert (await post(body, event, headers)).status_code == 400


@pytest.mark.parametrize(
    ("event", "payload"),
    [("sponsorship", {}), ("issues", {"action": "unheard_of"}), ("issues", {"issue": {"number": "one"}})],
)
async def test_an_unknown_event_action_or_shape_is_ignored_with_a_reason(post, event, payload):
    reply = await post(json.dumps(payload).encode(), event)

    assert (reply.status_code, reply.json()["workflow"]) == (202, None)
    assert reply.json()["reason"]


async def test_a_form_body_starts_a_run(scene, post):
    payload = await unsent_issue(scene, title="Größe & 価格 + 100%")
    reply = await post(urlencode({"payload": json.dumps(payload, ensure_ascii=False)}).encode(), headers=FORM)
    await scene.settle()

    assert (reply.status_code, len(scene.runs)) == (202, 1)


async def test_a_comment_by_a_deleted_account_has_no_rights(scene, post):
    with scene.unheard():
        number = await scene.issue()
        await scene.maintainer.comment(number, "@oz-agent triage this")
    payload = scene.github.webhooks.deliveries(scene.repo)[-1].payload
    payload["comment"]["user"] = payload["issue"]["user"] = payload["sender"] = None
    reply = await post(json.dumps(payload).encode(), "issue_comment")
    await scene.settle()

    [notice] = await scene.said(number)
    assert (reply.status_code, scene.runs) == (202, [])
    assert notice.startswith("Only the issue's author")


async def test_a_mention_of_the_apps_own_slug_is_heard(scene):
    with scene.unheard():
        number = await scene.issue()
    await scene.maintainer.comment(number, f"@{scene.github.world.app.slug} triage this")
    await scene.settle()

    assert len(scene.runs) == 1


async def test_a_body_of_exactly_25_mb_is_accepted(post):
    assert (await post(b"{}".ljust(LIMIT), "ping")).status_code == 202


@pytest.mark.parametrize("chunked", [False, True], ids=["declared", "streamed"])
async def test_a_larger_body_is_refused_before_it_ends(deployment, chunked):
    address = urlsplit(deployment.standins.gateway_url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    writer.write(b"POST /api/webhook HTTP/1.1\r\nHost: gateway\r\n")
    if chunked:
        writer.write(b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % (2 * LIMIT) + b" " * (LIMIT + 1))
    else:
        writer.write(b"Content-Length: %d\r\n\r\n" % (LIMIT + 1))

    assert (await asyncio.wait_for(reader.readline(), 30)).split()[1] == b"413"
    writer.close()


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/api/webhook"])
async def test_health_and_readiness_need_no_signature(http, path):
    assert (await http.get(path)).status_code == 200


async def test_every_real_payload_is_understood_and_accepted(corpora, post):
    replies = [
        await post(json.dumps(payload).encode(), file.stem)
        for file in sorted((corpora / "github-webhooks").glob("*.json"))
        for payload in json.loads(file.read_text())
    ]

    assert [reply.status_code for reply in replies] == [202] * 117
    answers = [reply.json() for reply in replies]
    assert [each for each in answers if not each["reason"] or "should hold" in each["reason"]] == []
    assert {"review-pull-request", "cancel-review-runs"} <= {each["workflow"] for each in answers}
