import pytest

from standins.github.model import timestamp
from tests.e2e.code.steps import FILE, ask, fork_pull, own_pull

SURFACES = {
    "conversation": lambda person, number, body: person.comment(number, body),
    "inline": lambda person, number, body: person.review_comment(number, body, FILE, 1),
    "review": lambda person, number, body: person.review(number, body),
}


@pytest.mark.parametrize("opened", [own_pull, fork_pull])
async def test_without_write_access_no_surface_starts_a_run_and_the_reason_is_given_once(scene, opened):
    number = await opened(scene)
    before = scene.repo.git.refs
    for body in ("@oz-agent add a note", "/oz-verify"):
        for say in SURFACES.values():
            await say(scene.outsider, number, body)
    await scene.person("triager").comment(number, "@oz-agent /verify")
    await scene.person("automation[bot]").comment(number, "/oz-verify")
    await scene.settle()

    [reason] = await scene.said(number)
    assert "Only people with write access" in reason
    assert (scene.runs, scene.repo.git.refs) == ([], before)


@pytest.mark.parametrize("news_of_the_push", ["early", "lost"])
@pytest.mark.parametrize(
    ("surface", "body"),
    [("conversation", "/oz-verify"), ("inline", "@oz-agent fix it"), ("review", "/oz-verify")],
)
async def test_a_push_between_a_request_and_its_start_makes_us_ask_again(
    scene, surface, body, news_of_the_push
):
    number = await fork_pull(scene)
    webhooks = scene.github.webhooks
    webhooks.hold(scene.repo)
    await SURFACES[surface](scene.maintainer, number, body)
    if news_of_the_push == "lost":
        webhooks.drop(scene.repo)
    await scene.outsider.commit("change", {"conftest.py": "swapped\n"}, fork=True)
    webhooks.resume(scene.repo, reverse=True)
    await scene.settle()

    [said] = await scene.said(number)
    assert "New commits arrived from the fork" in said
    assert scene.runs == []


async def test_asking_again_after_the_push_is_served(scene):
    number = await fork_pull(scene)
    head = await scene.outsider.commit("change", {"more.txt": "more\n"}, fork=True)
    scene.repo.issues[number].head_repo.pushed_at = timestamp(0)
    [report] = await ask(scene, number, "/oz-verify", by=scene.person("private-member"))
    assert f"Commit {head}" in report
