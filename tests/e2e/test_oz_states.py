"""Every way in which an Oz run can end, or Oz can refuse."""

import json
from datetime import timedelta

import pytest
from temporalio.client import WorkflowFailureError

from cli.demo.deployment import until
from domain.admission import Start
from domain.runs import RunInput
from domain.waiting import Timings
from standins.oz.switches import Fault
from workflows.run import RunWorkflow

RETRY = "To try again, comment `@oz-agent triage this`."


async def only_comment(scene, number):
    await scene.settle()
    [comment] = await scene.said(number)
    assert "Looking into" not in comment
    return comment


async def start_run(scene, **timings):
    """Durations are a run's inputs, so this needs no deployment with other settings."""
    with scene.unheard():
        number = await scene.issue()
    request = scene.event_of(scene.github.webhooks.deliveries(scene.repo)[0])
    given = RunInput(
        request=request, start=Start(trusted=False, retry_hint="ask"), timings=Timings(**timings)
    )
    temporal = scene.deployment.temporal
    return number, await temporal.start_workflow(
        RunWorkflow.run, given, id=request.run_id, task_queue="ozflow"
    )


def statuses(scene, operation):
    return [call.status for call in scene.oz.calls_for(scene.repo.full_name, operation)]


@pytest.mark.parametrize(
    ("state", "code", "words"),
    [
        ("FAILED", "environment_setup_failed", "set-up commands need mending"),
        ("ERROR", "internal_error", "an error on Warp's side (`internal_error`)"),
        ("CANCELLED", None, "cancelled in Oz"),
        ("BLOCKED", None, "wait for input or approval"),
    ],
)
async def test_a_run_that_does_not_succeed_names_its_cause_and_applies_nothing(scene, state, code, words):
    scene.triage_returns(how={"ends_in": state, "error_code": code, "message": "What Oz said"})
    number = await scene.issue()

    comment = await only_comment(scene, number)
    for expected in (words, "What Oz said", RETRY):
        assert expected in comment
    assert await scene.outsider.labels(number) == []
    assert len(scene.runs) == 1
    assert bool(statuses(scene, "cancel")) == (state == "BLOCKED")


@pytest.mark.parametrize("course", [{"hold_in": "INPROGRESS"}, {"ends_in": "HIBERNATING"}], ids=str)
async def test_a_slow_run_or_an_unknown_state_is_waited_out_until_the_deadline_cancels_it(scene, course):
    scene.script(**course)
    number, run = await start_run(scene, deadline=timedelta(seconds=0.3))
    with pytest.raises(WorkflowFailureError):
        await run.result()

    assert "did not finish within" in await only_comment(scene, number)
    assert len(statuses(scene, "cancel")) == 1
    assert scene.runs[0].state == course.get("ends_in", "CANCELLED")


async def test_a_run_that_cannot_be_cancelled_yet_is_cancelled_once_it_can(scene):
    scene.script(hold_in="INPROGRESS")
    scene.oz.fail(scene.repo.full_name, "cancel", Fault(409))
    number = await scene.issue()
    run = await scene.run_in()
    await scene.outsider.close(number)

    assert "may still be running" not in await only_comment(scene, number)
    assert (statuses(scene, "cancel"), run.state) == ([409, 200], "CANCELLED")


async def test_a_run_that_oz_refuses_to_cancel_is_said_to_be_running(scene):
    scene.script(hold_in="INPROGRESS")
    scene.oz.fail(scene.repo.full_name, "cancel", Fault(422))
    number = await scene.issue()
    await scene.run_in()
    await scene.outsider.close(number)

    assert "may still be running" in await only_comment(scene, number)


async def test_a_result_that_is_listed_late_is_waited_for(scene):
    scene.script(late_artifacts=True)
    number, workflow = await start_run(scene)
    run = await scene.run_in("SUCCEEDED")

    async def has_seen_the_success():
        return (await workflow.query(RunWorkflow.status)).step == "the agent is SUCCEEDED"

    await until(has_seen_the_success)
    run.publish_artifacts()
    await workflow.result()

    assert "Scripted triage" in await only_comment(scene, number)


async def test_a_success_without_a_result_is_a_failure(scene):
    scene.script(files={"notes.txt": b"Done."})
    number, run = await start_run(
        scene, first_poll=timedelta(seconds=0.05), result_grace=timedelta(seconds=0.1)
    )
    with pytest.raises(WorkflowFailureError):
        await run.result()

    assert "without returning its result, `triage_result.json`" in await only_comment(scene, number)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        pytest.param(b'{"verdict": "APPROVE", "body": "Fi', "Invalid JSON", id="cut short"),
        pytest.param(b'{"body": "Fine."}', "`verdict`: Field required", id="no verdict"),
        pytest.param(b'{"verdict": "MAYBE", "body": "Fine."}', "`verdict`", id="unknown verdict"),
        pytest.param(b" " * 5_000_001, "larger than 5 MB", id="too large"),
    ],
)
async def test_a_malformed_result_is_a_failure_and_never_an_approval(scene, content, words):
    scene.script(files={"review.json": content})
    number = await scene.pull()

    comment = await only_comment(scene, number)
    assert "This run failed" in comment
    assert words in comment
    assert "To try again, comment `/oz-review`." in comment
    assert (await scene.outsider.reviews(number), scene.repo.check_runs) == ([], [])


async def test_a_result_with_a_byte_order_mark_behind_an_expired_link_arrives(scene):
    result = json.dumps({"summary": "Arrived."}).encode("utf-8-sig")
    scene.script(files={"triage_result.json": result}, first_link_expired=True)
    number = await scene.issue()

    assert "Arrived." in await only_comment(scene, number)
    assert statuses(scene, "download") == [403, 200]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault(401), "check `WARP_API_KEY`"),
        (Fault(403, "insufficient_credits"), "needs more credits"),
        (Fault(500, "environment_setup_failed"), "set-up commands need mending"),
    ],
)
async def test_a_refused_start_is_explained_and_not_repeated(scene, fault, words):
    scene.oz.fail(scene.repo.full_name, "create", fault)
    number = await scene.issue()

    comment = await only_comment(scene, number)
    assert words in comment
    assert RETRY in comment
    assert statuses(scene, "create") == [fault.status]


@pytest.mark.parametrize(
    ("operation", "fault"),
    [("create", Fault(429)), ("retrieve", Fault(404)), ("retrieve", Fault(503)), ("artifact", Fault(500))],
)
async def test_a_passing_error_costs_neither_the_result_nor_a_second_run(scene, operation, fault):
    switch = scene.oz.fail(scene.repo.full_name, operation, fault)
    number = await scene.issue()

    assert "Scripted triage" in await only_comment(scene, number)
    assert switch.uses == len(scene.runs) == 1


async def test_a_run_that_oz_no_longer_knows_ends_as_a_failure(scene):
    scene.oz.fail(scene.repo.full_name, "retrieve", Fault(404), times=None)
    number = await scene.issue()

    assert "Oz answered 404" in await only_comment(scene, number)


async def test_timers_alone_finish_a_run_that_the_watcher_cannot_see(scene):
    scene.script(hold_in="INPROGRESS", frozen_updated_at=True, listed_late=True)
    number = await scene.issue()
    run = await scene.run_in()
    await scene.until_said(number, run.session_id)
    run.release()

    assert "Scripted triage" in await only_comment(scene, number)
    history = await scene.workflow_of(run).fetch_history()
    assert not any(event.HasField("workflow_execution_signaled_event_attributes") for event in history.events)


async def test_the_watcher_alone_finishes_a_run_even_after_a_429(scene):
    hour = timedelta(hours=1)
    scene.script(hold_in="INPROGRESS")
    number, workflow = await start_run(scene, first_poll=hour, slowest_poll=hour)
    run = await scene.run_in()
    await scene.until_said(number, run.session_id)
    limited = scene.oz.fail(scene.repo.full_name, "list", Fault(429, retry_after=1))
    run.release()
    await scene.oz.until(lambda: limited.uses)
    await workflow.result()

    assert "Scripted triage" in await only_comment(scene, number)
