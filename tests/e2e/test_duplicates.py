"""Duplicate detection, from a shortlist that ozflow gathers."""

import pytest

from tests.e2e.scene import attached

TITLE = "Rounding of discounted prices loses a cent"


def shortlist(run):
    return [issue["number"] for issue in attached(run, "earlier_issues.json")]


async def test_of_two_issues_filed_together_only_the_newer_is_the_duplicate_even_if_search_lags(scene):
    scene.repo.search_lag_seconds = 3600
    scene.github.webhooks.hold(scene.repo)
    older, newer = await scene.issue(TITLE), await scene.issue(TITLE)
    scene.github.webhooks.resume(scene.repo, reverse=True)
    await scene.settle()

    assert "duplicate" not in await scene.outsider.labels(older)
    assert "duplicate" not in (await scene.said(older))[0]
    assert "duplicate" in await scene.outsider.labels(newer)
    assert f"a duplicate of #{older}" in (await scene.said(newer))[0]
    assert (await scene.outsider.issue(newer))["state"] == "open"


@pytest.mark.parametrize(
    ("reason", "words"), [("completed", "a possible regression"), ("not_planned", "closed without a fix")]
)
async def test_a_closed_match_is_named_but_makes_no_duplicate(scene, reason, words):
    with scene.unheard():
        closed = await scene.issue(TITLE)
        await scene.maintainer.close(closed, reason)
    number = await scene.issue(TITLE)
    await scene.settle()

    [comment] = await scene.said(number)
    assert f"resembles #{closed}" in comment
    assert words in comment
    assert "duplicate" not in await scene.outsider.labels(number)


async def test_a_match_counts_only_if_it_is_an_older_issue(scene):
    with scene.unheard():
        pull = await scene.pull(title=TITLE)
        number, newer = await scene.issue(TITLE), await scene.issue(TITLE)
    matches = [{"issue_number": each} for each in (pull, number, newer, 999)]
    scene.triage_returns(labels=["duplicate"], duplicate_of=matches)
    await scene.maintainer.comment(number, "@oz-agent triage this")
    await scene.settle()

    assert shortlist(scene.runs[0]) == []
    assert "duplicate" not in (await scene.said(number))[0]
    assert await scene.outsider.labels(number) == ["triaged"]


async def test_a_match_far_behind_the_newest_issues_heads_the_shortlist(scene):
    with scene.unheard():
        original = await scene.issue("A cent goes missing when discounted prices are rounded", "Rounding.")
        for index in range(55):
            await scene.issue(f"Unrelated wish {index}", "Add a theme.")
    await scene.issue(TITLE, "The total is one cent short.")
    await scene.settle()

    offered = shortlist(scene.runs[0])
    assert (offered[0], len(offered)) == (original, 20)
