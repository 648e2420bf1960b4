"""`ozflow run`'s usage errors. No key is set, so none can have been needed."""

import os
import subprocess

import pytest
from typer.testing import CliRunner

from cli.main import app
from cli.run.arguments import read_arguments
from tests.domain.builders import table

REVIEW = ["review", "org/repo#7"]


@pytest.fixture
def run(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name != "PATH" and not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "skills/reviw-pr").mkdir(parents=True)
    (tmp_path / "config.yml").write_text("version: 1\njobs: {review: {turns: 3}}\n")
    return lambda *arguments: CliRunner().invoke(app, ["run", *arguments])


@table(
    "arguments, words",
    {
        "role": (["reviw", "org/repo#7"], "The roles are: triage"),
        "no number": (["review", "org/repo"], "owner/repo#N"),
        "no pair": ([*REVIEW, "--param", "effort"], "takes key=value"),
        "key": ([*REVIEW, "--param", "turns=3"], "turns is not one of harness"),
        "value": ([*REVIEW, "--param", "max_budget_usd=nan"], "--param max_budget_usd: "),
        "nothing to respond to": (["respond", "org/repo#7"], "--param request="),
        "no skills": ([*REVIEW, "--skills", "absent"], "absent is not a folder"),
        "a mistyped skill": ([*REVIEW, "--skills", "skills"], "Did you mean review-pr?"),
        "no config": ([*REVIEW, "--config", "absent.yml"], "absent.yml cannot be read"),
        "a broken config": ([*REVIEW, "--config", "config.yml"], "`turns` is not a known key"),
    },
)
def test_a_usage_error_is_one_line_and_exits_2(run, arguments, words):
    result = run(*arguments)
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert words in result.output


def test_without_credentials_it_says_which_and_exits_1(run):
    result = run(*REVIEW)
    assert (result.exit_code, "GITHUB_TOKEN is not set" in result.output) == (1, True)


def test_an_address_on_another_github_is_not_looked_up_on_this_one(run, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "dummy")
    monkeypatch.setenv("GITHUB_API_BASE_URL", "http://127.0.0.1:9/api/v3")
    result = run("review", "https://github.example/org/repo/pull/7")
    assert (result.exit_code, "That address is on github.example" in result.output) == (2, True)


def test_an_address_from_the_browser_names_the_subject():
    address = "https://www.github.com/org/my.repo/pull/7/files#diff-1"
    given = read_arguments("Review", address, ["Max-Turns = 3", "request=a=b"], False, False, None, None)
    assert (given.role, given.host, given.repo, given.number) == ("review", "github.com", "org/my.repo", 7)
    assert (given.manual.job.max_turns, given.manual.words) == (3, "a=b")


def test_a_dotenv_that_came_with_a_checkout_is_ignored(run, tmp_path):
    (tmp_path / ".env").write_text("GITHUB_TOKEN=theirs\nGITHUB_API_BASE_URL=http://127.0.0.1:9\n")
    subprocess.run("git init --quiet && git add .env", shell=True, check=True)
    result = run(*REVIEW)
    assert "Ignoring .env" in result.output
    assert "GITHUB_TOKEN is not set" in result.output
