"""Each effect lands once, whatever is redelivered or answered wrongly."""

import asyncio

from standins.oz.switches import Fault
from tests.e2e.scene import Scene


async def assert_reviewed_once(scene, number):
    await scene.settle()
    [comment] = await scene.said(number)
    assert "Read the review" in comment
    assert "Could not" not in comment
    reviews, inline = await scene.outsider.reviews(number), await scene.outsider.review_comments(number)
    assert [len(each) for each in (scene.runs, reviews, inline, scene.repo.check_runs)] == [1, 1, 1, 1]


async def test_redeliveries_during_and_after_a_run_start_nothing(scene):
    webhooks = scene.github.webhooks
    scene.script(times=1, hold_in="INPROGRESS")
    with scene.unheard():
        number = await scene.pull()
    await scene.maintainer.comment(number, "/oz-review")
    [command] = webhooks.deliveries(scene.repo, "issue_comment")
    run = await scene.run_in()
    await webhooks.redeliver(command).finished.wait()
    run.release()
    await scene.settle()
    again = webhooks.redeliver(command)

    await assert_reviewed_once(scene, number)
    assert (again.status_code, again.answer) == (202, command.answer)


async def test_a_redelivered_label_is_not_a_second_request(scene):
    with scene.unheard():
        number = await scene.pull()
    await scene.maintainer.label(number, "oz-review")
    await scene.settle()
    scene.github.webhooks.redeliver(*scene.github.webhooks.deliveries(scene.repo, action="labeled"))

    await assert_reviewed_once(scene, number)


async def test_a_review_whose_every_write_is_applied_and_answered_with_502_lands_once(scene):
    scene.script(hold_in="INPROGRESS")
    faults = [
        scene.github.faults.apply_then_fail("POST", path, repo=scene.repo)
        for path in ("/comments$", "/reviews$", "/requested_reviewers$", "/check-runs$")
    ]
    number = await scene.pull()
    run = await scene.run_in()
    await scene.until_said(number, run.session_id)
    faults.append(scene.github.faults.apply_then_fail("PATCH", "/comments/", repo=scene.repo))
    run.release()

    await assert_reviewed_once(scene, number)
    assert [fault.hits for fault in faults] == [1] * 5
    assert [user.login for user in scene.repo.issues[number].reviewers] == ["maintainer"]


async def test_a_triage_whose_every_write_is_applied_and_answered_with_502_lands_once(deployment):
    scene = await Scene.create(deployment, labels={})
    scene.triage_returns(follow_up_questions=["Which version?"])
    faults = [
        scene.github.faults.apply_then_fail(*write, repo=scene.repo)
        for write in (("POST", "/labels$"), ("GRAPHQL", "ChangeLabels"), ("GRAPHQL", "ReplaceComment"))
    ]
    number = await scene.issue()
    await scene.settle()

    [comment] = await scene.said(number)
    assert "Which version?" in comment
    assert "Could not" not in comment
    assert await scene.outsider.labels(number) == ["needs-info"]
    assert [fault.hits for fault in faults] == [1] * 3


async def test_a_notice_that_is_applied_and_answered_with_502_is_posted_once(deployment):
    scene = await Scene.create(deployment, {".github/oz/config.yml": ""})
    fault = scene.github.faults.apply_then_fail("POST", "/comments$", repo=scene.repo)
    number = await scene.issue()
    await scene.settle()

    assert len(await scene.said(number)) == fault.hits == 1


async def test_an_agent_whose_start_was_answered_with_502_is_found_and_not_started_again(scene):
    switch = scene.oz.fail(scene.repo.full_name, "create", Fault(502, applied=True))
    number = await scene.pull()

    await assert_reviewed_once(scene, number)
    assert switch.uses == 1


async def test_an_agent_that_is_listed_too_late_is_cancelled_and_never_applied(scene):
    scene.oz.fail(scene.repo.full_name, "create", Fault(502, applied=True))
    scene.triage_returns(summary="From the lost agent.", how={"hold_in": "INPROGRESS", "listed_late": True})
    scene.triage_returns(summary="From its successor.", how={"hold_in": "INPROGRESS"})
    number = await scene.issue()
    successor = await scene.run_in(index=1)
    scene.runs[0].reveal()
    successor.release()
    await scene.settle()

    [comment] = await scene.said(number)
    assert "From its successor." in comment
    await scene.run_in("CANCELLED")
    assert [run.state for run in scene.runs] == ["CANCELLED", "SUCCEEDED"]


async def test_a_token_that_expires_during_a_run_is_replaced(scene):
    scene.script(hold_in="INPROGRESS")
    number = await scene.pull()
    run = await scene.run_in()
    scene.github.expire_tokens(scene.repo)
    run.release()

    await assert_reviewed_once(scene, number)
    assert [call.status for call in scene.calls if call.path.endswith("/access_tokens")] == [201, 201]


async def test_a_rate_limited_review_is_posted_later_without_a_second_run(scene):
    limit = {"message": "You have exceeded a secondary rate limit."}
    scene.github.faults.fail(
        "POST", "/reviews$", 403, headers={"Retry-After": "1"}, body=limit, repo=scene.repo
    )
    number = await scene.pull()

    await assert_reviewed_once(scene, number)
    posts = [call.status for call in scene.calls if call.method == "POST" and call.path.endswith("/reviews")]
    assert posts == [403, 200]


async def test_a_review_that_we_may_not_post_fails_at_once_and_says_why(scene):
    refusal = {"message": "Resource not accessible by integration"}
    fault = scene.github.faults.fail("POST", "/reviews$", 403, body=refusal, repo=scene.repo, times=9)
    number = await scene.pull()
    await scene.settle()

    [comment] = await scene.said(number)
    assert "This run failed" in comment
    assert refusal["message"] in comment
    assert (fault.hits, scene.repo.check_runs) == (1, [])


async def test_kill_9_at_dispatch_while_waiting_and_after_a_write_leaves_one_of_everything(deployment):
    """One kill strikes three reviews, because each restart has to wait out a heartbeat."""
    scenes = dispatching, waiting, writing = [await Scene.create(deployment) for _ in range(3)]
    creation = dispatching.oz.hold_reply(dispatching.repo.full_name)
    waiting.script(hold_in="INPROGRESS")
    posting = writing.github.faults.apply_then_hold("POST", "/reviews$", repo=writing.repo)
    numbers = [await scene.pull() for scene in scenes]
    run = await waiting.run_in()
    await waiting.until_said(numbers[1], run.session_id)
    await asyncio.wait_for(asyncio.gather(creation.arrived.wait(), posting.arrived.wait()), 30)

    await deployment.service.stop(kill=True)
    for held in (creation, run, posting):
        held.release()
    await deployment.restart()

    for scene, number in zip(scenes, numbers, strict=True):
        await assert_reviewed_once(scene, number)
