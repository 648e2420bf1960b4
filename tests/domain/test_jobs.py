import pytest

from domain.jobs import Job, JobChoice, JobDefaults, JobPolicy
from tests.domain.builders import table

POLICY = JobPolicy(
    available=("claude", "codex"),
    defaults={"review": JobDefaults(max_turns=100, models={"claude": "usual-a", "codex": "usual-b"})},
    everywhere=JobChoice(model="house", max_budget_usd=5, effort="low"),
    by_role={"review": JobChoice(effort="medium")},
    allowed_harnesses=frozenset({"codex", "oz"}),
    allowed_models=frozenset({"cheap"}),
)


def test_the_later_and_narrower_choice_wins_key_by_key():
    assert POLICY.job("review", JobChoice(max_budget_usd=2)) == Job(
        harness="claude", model="house", effort="medium", max_turns=100, max_budget_usd=2
    )


@table(
    "choice, expected",
    {
        "another harness brings its model": ({"harness": "Codex"}, ("codex", "usual-b")),
        "the same harness keeps the model": ({"harness": "claude"}, ("claude", "house")),
        "a model alone": ({"model": "usual-b"}, ("claude", "usual-b")),
        "both": ({"harness": "codex", "model": "usual-a"}, ("codex", "usual-a")),
    },
)
def test_harness_and_model_are_chosen_independently(choice, expected):
    job = POLICY.job("review", JobChoice(**choice))
    assert (job.harness, job.model) == expected


@table(
    "wish, refused",
    {
        "at the ceilings": ({"effort": "medium", "max_turns": 100, "max_budget_usd": 5}, []),
        "allowed names": ({"harness": "codex", "model": "cheap"}, []),
        "the harness's usual model": ({"harness": "codex", "model": "usual-b"}, []),
        "an unlisted model": ({"harness": "codex", "model": "dear"}, ["model"]),
        "a harness without a key takes its model along": (
            {"harness": "oz", "model": "cheap"},
            ["harness", "model"],
        ),
        "too much": (
            {"effort": "high", "max_turns": 101, "max_budget_usd": 5.01, "timeout_seconds": 3601},
            ["effort", "max_turns", "max_budget_usd", "timeout_seconds"],
        ),
    },
)
def test_a_repository_gets_what_lies_within_the_ceilings(wish, refused):
    granted = {key: value for key, value in wish.items() if key not in refused}
    assert POLICY.within_ceilings("review", JobChoice(**wish)) == (JobChoice(**granted), refused)


@pytest.mark.parametrize(
    ("harness", "effort", "expected"),
    [("claude", "minimal", ("low", 150)), ("codex", "max", ("xhigh", None))],
)
def test_a_harness_gets_the_nearest_effort_and_only_the_limits_that_it_has(harness, effort, expected):
    config = Job(harness=harness, model="any", effort=effort).as_local()
    assert (config.reasoning_effort, config.max_turns) == expected
