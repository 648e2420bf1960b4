from domain.specs import is_spec_only, linked_issue
from tests.domain.builders import REPO_ID, changed, changes, closes, review_facts, table


@table(
    ("branch", "paths", "links", "body", "issue"),
    {
        "spec branch": ("oz-agent/spec-issue-3", [], [closes(4)], "Fixes #5", 3),
        "branch with a slug": ("oz-agent/implement-issue-3-retry", [], [], "", 3),
        "a branch that only resembles ours": ("respec-issue-3", [], [], "", None),
        "spec files": ("topic", ["specs/GH3/product.md", "specs/GH3/tech.md"], [closes(4)], "", 3),
        "branch and file disagree": ("spec-issue-3", ["specs/GH4/tech.md"], [closes(4)], "", None),
        "GitHub's link": ("topic", [], [closes(4)], "Fixes #5", 4),
        "two links": ("topic", [], [closes(4), closes(5)], "Fixes #5", None),
        "another repository's link": ("topic", [], [closes(4, repo_id=9)], "", None),
        "related issue": ("topic", [], [], "Related issue: #5\r\n", 5),
        "one issue twice": ("topic", [], [], "FIXES #5, refs #5", 5),
        "a bare number": ("topic", [], [], "Like #5", None),
        "a template's hidden example": ("topic", [], [], "<!-- e.g. Fixes #123 -->\nRefs #5", 5),
        "a word that only starts like a keyword": ("topic", [], [], "Reformat #2 and fixture #2", None),
    },
)
def test_which_issue_a_pull_request_belongs_to(branch, paths, links, body, issue):
    snapshot = review_facts(body=body, pull_fields={"head_branch": branch, "closes": links}).snapshot
    assert linked_issue(snapshot, REPO_ID, paths) == issue


@table(
    ("diff", "expected"),
    {
        "specs and Markdown": (changes(changed("specs/GH1/a.png"), changed("README.MD")), True),
        "with code": (changes(changed("README.md"), changed()), False),
        "code renamed to Markdown": (changes(changed("a.md", previous_filename="a.py")), False),
        "with files that GitHub does not list": (changes(changed("a.md"), total=3_001), False),
    },
)
def test_which_changes_are_only_a_spec(diff, expected):
    assert is_spec_only(diff) == expected
