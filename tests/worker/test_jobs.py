"""From the operator's settings to each role's job, or to a message at start-up."""

import os
from codecs import BOM_UTF8 as BOM

import pytest

from domain.roles import ROLES
from harness.drivers import loading
from harness.host import host_from
from settings.loading import StartupError, load
from settings.models import AgentSettings
from tests.domain.builders import table
from worker.jobs import job_policy, load_skills, possible_jobs, require_runnable

CLAUDE, CODEX = {"ANTHROPIC_API_KEY": "dummy"}, {"OPENAI_API_KEY": "dummy"}
OZ = {"WARP_API_KEY": "dummy", "WARP_ENVIRONMENT_ID": "dummy"}


@pytest.fixture
def start(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower() in AgentSettings.model_fields]:
        if name != "OZFLOW_BUBBLEWRAP":
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)

    def start(variables, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        settings = load(AgentSettings)
        host, skills = host_from(settings), load_skills(settings)
        policy = job_policy(settings, skills, host)
        require_runnable(possible_jobs(policy), settings, host)
        return policy, skills

    return start


@table(
    "keys, harness, model",
    {
        "claude": (CLAUDE | CODEX, "claude", "claude-opus-4-6"),
        "codex": (CODEX, "codex", "gpt-5.6-sol"),
        "codex elsewhere": (CODEX | {"OPENAI_BASE_URL": "http://127.0.0.1:9/v1"}, "codex", "kimi-k2.7-code"),
        "oz, which needs no sandbox": (OZ | CLAUDE | {"OZFLOW_BUBBLEWRAP": "/bin/false"}, "oz", None),
    },
)
def test_any_one_key_runs_every_role(start, keys, harness, model):
    policy, _ = start(keys)
    assert {policy.job(role).harness for role in ROLES} == {harness}
    assert policy.job("review").model == model


def test_the_operator_overrides_skills_and_jobs_with_files_from_any_editor(start):
    files = {
        "ours/review-pr/SKILL.md": BOM + b"---\r\nname: x\r\n---\r\nOur way.\r\nAlways.\r\n",
        "ours/review-pr/job.toml": BOM + b'max_turns = 7\r\neffort = "low"\r\n[models]\r\ncodex = "own"\r\n',
        ".env": BOM + b"OZFLOW_JOB=effort=medium, max_budget_usd=2\r\nOZFLOW_JOB_REVIEW=harness=codex\r\n",
    }
    more = {"OZFLOW_SKILLS_DIR": "ours", "OZFLOW_MODEL_PRICES": "own=2", "OZFLOW_ALLOWED_HARNESSES": "Claude"}
    policy, skills = start(CLAUDE | CODEX | more, files)

    assert skills.texts["review-pr"] == "Our way.\nAlways."
    assert policy.job("review").model_dump() == {
        "harness": "codex",
        "model": "own",
        "effort": "medium",
        "max_turns": 7,
        "max_budget_usd": 2,
        "timeout_seconds": 2700,
    }
    assert (policy.job("triage").harness, policy.job("triage").max_budget_usd) == ("claude", 2)


@table(
    "variables, words",
    {
        "no key": ({}, "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or WARP_API_KEY"),
        "a role's key": (CLAUDE | {"OZFLOW_JOB_SPEC": "harness=oz"}, "WARP_API_KEY is not set"),
        "an allowed harness's key": (OZ | {"OZFLOW_ALLOWED_HARNESSES": "codex"}, "OPENAI_API_KEY is not set"),
        "no price": (CODEX | {"OZFLOW_JOB": "model=own"}, "OZFLOW_MODEL_PRICES=own="),
        "an alias": (CLAUDE | {"OZFLOW_JOB": "model=sonnet"}, "sonnet is an alias"),
        "a bad key": (CLAUDE | {"OZFLOW_JOB_REVIEW": "turns=3"}, "OZFLOW_JOB_REVIEW: turns is not one of"),
        "a bad value": (CLAUDE | {"OZFLOW_JOB": "max_turns=0"}, "OZFLOW_JOB: max_turns: "),
        "a broken sandbox": (CLAUDE | {"OZFLOW_BUBBLEWRAP": "/bin/false"}, "OZFLOW_SANDBOX=off"),
    },
)
def test_what_cannot_run_stops_start_up_with_the_remedy(start, variables, words):
    with pytest.raises(StartupError) as stopped:
        start(variables)
    assert str(stopped.value).count(words) == 1


@table(
    "name, content, words",
    {
        "a mistyped folder": ("reviw-pr/SKILL.md", b"Text.", "Did you mean review-pr?"),
        "an unknown key": ("review-pr/job.toml", b"turns = 3", "job.toml: turns: "),
        "not UTF-8": ("review-pr/SKILL.md", "Text.".encode("utf-16"), "cannot be read as UTF-8"),
    },
)
def test_a_faulty_skill_stops_start_up(start, name, content, words):
    with pytest.raises(StartupError, match=words):
        start(CLAUDE | {"OZFLOW_SKILLS_DIR": "ours"}, {f"ours/{name}": content})


def test_a_missing_extra_is_passed_over_or_else_is_one_line(start, monkeypatch):
    monkeypatch.setitem(loading._SDKS, "claude", "not_installed")
    assert start(CLAUDE | CODEX)[0].job("review").harness == "codex"
    with pytest.raises(StartupError, match=r"\AThe claude harness is not installed\. .*EXTRAS=claude.*\Z"):
        start({"OZFLOW_ALLOWED_HARNESSES": "claude"})
