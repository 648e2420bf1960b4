"""What the people in the demo do, and what must come of it."""

from cli.demo.deployment import Deployment
from cli.demo.display import Display
from standins.seed import SEED_FILES

_REPORT = (
    "Calling `average([])` in widgets/pricing.py fails with ZeroDivisionError. "
    "I expected 0 for an order without items. This is version 1.0.0."
)
_CARELESS_FIX = SEED_FILES["widgets/pricing.py"].replace(
    "    return total(prices) / len(prices)\n",
    "    try:\n        return total(prices) / len(prices)\n    except:\n        return 0\n",
)


async def play(deployment: Deployment, display: Display) -> list[str]:
    """Returns what should have arrived on GitHub and did not."""
    standins = deployment.standins
    outsider = standins.github.person("outsider", standins.repo)

    display.step("outsider", "opens an issue")
    issue = (await outsider.open_issue("average() crashes on an empty order", _REPORT))["number"]
    await display.follow()

    display.step("outsider", "opens a pull request from a fork")
    await outsider.commit("fix-average", {"widgets/pricing.py": _CARELESS_FIX}, fork=True)
    pull = (await outsider.open_pull("outsider:fix-average", "Handle empty orders", f"Fixes #{issue}"))[
        "number"
    ]
    await display.follow()

    labels, comments = await outsider.labels(issue), await outsider.comments(issue)
    reviews, findings = await outsider.reviews(pull), await outsider.review_comments(pull)
    for comment in comments:
        display.body(f"Issue #{issue}, labelled {', '.join(labels)}", comment["body"])
    for review in reviews:
        display.body(f"Review of #{pull}", review["body"])
    for finding in findings:
        display.body(f"{finding['path']}:{finding['line']}", finding["body"])
    for comment in await outsider.comments(pull):
        display.body(f"Pull request #{pull}", comment["body"])

    expected = {
        "the triage labels": {"bug", "triaged"} <= set(labels),
        "the triage comment": len(comments) == 1 and "Scripted triage" in comments[0]["body"],
        "the review": len(reviews) == 1,
        "the inline finding": len(findings) == 1,
    }
    return [name for name, arrived in expected.items() if not arrived]
