"""Who may start a run, and how often."""

import pytest

from tests.e2e.scene import Scene

CONFIG = ".github/oz/config.yml"


@pytest.mark.parametrize(("listed", "runs"), [("[]", 0), ('["@Automation[bot]"]', 1)])
async def test_a_bots_issue_is_triaged_only_if_the_bot_is_listed(deployment, listed, runs):
    scene = await Scene.create(deployment, {CONFIG: f"version: 1\ntriage:\n  bot_author_allowlist: {listed}"})
    number = await scene.issue(by=scene.person("automation[bot]"))
    await scene.settle()

    assert len(scene.runs) == len(await scene.said(number)) == runs


async def test_a_quoted_mention_or_a_bots_starts_nothing(scene):
    with scene.unheard():
        number = await scene.issue()
    for text in ("> @oz-agent", "`@oz-agent`", "<!-- @oz-agent -->", "@oz-agent-two", "me@oz-agent.example"):
        await scene.maintainer.comment(number, text)
    await scene.person("automation[bot]").comment(number, "@oz-agent triage this")
    await scene.github.as_app(scene.repo).comment(number, "@oz-agent triage this")
    await scene.settle()

    answers = [each.answer for each in scene.github.webhooks.deliveries(scene.repo, "issue_comment")]
    assert [answer["workflow"] for answer in answers] == [None] * 7
    assert await scene.deployment.status(scene.repo, number) is None


async def test_an_outsider_is_told_once_that_another_persons_issue_is_not_theirs_to_triage(scene):
    with scene.unheard():
        number = await scene.issue(by=scene.maintainer)
    for _ in range(3):
        await scene.outsider.comment(number, "@oz-agent triage this")
    await scene.settle()

    [notice] = await scene.said(number)
    assert "Only the issue's author and people with write access" in notice
    assert scene.runs == []


@pytest.mark.parametrize(
    ("login", "association", "runs"), [("private-member", "CONTRIBUTOR", 1), ("triager", "MEMBER", 0)]
)
async def test_write_access_decides_and_the_association_does_not(scene, login, association, runs):
    with scene.unheard():
        number = await scene.pull()
    comment = await scene.person(login).comment(number, "/oz-review")
    await scene.settle()

    assert comment["author_association"] == association
    assert len(scene.runs) == runs


async def test_an_outsider_gets_five_triages_a_day_and_one_notice_and_a_maintainer_gets_more(scene):
    number = await scene.issue()
    for _ in range(6):
        await scene.outsider.comment(number, "@oz-agent triage this")
    await scene.maintainer.comment(number, "@oz-agent triage this")
    await scene.settle()

    *reports, notice, for_maintainer = await scene.said(number)
    assert ["last triage run" in report for report in reports] == [False] * 4 + [True]
    assert "limit of 5 triage runs a day" in notice
    assert for_maintainer.startswith("@maintainer")
    assert len(scene.runs) == 6


async def test_the_sixth_review_of_a_day_is_refused_even_if_our_comments_are_deleted(scene):
    number = await scene.pull()
    for _ in range(4):
        await scene.maintainer.comment(number, "/oz-review")
    await scene.settle()
    assert "last review run" in (await scene.said(number))[-1]

    for comment in await scene.maintainer.comments(number):
        await scene.maintainer.call("DELETE", f"issues/comments/{comment['id']}")
    await scene.maintainer.comment(number, "/oz-review")
    await scene.settle()

    [notice] = await scene.said(number)
    assert "limit of 5 review runs a day. Ask again in 24 hours." in notice
    assert len(scene.runs) == len(await scene.maintainer.reviews(number)) == 5


async def test_reopening_does_not_get_round_the_review_limit(deployment):
    scene = await Scene.create(deployment, {CONFIG: "version: 1\nreview:\n  daily_limit: 1\n"})
    number = await scene.pull()
    await scene.settle()
    await scene.outsider.close(number)
    await scene.outsider.reopen(number)
    await scene.settle()

    assert len(scene.runs) == 1
    assert "limit of 1 review" in (await scene.said(number))[-1]
