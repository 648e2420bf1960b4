import pytest

from domain.patches import forbidden_paths


@pytest.mark.parametrize(
    ("path", "is_forbidden"),
    [
        (".github/workflows/ci.yml", True),
        (".GITHUB/Workflows/deep/ci.yml", True),
        (".github/oz/config.yml", True),
        (".github/issue-triage/config.json", True),
        (".github/stakeholders", True),
        (".github/workflows", True),
        (".github", True),
        (".github/workflows.md", False),
        (".github/ozone/notes.md", False),
        (".github/dependabot.yml", False),
        (".git", False),
        ("docs/.github/workflows/example.yml", False),
    ],
)
def test_workflows_our_config_and_their_parents_are_protected(path, is_forbidden):
    assert forbidden_paths({path: "100644"}, None) == [path] * is_forbidden


@pytest.mark.parametrize(
    ("mode", "is_forbidden"),
    [("100644", False), ("000000", False), ("100755", True), ("120000", True), ("160000", True)],
)
def test_a_spec_is_a_plain_file(mode, is_forbidden):
    assert forbidden_paths({"spec.md": mode}, ["spec.md"]) == ["spec.md"] * is_forbidden
