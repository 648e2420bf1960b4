import pytest

from domain.facts import RelatedPull
from domain.specs import is_spec_for, spec_files

PRODUCT, TECH = "specs/GH7/product.md", "specs/GH7/tech.md"


def pull(*paths, branch="topic", **fields):
    return RelatedPull(number=20, head_branch=branch, paths=list(paths), **fields)


@pytest.mark.parametrize(
    "spec",
    [
        pull(PRODUCT, "code.py", branch="oz-agent/spec-issue-7"),
        pull(branch="oz-agent/spec-issue-7-2"),
        pull(TECH, from_fork=True),
        pull(PRODUCT, body="Related issue: #8"),
        pull("specs/plan.md", branch="me/spec-issue-7"),
        pull("specs/plan.md", closes_issue=True),
        pull("docs/plan.md", body="Related issue: #7"),
    ],
)
def test_a_spec_is_known_by_its_branch_its_files_or_its_description(spec):
    assert is_spec_for(spec, 7)


@pytest.mark.parametrize(
    "other",
    [
        pull("specs/GH70/product.md", branch="oz-agent/spec-issue-70"),
        pull("code.py", branch="oz-agent/spec-issue-7", from_fork=True),
        pull(PRODUCT, "code.py", branch="oz-agent/implement-issue-7-slug"),
        pull(PRODUCT, "specs/GH8/product.md"),
        pull("specs/GH8/product.md", body="Related issue: #7"),
        pull("specs/plan.md", body="Refs #7, refs #8"),
        pull("specs/plan.md", body="Unlike #7"),
        pull("docs/plan.md", "code.py", body="Related issue: #7"),
        pull(body="Related issue: #7"),
    ],
)
def test_code_and_the_specs_of_other_or_several_issues_are_not_this_issues_spec(other):
    assert not is_spec_for(other, 7)


@pytest.mark.parametrize(
    ("paths", "more"),
    [
        ([TECH, "specs/GH7/api.json", "README.md", "code.py"], ["specs/GH7/api.json"]),
        (["docs/plan.md", "code.py"], ["docs/plan.md"]),
    ],
)
def test_an_approval_covers_the_specs_folder_or_else_the_documents(paths, more):
    assert spec_files(pull(*paths), 7) == [PRODUCT, TECH, *more]
