"""The signal as an operator sends it from the Temporal UI."""

import pytest

from tests.e2e.lifecycle.project import SPEC


async def waiting_workflow(project):
    pull = await project.awaiting_approval(assigned=False)
    await project.redeliver("issues", "labeled")
    return pull


async def signal(project, *arguments):
    await project.workflow(1).signal("plan_approved", args=arguments)
    await project.settle()


@pytest.mark.parametrize("arguments", [[{"pull": 2}], [2], []])
async def test_a_signal_stands_in_for_a_lost_webhook(project, arguments):
    pull = await waiting_workflow(project)
    with project.unheard():
        await project.maintainer.label(pull, "plan-approved")
    await signal(project, *arguments)

    assert len(await project.saying(f"The plan in #{pull} is approved")) == 1
    assert await project.maintainer.labels(1) == ["ready-to-implement"]


async def test_a_false_or_malformed_signal_changes_nothing_and_blocks_nothing(project):
    pull = await waiting_workflow(project)
    await project.old_issue()
    elsewhere = await project.spec_pull(project.maintainer, {"specs/GH3/tech.md": SPEC}, body="")
    with project.unheard():
        await project.maintainer.label(elsewhere, "plan-approved")
    before = await project.said(1)

    false = [[], [pull], [{"pull": elsewhere}], [1], [999]]
    malformed = [["yes"], [[2]], [{"pull": "two"}], [-2], [2**40], [2, 2], [{"pull": 2}, "now"], [b"2x"]]
    for arguments in false + malformed:
        await project.workflow(1).signal("plan_approved", args=arguments)
    await project.settle()
    assert await project.said(1) == before
    assert await project.maintainer.labels(1) == ["ready-to-spec"]
    decisions = await project.decisions(1)
    assert sum("GitHub shows no spec pull request" in text for text in decisions) == len(false)
    assert sum(text.startswith("ignored") for text in decisions) == len(malformed)

    await project.label(pull, "plan-approved")
    assert await project.maintainer.labels(1) == ["ready-to-implement"]


async def test_a_signal_does_not_end_the_long_wait_for_a_plan_unless_it_is_true(project):
    await project.old_issue("ready-to-spec")
    project.returns("spec_result.json", {"changed": False, "pr_summary": "Which currency?"})
    await project.ask("write the spec")
    await signal(project)

    assert (await project.deployment.status(project.repo, 1)).journal.awaits_plan
