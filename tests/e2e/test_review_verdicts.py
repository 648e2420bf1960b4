"""What a verdict leads to: the review's state, the check run and a person to review."""

import pytest

from tests.e2e.scene import Scene, finding

CONFIG = ".github/oz/config.yml"
BLOCKING = {CONFIG: "version: 1\nreview:\n  blocking: true\n"}
CODE, SPEC = {"widgets/tax.py": "RATE = 20\n"}, {"specs/GH9/product.md": "A plan.\n"}


def author(scene, login):
    return scene.github.as_app(scene.repo) if login == "the App" else scene.person(login)


async def states(scene, number):
    return [review["state"] for review in await scene.outsider.reviews(number)]


def asked(scene, number):
    pull = scene.repo.issues[number]
    return [user.login for user in pull.reviewers] + pull.review_teams


@pytest.mark.parametrize(
    ("login", "files", "verdict", "state", "conclusion", "reviewers"),
    [
        ("outsider", CODE, "REJECT", "CHANGES_REQUESTED", "neutral", []),
        ("outsider", CODE, "APPROVE", "COMMENTED", "success", ["maintainer"]),
        ("outsider", SPEC, "REJECT", "COMMENTED", "neutral", []),
        ("private-member", CODE, "REJECT", "COMMENTED", "neutral", []),
        ("private-member", CODE, "APPROVE", "COMMENTED", "success", []),
        ("the App", CODE, "REJECT", "COMMENTED", "neutral", []),
        ("the App", CODE, "APPROVE", "COMMENTED", "success", ["maintainer"]),
        ("automation[bot]", CODE, "REJECT", "COMMENTED", "neutral", []),
        ("automation[bot]", CODE, "APPROVE", "COMMENTED", "success", []),
    ],
)
async def test_the_verdict_table_with_blocking_on(
    deployment, login, files, verdict, state, conclusion, reviewers
):
    scene = await Scene.create(deployment, BLOCKING)
    scene.review_returns(verdict=verdict)
    number = await scene.pull(files, by=author(scene, login))
    await scene.settle()

    assert await states(scene, number) == [state]
    assert [check.conclusion for check in scene.repo.check_runs] == [conclusion]
    assert asked(scene, number) == reviewers


@pytest.mark.parametrize(("review", "conclusion"), [("{}", "neutral"), ("{failing_check: true}", "failure")])
async def test_blocking_and_a_failing_check_are_each_opt_in(deployment, review, conclusion):
    scene = await Scene.create(deployment, {CONFIG: f"version: 1\nreview: {review}\n"})
    scene.review_returns(finding(severity="critical"), verdict="REJECT")
    number = await scene.pull()
    await scene.settle()

    [check] = scene.repo.check_runs
    assert await states(scene, number) == ["COMMENTED"]
    assert (check.conclusion, check.output["title"]) == (conclusion, "Request changes")


async def blocked_pull(scene):
    number = await scene.pull({"widgets/tax.py": "RATE = eval(text)\n"})
    await scene.settle()
    assert await states(scene, number) == ["CHANGES_REQUESTED"]
    return number


async def test_a_fixing_push_withdraws_our_blocking_review_and_nobody_elses(deployment):
    scene = await Scene.create(deployment, BLOCKING)
    number = await blocked_pull(scene)
    await scene.person("automation[bot]").review(number, "No.", "REQUEST_CHANGES")
    scene.github.faults.apply_then_fail("PUT", "/dismissals$", repo=scene.repo)

    await scene.outsider.commit("change", CODE, fork=True)
    await scene.settle()
    assert await states(scene, number) == ["DISMISSED", "CHANGES_REQUESTED", "COMMENTED"]
    assert "Could not" not in (await scene.said(number))[0]

    await scene.outsider.commit("change", {"more.py": "x = 1\n"}, fork=True)
    await scene.settle()
    assert len(scene.runs) == 2


async def test_a_push_during_a_requested_review_of_a_blocked_pull_request_is_reviewed_once(deployment):
    scene = await Scene.create(deployment, BLOCKING)
    number = await blocked_pull(scene)
    scene.script(times=1, hold_in="INPROGRESS")
    await scene.outsider.comment(number, "/oz-review")
    await scene.run_in(index=1)
    head = await scene.outsider.commit("change", CODE, fork=True)
    await scene.settle()

    assert [review["commit_id"] for review in await scene.outsider.reviews(number)].count(head) == 1


async def test_a_blocking_review_is_withdrawn_even_if_its_run_failed_afterwards(deployment):
    scene = await Scene.create(deployment, BLOCKING)
    locked = scene.github.faults.fail(
        "*", "/issues/.*comments", 403, body={"message": "Locked"}, repo=scene.repo, times=99
    )
    number = await blocked_pull(scene)
    locked.release()

    await scene.outsider.commit("change", CODE, fork=True)
    await scene.settle()

    assert await states(scene, number) == ["DISMISSED", "COMMENTED"]


@pytest.mark.parametrize(
    ("requested", "pull_assignee", "issue_assignee", "expected"),
    [
        ("triager", "collaborator", "private-member", "triager"),
        (None, "collaborator", "private-member", "collaborator"),
        (None, "oz-agent", "private-member", "private-member"),
        (None, "outsider", "oz-agent", "maintainers"),
    ],
)
async def test_one_reviewer_is_chosen_and_never_the_author_or_ourselves(
    deployment, requested, pull_assignee, issue_assignee, expected
):
    owners = "* @maintainer\n/widgets/ @outsider @acme/maintainers\n"
    scene = await Scene.create(deployment, {".github/STAKEHOLDERS": owners})
    with scene.unheard():
        issue = await scene.issue(by=scene.maintainer, assignees=[issue_assignee])
        number = await scene.pull(body=f"Closes #{issue}")
        await scene.maintainer.assign(number, pull_assignee)
        if requested:
            await scene.maintainer.request_review(number, requested)
    await scene.outsider.comment(number, "/oz-review")
    await scene.settle()

    assert asked(scene, number) == [expected]


async def test_a_reviewer_who_cannot_be_asked_is_remarked_on(deployment):
    scene = await Scene.create(deployment, {".github/STAKEHOLDERS": "* @former-member\n"})
    number = await scene.pull()
    await scene.settle()

    assert await states(scene, number) == ["COMMENTED"]
    assert "Could not request a reviewer" in (await scene.said(number))[0]


async def test_without_the_checks_permission_only_the_check_run_is_left_out(scene):
    del scene.repo.installation.permissions["checks"]
    number = await scene.pull()
    await scene.settle()

    assert await states(scene, number) == ["COMMENTED"]
    assert not [call for call in scene.calls if "check-runs" in call.path]
    assert "Could not" not in (await scene.said(number))[0]
