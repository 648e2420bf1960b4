"""What a review reads, and where its findings stand."""

import pytest

from tests.e2e.scene import Scene, attached, finding


def lines(count, changed=()):
    return "".join(f"{'new' if n in changed else 'line'}_{n} = {n}\n" for n in range(1, count + 1))


async def reviewed(scene, files, **options):
    number = await scene.pull(files, **options)
    await scene.settle()
    [review] = await scene.outsider.reviews(number)
    return review["body"], await scene.outsider.review_comments(number)


def review_posts(scene):
    return [call.status for call in scene.calls if call.method == "POST" and call.path.endswith("/reviews")]


@pytest.fixture
async def long_file(deployment):
    return await Scene.create(deployment, {"long.py": lines(60)})


async def test_odd_paths_and_renames_keep_their_anchors(deployment):
    scene = await Scene.create(
        deployment, {"old.py": lines(20), "same.py": "kept = 1\n", "gone.py": "x = 1\n"}
    )
    added = ["a/x.py", "x.py", "b/a/y.py", "two words.py", "größe/価格.py", 'quo"te.py']
    files = {path: f"name = {path!r}\n" for path in added} | {
        "old.py": None,
        "new.py": lines(20, {10}),
        "same.py": None,
        "moved.py": "kept = 1\n",
        "gone.py": None,
        "logo.png": b"\x89PNG\0\1",
    }
    scene.review_returns(
        *(finding(path, body=path) for path in added),
        finding("new.py", 10, body="new.py"),
        finding("gone.py", side="LEFT", body="gone.py"),
        finding("moved.py", body="On a pure rename."),
        finding("logo.png", body="On a binary."),
    )
    summary, inline = await reviewed(scene, files)

    assert [each["path"] for each in inline] == [*added, "new.py", "gone.py"]
    assert all(each["body"].endswith(f"] {each['path']}") for each in inline)
    assert [(each["line"], each["side"]) for each in inline[-2:]] == [(10, "RIGHT"), (1, "LEFT")]
    assert "On a pure rename." in summary
    assert "On a binary." in summary
    assert "`logo.png`: binary or empty" in summary
    assert '"moved.py" (renamed from "same.py")' in attached(scene.runs[0], "pr_diff.txt")
    assert review_posts(scene) == [200]


async def test_findings_that_github_would_refuse_move_into_the_summary(long_file):
    long_file.review_returns(
        finding("long.py", 6, start_line=4, body="Within a hunk."),
        finding("long.py", 30, body="Outside the diff."),
        finding("long.py", 50, start_line=5, body="Across two hunks."),
        finding("README.md", 1, body="In another file."),
        finding("long.py", None, body="On the whole file."),
    )
    summary, [inline] = await reviewed(long_file, {"long.py": lines(60, {5, 50})})

    assert (inline["start_line"], inline["line"]) == (4, 6)
    assert "Within a hunk." not in summary
    for moved in ("`long.py:30`\n\nOutside", "`long.py:5-50`\n\nAcross", "In another", "On the whole"):
        assert moved in summary
    assert review_posts(long_file) == [200]


async def test_a_suggestion_is_one_click_only_if_applying_it_is_safe(long_file):
    long_file.review_returns(
        finding("long.py", 5, suggestion="    @cache\n    fixed = '<b>'"),
        finding("long.py", 50, suggestion="line_49 = 49\nfixed = 50"),
        finding("long.py", 50, side="LEFT", suggestion="restored = 50"),
    )
    _, inline = await reviewed(long_file, {"long.py": lines(60, {5, 50})})

    exact, repeats_a_neighbour, on_a_removed_line = (each["body"] for each in inline)
    assert exact.endswith("```suggestion\n    @cache\n    fixed = '<b>'\n```")
    assert repeats_a_neighbour.endswith("```\nline_49 = 49\nfixed = 50\n```")
    assert on_a_removed_line.endswith("```\nrestored = 50\n```")


async def test_if_github_still_refuses_an_anchor_the_review_posts_with_every_finding_in_its_body(scene):
    refusal = {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}
    scene.github.faults.fail("POST", "/reviews$", 422, body=refusal, repo=scene.repo)
    scene.review_returns(finding(body="The rate is wrong."))
    summary, inline = await reviewed(scene, None)

    assert inline == []
    assert "`widgets/tax.py:1`\n\nThe rate is wrong." in summary


async def test_over_300_files_and_20000_lines_are_reviewed_and_the_unread_ones_listed(deployment):
    scene = await Scene.create(deployment, {".gitattributes": "built/** linguist-generated\n"})
    files = {f"src/part_{index:03}.py": lines(2) for index in range(320)}
    unread = {"huge.py": lines(20_100), "package-lock.json": "{}\n", "built/out.py": "built = 1\n"}
    scene.review_returns(finding("src/part_319.py", 2), finding("huge.py", 7, body="In the huge file."))
    summary, [inline] = await reviewed(scene, files | unread)

    diff = attached(scene.runs[0], "pr_diff.txt")
    assert diff.count("[NEW:2] +line_2") == 320
    assert "built = 1" not in diff
    assert inline["path"] == "src/part_319.py"
    assert "In the huge file." in summary
    assert "3 files not read" in summary
    assert all(f"- `{path}`: " in summary for path in unread)


async def test_a_file_listed_without_a_patch_is_read_from_the_whole_diff(scene):
    wide = "".join(f"row_{n} = '{'x' * 1000}'\n" for n in range(1, 601))
    scene.review_returns(finding("wide.py", 600, body="In the last row."), finding("small.py"))
    summary, [inline] = await reviewed(scene, {"wide.py": wide, "small.py": "x = 1\n"})

    assert "patch" not in (await scene.outsider.files(1))[1]
    assert "[NEW:600] +row_600" in attached(scene.runs[0], "pr_diff.txt")
    assert inline["path"] == "small.py"
    assert "In the last row." in summary
    assert "not read" not in summary
    assert review_posts(scene) == [200]


@pytest.mark.parametrize(
    ("files", "skill", "other"),
    [
        ({"specs/GH9/product.md": "A plan.\n", "README.md": "News.\n"}, "a spec", "a pull request"),
        ({"specs/GH9/product.md": "A plan.\n", "plan.py": "x = 1\n"}, "a pull request", "a spec"),
    ],
)
async def test_only_a_pull_request_of_nothing_but_specs_is_reviewed_as_a_spec(scene, files, skill, other):
    await reviewed(scene, files)

    prompt = scene.runs[0].task.prompt
    assert f"# Review {skill}\n" in prompt
    assert f"# Review {other}\n" not in prompt
    assert "# Security pass" in prompt
    assert "# Check the code against its spec" not in prompt


async def test_code_is_checked_against_the_spec_of_the_issue_that_it_closes(deployment):
    specs = {"specs/GH1/product.md": "What it does.\n", "specs/GH1/tech.md": "How it works.\n"}
    scene = await Scene.create(deployment, specs)
    with scene.unheard():
        issue = await scene.issue()
    await reviewed(scene, None, body=f"Fixes #{issue}")

    [run] = scene.runs
    assert "# Check the code against its spec" in run.task.prompt
    for path, text in specs.items():
        assert f"## {path}\n\n{text}" in attached(run, "spec_context.md")
