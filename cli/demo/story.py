"""What the people in the demo do, and what must come of it."""

from cli.demo.deployment import Deployment
from cli.demo.display import Display
from standins.github.person import Person

_REPORT = (
    "Calling `average([])` in widgets/pricing.py fails with ZeroDivisionError. "
    "I expected 0 for an order without items. This is version 1.0.0."
)
_NOTE = '"""Prices orders of widgets."""\n'


class MissingError(Exception):
    """Something should have arrived on GitHub and did not."""


async def play(deployment: Deployment, display: Display) -> None:
    standins = deployment.standins
    outsider, maintainer = (
        standins.github.person(login, standins.repo) for login in ("outsider", "maintainer")
    )

    async with display.scene("An outsider opens an issue"):
        issue = (await outsider.open_issue("average() crashes on an empty order", _REPORT))["number"]
    _expect("the triage labels", {"bug", "triaged"} <= set(await maintainer.labels(issue)))
    await _show_last(display, maintainer, issue, "Scripted triage")

    async with display.scene("An outsider opens a pull request from a fork"):
        await outsider.commit("docstring", {"widgets/__init__.py": _NOTE}, fork=True)
        contribution = (await outsider.open_pull("outsider:docstring", "Describe the package"))["number"]
    await _show_review(display, maintainer, contribution, count=1)

    async with display.scene("A maintainer labels the issue ready-to-spec"):
        await maintainer.label(issue, "ready-to-spec")
    await _show_last(display, maintainer, issue, "Anyone may open")

    async with display.scene("The maintainer hands it to the agent"):
        await maintainer.comment(issue, "@oz-agent please write the spec")
    specs = [
        each["number"] for each in await maintainer.pulls() if each["head"]["ref"].startswith("oz-agent/spec")
    ]
    _expect("the spec pull request", len(specs) == 1)
    pull = specs[0]
    await _show_last(display, maintainer, issue, "ready to read")

    async with display.scene("The maintainer approves the plan, which signals the issue's workflow"):
        await maintainer.label(pull, "plan-approved")
    _expect("ready-to-implement", "ready-to-implement" in await maintainer.labels(issue))
    await _show_last(display, maintainer, issue, "Implemented from the spec")

    async with display.scene("The maintainer asks for a review of the implementation"):
        await maintainer.comment(pull, "/oz-review")
    finding = await _show_review(display, maintainer, pull, count=2)

    async with display.scene("The maintainer replies to the finding"):
        await maintainer.reply(pull, finding, "@oz-agent please fix this")
    reply = (await maintainer.review_comments(pull))[-1]
    _expect("the reply with a fix", "Scripted fix" in reply["body"])
    display.body(f"Reply on #{pull}", reply["body"])

    async with display.scene("The maintainer asks for verification"):
        await maintainer.comment(pull, "/oz-verify")
    await _show_last(display, maintainer, pull, "report: passed")

    commits = await maintainer.list_all(f"pulls/{pull}/commits")
    _expect("the three commits", len(commits) == 3)
    listed = (f"- `{each['sha'][:7]}` {each['commit']['message'].splitlines()[0]}" for each in commits)
    display.body(f"Commits on #{pull}, in the stand-in's git repository", "\n".join(listed))


async def _show_last(display: Display, reader: Person, number: int, phrase: str) -> None:
    comments = await reader.comments(number)
    _expect(f'a comment on #{number} with "{phrase}"', bool(comments) and phrase in comments[-1]["body"])
    display.body(f"Comment on #{number} ({', '.join(await reader.labels(number))})", comments[-1]["body"])


async def _show_review(display: Display, reader: Person, pull: int, count: int) -> int:
    reviews, findings = await reader.reviews(pull), await reader.review_comments(pull)
    _expect(f"the review of #{pull}", len(reviews) == count and len(findings) == count)
    finding = findings[-1]
    display.body(f"Review of #{pull}", reviews[-1]["body"])
    display.body(f"{finding['path']}:{finding['line']}", finding["body"])
    return int(finding["id"])


def _expect(what: str, arrived: bool) -> None:
    if not arrived:
        raise MissingError(what)
