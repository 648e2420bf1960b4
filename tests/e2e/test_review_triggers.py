"""What starts, moves and stops a review."""

import asyncio

import pytest

from tests.e2e.scene import attached

SURFACES = {
    "comment": lambda person, number, text: person.comment(number, text),
    "inline comment": lambda person, number, text: person.review_comment(number, text, "widgets/tax.py", 1),
    "review": lambda person, number, text: person.review(number, text),
}
SPELLINGS = ["/oz-review", "Once more.\r\n/WARP-Agent-Review!\r\n", "@oz-agent /review, please"]


async def our_reviews(scene, number):
    reviews = await scene.maintainer.reviews(number)
    return [review for review in reviews if review["user"]["login"] == scene.github.bot_login]


async def push(scene):
    return await scene.outsider.commit("change", {"widgets/tax.py": "# Per cent\nRATE = 21\n"}, fork=True)


async def test_a_new_pull_request_gets_a_review_a_check_run_and_a_comment(scene):
    number = await scene.pull()
    await scene.settle()

    head = scene.repo.issues[number].head_sha
    [review], [comment] = await our_reviews(scene, number), await scene.said(number)
    [inline] = await scene.outsider.review_comments(number)
    [check] = await scene.outsider.check_runs(head)
    assert (review["state"], review["commit_id"]) == ("COMMENTED", head)
    assert "Found: 0 critical, 0 important, 1 suggestion" in review["body"]
    assert (inline["path"], inline["line"]) == ("widgets/tax.py", 1)
    assert (check["status"], check["conclusion"]) == ("completed", "success")
    assert review["html_url"] in comment
    writes = [call.path.rpartition("/")[2] for call in scene.calls if call.method != "GET"]
    assert (writes.count("reviews"), writes.count("check-runs")) == (1, 1)
    assert scene.runs[0].title.startswith(f"PR review #{number} ")


@pytest.mark.parametrize("surface", SURFACES)
async def test_every_spelling_of_the_command_is_heard_on_every_surface(scene, surface):
    with scene.unheard():
        number = await scene.pull()
    for text in ("> /oz-review", "/oz-reviewer", *SPELLINGS):
        await SURFACES[surface](scene.maintainer, number, text)
    await scene.settle()

    heard = [attached(run, "pull_request.json")["triggering_comment"]["body"] for run in scene.runs]
    assert heard == SPELLINGS
    assert len(await our_reviews(scene, number)) == len(SPELLINGS)


@pytest.mark.parametrize(
    "ask",
    [
        pytest.param(lambda scene, number: scene.outsider.mark_ready(number), id="ready"),
        pytest.param(lambda scene, number: scene.person("triager").label(number, "oz-review"), id="label"),
        pytest.param(lambda scene, number: scene.maintainer.request_review(number, "oz-agent"), id="request"),
        pytest.param(lambda scene, number: scene.outsider.comment(number, "/oz-review"), id="command"),
    ],
)
async def test_a_draft_is_reviewed_only_once_it_is_ready_or_somebody_asks(scene, ask):
    number = await scene.pull(draft=True)
    await scene.settle()
    assert scene.runs == []

    await ask(scene, number)
    await scene.settle()

    assert len(scene.runs) == len(await our_reviews(scene, number)) == 1


async def test_opening_with_the_label_and_a_review_request_is_one_review(scene):
    scene.script(times=1, hold_in="INPROGRESS")
    number = await scene.pull()
    await scene.maintainer.label(number, "oz-review")
    await scene.maintainer.request_review(number, "oz-agent")
    await scene.github.webhooks.settled(scene.repo)
    (await scene.run_in()).release()
    await scene.settle()

    assert len(scene.runs) == len(await our_reviews(scene, number)) == 1


async def test_a_push_starts_no_review_and_reopening_edits_the_earlier_comment(scene):
    number = await scene.pull()
    await scene.settle()
    [first] = await scene.outsider.comments(number)

    head = await push(scene)
    await scene.settle()
    assert len(scene.runs) == 1

    await scene.outsider.close(number)
    await scene.outsider.reopen(number)
    await scene.settle()

    [second] = await scene.outsider.comments(number)
    assert second["id"] == first["id"]
    assert f"Reviewed {head}" in second["body"]


@pytest.mark.parametrize("delivered", [True, False], ids=["webhook delivered", "webhook lost"])
async def test_a_push_during_a_review_moves_it_to_the_new_head(scene, delivered):
    scene.script(times=1, hold_in="INPROGRESS")
    number = await scene.pull()
    stale = await scene.run_in()
    if delivered:
        head = await push(scene)
    else:
        with scene.unheard():
            head = await push(scene)
        stale.release()
    await scene.settle()

    [review], [comment] = await our_reviews(scene, number), await scene.said(number)
    assert stale.state == ("CANCELLED" if delivered else "SUCCEEDED")
    assert review["commit_id"] == head
    assert f"Reviewed {head}" in comment
    assert "RATE = 21" in attached(scene.runs[1], "pr_diff.txt")
    assert [check.head_sha for check in scene.repo.check_runs] == [head]


async def test_a_late_webhook_for_the_reviewed_push_stops_nothing(scene):
    with scene.unheard():
        number = await scene.pull()
        await push(scene)
    scene.script(hold_in="INPROGRESS")
    await scene.maintainer.comment(number, "/oz-review")
    run = await scene.run_in()
    [late] = scene.github.webhooks.deliveries(scene.repo, "pull_request", "synchronize")
    await scene.github.webhooks.redeliver(late).finished.wait()
    run.release()
    await scene.settle()

    assert len(scene.runs) == len(await our_reviews(scene, number)) == 1


@pytest.mark.parametrize("how", ["close", "merge"])
async def test_closing_a_pull_request_cancels_its_run_and_starts_none_that_waits(scene, how):
    scene.script(hold_in="INPROGRESS")
    number = await scene.pull()
    run = await scene.run_in()
    await scene.maintainer.comment(number, "/oz-review")
    await getattr(scene.maintainer, how)(number)
    await scene.settle()

    [closed] = scene.github.webhooks.deliveries(scene.repo, "pull_request", "closed")
    cancelled, refused = await scene.said(number)
    assert closed.answer["workflow"] == "cancel-review-runs"
    assert (scene.runs, run.state) == ([run], "CANCELLED")
    assert f"Cancelled, because the pull request was {how}d" in cancelled
    assert f"This pull request is {how}d" in refused
    assert await our_reviews(scene, number) == []


async def test_a_pull_request_closed_without_a_webhook_gets_no_review(scene):
    scene.script(hold_in="INPROGRESS")
    number = await scene.pull()
    run = await scene.run_in()
    with scene.unheard():
        await scene.outsider.close(number)
    run.release()
    await scene.settle()

    assert await our_reviews(scene, number) == []
    assert "was closed" in (await scene.said(number))[0]


async def test_closing_during_a_dispatch_cancels_the_agent_that_it_starts(scene):
    scene.script(hold_in="INPROGRESS")
    creation = scene.oz.hold_reply(scene.repo.full_name)
    number = await scene.pull()
    await asyncio.wait_for(creation.arrived.wait(), 30)
    await scene.outsider.close(number)
    await scene.github.webhooks.settled(scene.repo)
    creation.release()
    await scene.settle()

    assert [run.state for run in scene.runs] == ["CANCELLED"]


async def test_a_closing_delivered_after_the_reopening_does_not_cancel_its_review(scene):
    with scene.unheard():
        number = await scene.pull()
        await scene.outsider.close(number)
    scene.script(hold_in="INPROGRESS")
    await scene.outsider.reopen(number)
    run = await scene.run_in()
    [closed] = scene.github.webhooks.deliveries(scene.repo, "pull_request", "closed")
    await scene.github.webhooks.redeliver(closed).finished.wait()
    run.release()
    await scene.settle()

    assert len(scene.runs) == len(await our_reviews(scene, number)) == 1
