"""Temporal as the debugger, and the life of an issue's workflow."""

from datetime import timedelta

import pytest
from temporalio.api.sdk.v1 import WorkflowMetadata
from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from cli.demo.deployment import until
from tests.e2e.scene import Scene, run_id_of
from worker.service import SANDBOX, WORKFLOWS
from workflows.run import RunWorkflow
from workflows.subjects import IssueWorkflow, SubjectState

CODE = "only_in_the_diff"
TOKEN = "ghp_" + "A1" * 18


def subject_of(scene, number):
    return scene.deployment.temporal.get_workflow_handle(scene.deployment.workflow_id(scene.repo, number))


async def details_of(workflow):
    metadata = await workflow.query("__temporal_workflow_metadata", result_type=WorkflowMetadata)
    return metadata.current_details


@pytest.fixture(scope="module")
async def past(deployment):
    """Issue 1, whose triage failed, and pull request 2, whose first review was overtaken by a push."""
    scene = await Scene.create(deployment)
    scene.script(times=1, ends_in="FAILED", message=f"Cloning with {TOKEN} was refused")
    await scene.issue(body="only_in_the_body")
    await scene.settle()
    scene.script(times=1, hold_in="INPROGRESS")
    number = await scene.pull({"one.py": f"{CODE} = 1\n"})
    await scene.until_said(number, (await scene.run_in(index=1)).session_id)
    await scene.outsider.commit("change", {"two.py": f"{CODE} = 2\n"}, fork=True)
    await scene.settle()
    return scene


@pytest.fixture(scope="module")
async def histories(past):
    watcher = past.deployment.temporal.get_workflow_handle("ozflow-oz-watcher")
    workflows = [subject_of(past, 1), subject_of(past, 2), *map(past.workflow_of, past.runs), watcher]
    return [await workflow.fetch_history() for workflow in workflows]


async def test_workflows_have_readable_ids_and_are_found_by_their_attributes(past):
    repo = past.repo.id
    expected = {
        f"issue-{repo}-1": ("RUNNING", 1, None, None),
        f"triage-{repo}-1-opened": ("FAILED", 1, "triage", "failed"),
        f"pr-{repo}-2": ("RUNNING", 2, None, None),
        f"review-{repo}-2-opened": ("COMPLETED", 2, "review", "superseded"),
        f"review-{repo}-2-opened-restart-1": ("COMPLETED", 2, "review", "delivered"),
    }

    async def listed():
        found = {}
        async for each in past.deployment.temporal.list_workflows(f"Repository = '{past.repo.full_name}'"):
            values = {pair.key.name: pair.value for pair in each.typed_search_attributes}
            found[each.id] = (each.status.name, *map(values.get, ("Number", "Role", "Outcome")))
        # The index follows a moment behind.
        return found if sum(row[0] != "RUNNING" for row in found.values()) >= 3 else None

    assert await until(listed) == expected


async def test_a_failed_run_fails_in_temporal_with_its_cause(past):
    with pytest.raises(WorkflowFailureError) as failure:
        await past.workflow_of(past.runs[0]).result()

    assert "Cloning with [redacted] was refused" in failure.value.cause.message


async def test_every_activity_and_timer_has_a_summary(histories):
    steps = [
        event
        for history in histories
        for event in history.events
        if event.WhichOneof("attributes").startswith(("activity_task_scheduled", "timer_started"))
    ]
    assert len(steps) > 20
    assert [step for step in steps if not step.user_metadata.summary.data] == []


async def test_details_and_status_show_deliveries_and_decisions(past):
    pull, last_run = subject_of(past, 2), past.runs[-1]
    details = await details_of(pull)
    for delivery in past.github.webhooks.deliveries(past.repo, "pull_request"):
        assert (delivery.guid in details) == (delivery.action in ("opened", "synchronize"))
    assert "review superseded" in details
    assert await (await pull.describe()).static_summary() == f"{past.repo.full_name}#2"

    status = await pull.query("status")
    assert (status["serving"], status["waiting"]) == (None, [])
    assert [run["outcome"] for run in status["journal"]["runs"]] == ["superseded", "delivered"]

    report = await past.workflow_of(last_run).query(RunWorkflow.status)
    assert (report.agent_id, report.outcome) == (last_run.id, "delivered")
    assert report.skill_hash
    assert last_run.session_id in await details_of(past.workflow_of(last_run))


async def test_no_history_or_log_holds_a_credential_a_diff_or_a_body(past, histories):
    stored = b"".join(event.SerializeToString() for history in histories for event in history.events)
    logged = past.deployment.service.log.read_bytes()
    secrets = [
        *past.github.credentials.tokens,
        past.github.private_key.splitlines()[3],
        past.github.webhooks.secret,
        past.oz.api_key,
        TOKEN,
    ]
    for kept in (stored, logged):
        assert past.repo.full_name.encode() in kept
        assert [
            text for text in (*secrets, CODE, "only_in_the_body", "signature=") if text.encode() in kept
        ] == []


async def test_every_history_replays(histories):
    replayer = Replayer(
        workflows=WORKFLOWS,
        workflow_runner=SandboxedWorkflowRunner(restrictions=SANDBOX),
        data_converter=pydantic_data_converter,
    )
    for history in histories:
        await replayer.replay_workflow(history)


async def test_cancelling_a_run_in_temporal_cancels_its_agent_and_the_next_request_is_served(scene):
    scene.script(times=1, hold_in="INPROGRESS")
    number = await scene.issue()
    run = await scene.run_in()
    await scene.maintainer.comment(number, "@oz-agent triage this")
    await scene.workflow_of(run).cancel()
    await scene.settle()

    cancelled, served = await scene.said(number)
    assert run.state == "CANCELLED"
    assert "Cancelled by the operator" in cancelled
    assert "Scripted triage" in served
    assert (await scene.workflow_of(run).describe()).status is WorkflowExecutionStatus.CANCELED
    journal = (await scene.deployment.status(scene.repo, number)).journal
    assert [each.outcome for each in journal.runs] == ["cancelled", "delivered"]


async def test_cancelling_an_issues_workflow_cancels_its_agent_and_finishes_the_comment(scene):
    scene.script(hold_in="INPROGRESS")
    number = await scene.issue()
    await scene.run_in()
    await subject_of(scene, number).cancel()

    await scene.run_in("CANCELLED")
    await scene.until_said(number, "Cancelled by the operator")


async def test_an_idle_workflow_ends_and_a_redelivery_to_its_successor_starts_no_run(scene):
    with scene.unheard():
        number = await scene.issue("It crashes", "Help.")
    [opened] = scene.github.webhooks.deliveries(scene.repo)
    request = scene.event_of(opened)
    short_lived = await scene.deployment.temporal.start_workflow(
        IssueWorkflow.run,
        SubjectState(subject=request.subject, idle=timedelta(seconds=0.05)),
        id=request.subject.workflow_id,
        task_queue="ozflow",
        start_signal="request",
        start_signal_args=[request],
    )
    await short_lived.result()
    [questions] = await scene.said(number)

    scene.github.webhooks.redeliver(opened)
    await scene.settle()
    assert (len(scene.runs), await scene.said(number)) == (1, [questions])

    await scene.outsider.comment(number, "It happens on an empty order.")
    await scene.settle()
    [report] = await scene.said(number)
    assert "Earlier questions" in report
    assert set(await scene.outsider.labels(number)) == {"triaged", "bug", "repro:high"}


async def test_continuing_as_new_waits_for_the_run_and_carries_inbox_and_journal(scene):
    scene.script(times=1, hold_in="INPROGRESS")
    number = await scene.issue()
    run = await scene.run_in()
    await scene.maintainer.comment(number, "@oz-agent triage this")
    await scene.github.webhooks.settled(scene.repo)
    workflow = subject_of(scene, number)
    before = (await workflow.describe()).run_id
    opened = scene.github.webhooks.deliveries(scene.repo)[0]
    # Temporal suggests continuing at 4 MiB of history, which a few padded repeats reach soonest.
    padded = scene.event_of(opened).model_dump(mode="json") | {"padding": "x" * 450_000}
    for _ in range(10):
        await workflow.signal("request", padded)
    run.release()
    await scene.settle()
    scene.github.webhooks.redeliver(opened)
    await scene.settle()

    journal = (await scene.deployment.status(scene.repo, number)).journal
    assert (await workflow.describe()).run_id != before
    assert [(each.run_id, each.outcome) for each in journal.runs] == [
        (run_id_of(each), "delivered") for each in scene.runs
    ]
    assert len(scene.runs) == 2
    assert journal.decisions[-1].text == "seen before"
