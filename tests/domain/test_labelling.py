import pytest

from domain.labelling import catalogue, plan_labels
from domain.names import Names, TriggerLabels
from tests.domain.builders import APP, MAINTAINER, OTHER_BOT, added, facts, removed, table

KNOWN = ["Bug", "docs", "duplicate", "repro:high", "repro:low"]
TAXONOMY = ".github/issue-triage/config.json"


def planned(suggested, *, asks=False, duplicate=False, history=(), known=KNOWN, **fields):
    present = [name for name, change in {each.label: each for each in history}.items() if change.added]
    given = facts(**{"labels": present} | fields, history=history, repository_labels=known)
    return [
        f"{sign}{label.name}"
        for effect in plan_labels(suggested, given, asks=asks, duplicate=duplicate)
        for sign, labels in (("+", effect.add), ("-", effect.remove))
        for label in labels
    ]


@table(
    ("suggested", "situation", "expected"),
    {
        "first triage": (["docs"], {}, ["+triaged", "+docs"]),
        "other case, spaces, repeats": ([" bug ", "BUG"], {}, ["+triaged", "+Bug"]),
        "unknown": (["invented"], {}, ["+triaged"]),
        "questions": (["triaged"], {"asks": True}, ["+needs-info"]),
        "status that the comment does not bear out": (["needs-info", "duplicate"], {}, ["+triaged"]),
        "duplicate": ([], {"duplicate": True}, ["+triaged", "+duplicate"]),
        "one level": (["repro:low", "repro:high"], {}, ["+triaged", "+repro:low"]),
        "answered": ([], {"history": [added("needs-info", APP)]}, ["+triaged", "-needs-info"]),
        "nothing new": (["bug"], {"history": [added("Bug", APP), added("triaged", APP)]}, []),
        "our level is replaced": (
            ["repro:low"],
            {"history": [added("repro:high", APP)]},
            ["+triaged", "+repro:low", "-repro:high"],
        ),
        "a person's level stands": (
            ["repro:low"],
            {"history": [added("repro:high", MAINTAINER)]},
            ["+triaged"],
        ),
        "a person's label stays": ([], {"history": [added("Bug", MAINTAINER)]}, ["+triaged"]),
        "another bot's label stays": ([], {"history": [added("Bug", OTHER_BOT)]}, ["+triaged"]),
        "a label of unknown origin stays": ([], {"labels": ["Bug"]}, ["+triaged"]),
        "removed by a person": (["bug"], {"history": [removed("Bug", MAINTAINER)]}, ["+triaged"]),
        "removed by us": (["bug"], {"history": [removed("Bug", APP)]}, ["+triaged", "+Bug"]),
        "put back by a person": (
            [],
            {"history": [added("Bug", APP), removed("Bug", APP), added("Bug", MAINTAINER)]},
            ["+triaged"],
        ),
        "our own control label stays": ([], {"history": [added("ready-to-implement", APP)]}, ["+triaged"]),
    },
)
def test_only_our_own_labels_change(suggested, situation, expected):
    assert planned(suggested, **situation) == expected


@pytest.mark.parametrize(
    "control",
    [
        *("ready-to-spec", "Ready-To-Implement", "plan-approved", "oz-review", "auto-implement"),
        *("warp:reserved-internal", "factory-auto-implement", "go"),
    ],
)
def test_an_agent_can_never_set_a_control_label(control):
    names = Names(app_slug="ozflow", labels=TriggerLabels(ready_to_implement="go"))
    files = {TAXONOMY: f'{{"labels": {{"{control}": {{}}}}}}'}
    assert planned([control], known=[control], names=names, files=files) == ["+triaged"]


def test_an_agent_cannot_bury_an_issue_in_labels():
    many = [f"area:{number}" for number in range(40)]
    assert len(planned(many, known=many)) == 12


def test_the_taxonomy_adds_labels_and_describes_existing_ones_without_recolouring_them():
    styles = '{"bug": {"color": "000000", "description": "Broken"}, "new": {"color": "FFFFFF"}}'
    labels = catalogue(facts(repository_labels=["Bug"], files={TAXONOMY: f'{{"labels": {styles}}}'}))
    bug, new = labels["bug"], labels["new"]
    assert (bug.name, bug.node_id, bug.color, bug.description) == ("Bug", "LA_Bug", None, "Broken")
    assert (new.node_id, new.color) == (None, "FFFFFF")
