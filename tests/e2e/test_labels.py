"""Which labels triage sets, creates and leaves alone."""

import json

from standins.seed import LIFECYCLE_LABELS, SEED_LABELS
from tests.e2e.scene import Scene, attached


def taxonomy(**labels):
    return {".github/issue-triage/config.json": json.dumps({"labels": labels})}


async def test_a_configured_label_is_created_on_first_use_and_an_unknown_one_never(deployment):
    files = taxonomy(
        bug={"color": "000000"},
        pricing={"color": "7057FF", "description": "Money"},
        unused={"color": "111111"},
    )
    scene = await Scene.create(deployment, files, labels={"Bug": ("d73a4a", ""), "wontfix": ("ffffff", "")})
    scene.triage_returns(labels=["bug", "Pricing", "wontfix", "invented"])
    number = await scene.issue()
    await scene.settle()

    assert set(await scene.outsider.labels(number)) == {"triaged", "Bug", "pricing", "wontfix"}
    labels = scene.repo.labels
    assert set(labels) == {"triaged", "bug", "pricing", "wontfix"}
    assert (labels["pricing"].color, labels["pricing"].description) == ("7057FF", "Money")
    assert labels["bug"].color == "d73a4a"


async def test_labels_past_the_first_hundred_are_offered_and_set(deployment):
    many = {f"area:{index:03}": ("ededed", "") for index in range(230)}
    scene = await Scene.create(deployment, labels=many | SEED_LABELS)
    scene.triage_returns(labels=["area:000", "area:229"])
    number = await scene.issue()
    await scene.settle()

    assert set(await scene.outsider.labels(number)) == {"triaged", "area:000", "area:229"}
    assert many.keys() <= attached(scene.runs[0], "repository.json")["labels"].keys()


async def test_an_agent_can_neither_set_nor_create_a_control_label(deployment):
    control = [*LIFECYCLE_LABELS, "warp:reserved-internal"]
    scene = await Scene.create(deployment, taxonomy(**{name: {"color": "123456"} for name in control}))
    scene.triage_returns(labels=[*control, " Ready-To-Implement ", "bug"])
    number = await scene.issue()
    await scene.settle()

    assert set(await scene.outsider.labels(number)) == {"triaged", "bug"}
    assert "warp:reserved-internal" not in scene.repo.labels
    assert not attached(scene.runs[0], "repository.json")["labels"].keys() & set(control)


async def test_a_second_triage_changes_only_our_own_labels(scene):
    scene.triage_returns(labels=["bug", "repro:low"])
    scene.triage_returns(labels=["bug", "documentation"])
    number = await scene.issue()
    await scene.settle()

    await scene.maintainer.unlabel(number, "bug")
    await scene.maintainer.label(number, "enhancement")
    await scene.maintainer.comment(number, "@oz-agent triage this")
    await scene.settle()

    assert set(await scene.outsider.labels(number)) == {"triaged", "enhancement", "documentation"}


async def test_what_a_person_changes_while_the_agent_works_wins(scene):
    scene.triage_returns(labels=["bug", "repro:high"], how={"hold_in": "INPROGRESS"})
    number = await scene.issue(by=scene.maintainer, labels=["bug"])
    run = await scene.run_in()
    await scene.maintainer.unlabel(number, "bug")
    await scene.maintainer.label(number, "repro:low")
    run.release()
    await scene.settle()

    assert set(await scene.outsider.labels(number)) == {"triaged", "repro:low"}


async def test_labels_that_github_refuses_are_remarked_on_and_the_result_still_posts(scene):
    refusal = {"message": "Resource not accessible by integration"}
    scene.github.faults.fail("GRAPHQL", "ChangeLabels", 403, body=refusal, repo=scene.repo)
    number = await scene.issue()
    await scene.settle()

    [comment] = await scene.said(number)
    assert "Scripted triage" in comment
    assert "Could not change the labels" in comment
    assert refusal["message"] in comment
