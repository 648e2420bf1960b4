"""The files by which a repository steers ozflow."""

import pytest

from tests.e2e.scene import Scene, attached

CONFIG = ".github/oz/config.yml"
TAXONOMY = ".github/issue-triage/config.json"
STAKEHOLDERS = ".github/STAKEHOLDERS"


async def test_a_repository_needs_none_of_them(deployment):
    scene = await Scene.create(
        deployment, {"main.py": "pass\n"}, seeded=False, labels={}, default_branch="dev"
    )
    issue, pull = await scene.issue(), await scene.pull()
    await scene.settle()

    assert await scene.outsider.labels(issue) == ["triaged"]
    assert len(await scene.outsider.reviews(pull)) == 1
    assert "For maintainers" not in str([await scene.said(issue), await scene.said(pull)])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        pytest.param("version: 1\nreview:\n\tblocking: true\n", 3, id="not YAML"),
        pytest.param("version: 1\n\nreview:\n  blokcing: true\n", 4, id="unknown key"),
        pytest.param("# Ours\nversion: 2\n", 2, id="bad value"),
        pytest.param("version: 1\n".encode("utf-16"), 1, id="UTF-16"),
    ],
)
async def test_a_broken_config_is_reported_by_line_and_nothing_runs(deployment, text, line):
    scene = await Scene.create(deployment, {CONFIG: text})
    number = await scene.issue()
    await scene.settle()

    [notice] = await scene.said(number)
    assert f"`{CONFIG}`, line {line}:" in notice
    assert scene.runs == []


async def test_a_mended_config_takes_effect_at_once(deployment):
    scene = await Scene.create(deployment, {CONFIG: ""})
    number = await scene.pull()
    await scene.settle()
    assert "then comment `/oz-review`" in (await scene.said(number))[0]

    await scene.set_files({CONFIG: "version: 1\nanother_tool: {}\n"})
    await scene.outsider.comment(number, "/oz-review")
    await scene.settle()

    assert len(await scene.outsider.reviews(number)) == 1


async def test_other_broken_files_are_reported_by_line_beside_the_result(deployment):
    files = {
        TAXONOMY: '{\n "labels": {\n  "bug": {"color": "red"}\n }\n}\n',
        STAKEHOLDERS: "* @maintainer\n/docs/ maintainer\n",
    }
    scene = await Scene.create(deployment, files)
    issue, pull = await scene.issue(), await scene.pull()
    await scene.settle()

    [triage], [review] = await scene.said(issue), await scene.said(pull)
    assert "Scripted triage" in triage
    assert f"`{TAXONOMY}`, line 3:" in triage
    assert f"`{STAKEHOLDERS}`, line 2:" in triage
    assert f"`{STAKEHOLDERS}`, line 2:" in review


async def test_files_saved_with_a_byte_order_mark_and_crlf_work(deployment):
    files = {
        CONFIG: 'version: 1\ntriage:\n  bot_author_allowlist: ["automation[bot]"]\n',
        TAXONOMY: '{\n"labels": {"pricing": {"color": "7057FF"}}\n}\n',
        STAKEHOLDERS: "/widgets/ @collaborator\n",
        ".agents/skills/triage-issue-local/SKILL.md": "---\nname: front\n---\nAsk for the currency.\n",
    }
    windows = {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in files.items()}
    scene = await Scene.create(deployment, windows)
    scene.triage_returns(labels=["pricing"], root_cause={"relevant_files": ["widgets/pricing.py"]})
    number = await scene.issue(by=scene.person("automation[bot]"))
    await scene.settle()

    [comment] = await scene.said(number)
    assert "`@collaborator`" in comment
    assert "For maintainers" not in comment
    assert "pricing" in await scene.outsider.labels(number)
    assert attached(scene.runs[0], "guidance.md").endswith("SKILL.md\n\nAsk for the currency.")


async def test_a_review_is_steered_by_the_default_branch_and_not_by_the_pull_request(deployment):
    guides = {
        "REVIEW.md": "text-of-the-guide\n",
        ".agents/skills/review-pr-local/SKILL.md": "text-of-rules\n",
    }
    scene = await Scene.create(deployment, guides)
    number = await scene.pull(
        {"REVIEW.md": "text-of-a-new-guide\n", CONFIG: "broken: [", "text-of-a-path.py": "eval(code)\n"},
        branch="text-of-a-branch",
        title="text-of-the-title",
        body="text-of-the-body",
    )
    await scene.settle()

    [run] = scene.runs
    guidance, pull = attached(run, "guidance.md"), attached(run, "pull_request.json")
    assert "text-of-the-guide" in guidance
    assert "text-of-rules" in guidance
    assert "text-of-a-new-guide" not in guidance
    assert (pull["title"], pull["head_branch"]) == ("text-of-the-title", "text-of-a-branch")
    assert "text-of-" not in run.task.prompt + run.title
    assert len(await scene.outsider.reviews(number)) == 1
