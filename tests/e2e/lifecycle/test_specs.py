import pytest

from tests.e2e.lifecycle.project import PRODUCT, SPEC_BRANCH, TECH


async def test_a_spec_is_two_files_in_a_pull_request_whose_workflow_revises_them(project):
    await project.old_issue(assigned=True)
    await project.label(1, "ready-to-spec")
    (pull,) = project.repo.pulls
    assert (pull.head_ref, pull.draft) == (SPEC_BRANCH, False)
    assert pull.title == "spec: average() crashes on an empty order"
    assert pull.body.startswith("Related issue: #1\n")
    assert project.paths(2) == [PRODUCT, TECH]
    assert await project.maintainer.labels(1) == ["ready-to-spec"]
    assert len(await project.maintainer.reviews(2)) == 1

    project.agent_writes(TECH, pr_title="Cover refunds", pr_summary="Now with refunds. Closes #1")
    await project.ask("cover refunds too")
    assert project.repo.pulls == [pull]
    assert len(project.commits(2)) == 2
    assert pull.title == "spec: Cover refunds"
    assert pull.body.startswith("Related issue: #1\n\nNow with refunds. see #1")
    assert any(text.startswith("started spec-") for text in await project.decisions(2))


async def test_what_a_person_wrote_in_the_title_and_description_stays(project):
    pull = await project.awaiting_approval()
    await project.maintainer.edit(pull, title="My title", body="My words")
    await project.ask("revise the spec")

    assert len(project.commits(pull)) == 2
    assert (project.repo.issues[pull].title, project.repo.issues[pull].body) == ("My title", "My words")


@pytest.mark.parametrize("ending", ["close", "merge"])
async def test_the_branch_of_a_finished_pull_request_is_left_alone(project, ending):
    pull = await project.awaiting_approval()
    await getattr(project.maintainer, ending)(pull)
    head = project.repo.branch(SPEC_BRANCH)
    await project.ask("write the spec")
    await project.ask("revise the spec")

    assert project.repo.branch(SPEC_BRANCH) == head
    assert [each.head_ref for each in project.repo.pulls] == [SPEC_BRANCH, f"{SPEC_BRANCH}-2"]
    assert len(project.commits(3)) == 2


async def test_a_spec_run_may_touch_nothing_else(project):
    await project.old_issue("ready-to-spec")
    project.agent_writes("widgets/pricing.py")
    await project.ask("write the spec")

    assert (project.branches, project.repo.pulls) == ([], [])
    assert await project.saying("It touches `widgets/pricing.py`")
