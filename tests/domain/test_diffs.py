import os
import re
import subprocess
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domain.diffs import DIFF_CHARACTERS, Anchor, fill_patches
from tests.domain.builders import PATCH, changed, changes, table

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café.py") for form in ("NFC", "NFD"))
AWKWARD_LINES = [
    *("a", "b", "c", "", " ", "-- a/x", "++ b/x", "--- a/x", "+++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x"),
    *("\\ No newline at end of file", "page\fbreak", "line\u2028separator", "carriage\rreturn", "é"),
]
LINES = st.lists(st.sampled_from(AWKWARD_LINES), max_size=25)


@pytest.fixture(scope="module")
def git_patch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diff")
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}

    def patch(old, new):
        (folder / "old").write_bytes(old.encode())
        (folder / "new").write_bytes(new.encode())
        command = ["git", "diff", "--no-index", "--unified=1", "old", "new"]
        output = subprocess.run(command, cwd=folder, env=environment, capture_output=True).stdout.decode()
        return "@@ " + output.partition("\n@@ ")[2].removesuffix("\n")

    return patch


@settings(max_examples=80)
@given(old=LINES, new=LINES, ending=st.sampled_from(["\n", "\r\n"]), ends_open=st.booleans())
def test_every_line_that_git_shows_is_numbered_and_anchored_as_in_the_file(
    git_patch, old, new, ending, ends_open
):
    new = [*new, "last"]
    patch = git_patch(
        "".join(line + ending for line in old), ending.join(new) + ("" if ends_open else ending)
    )
    diff = changes(changed("f", patch))
    headers = re.findall(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", patch, re.MULTILINE)
    for side, tag, lines, column in (("LEFT", "OLD", old, 0), ("RIGHT", "NEW", new, 2)):
        shown = [int(h[column]) + step for h in headers for step in range(int(h[column + 1] or 1))]
        expected = {number: lines[number - 1] for number in shown}
        placed = {number: diff.place("f", side, number, number) for number in range(len(lines) + 2)}
        assert {number: place.lines[0] for number, place in placed.items() if place} == expected
        annotated = re.findall(rf"^\[[^]]*{tag}:(\d+)[^]]*\] .(.*)$", diff.annotated(), re.MULTILINE)
        assert {int(number): text for number, text in annotated} == expected


def test_the_agent_sees_each_lines_numbers():
    renamed = changed("new name.py", PATCH, status="renamed", previous_filename="old.py")
    assert changes(renamed).annotated().splitlines()[:5] == [
        '=== "new name.py" (renamed from "old.py")',
        "@@ ",
        "[OLD:1,NEW:1]  one",
        "[OLD:2] -two",
        "[NEW:2] +TWO",
    ]


def test_a_range_comes_with_its_lines_and_neighbours():
    placed = changes().place("src/app.py", "RIGHT", 2, 3)
    assert placed.anchor == Anchor(path="src/app.py", side="RIGHT", line=3, start_line=2)
    assert (placed.before, placed.lines, placed.after) == ("one", ["TWO", "extra"], "three")
    assert changes().place("src/app.py", "LEFT", 2, 2).anchor.start_line is None


@table(
    ("side", "start", "end"),
    {
        "between hunks": ("RIGHT", 10, 10),
        "across hunks": ("RIGHT", 3, 22),
        "past a hunk's end": ("RIGHT", 4, 5),
        "only on the other side": ("LEFT", 4, 4),
        "backwards": ("RIGHT", 3, 2),
        "negative": ("RIGHT", -1, -1),
    },
)
def test_these_ranges_have_no_place(side, start, end):
    assert changes().place("src/app.py", side, start, end) is None


@table(
    ("paths", "written", "meant"),
    {
        "git's prefix": (["x.py"], "b/x.py", "x.py"),
        "dot": (["x.py"], "./x.py", "x.py"),
        "slash": (["x.py"], "/x.py", "x.py"),
        "a real folder a": (["x.py", "a/x.py"], "a/x.py", "a/x.py"),
        "git's prefix on a real folder a": (["x.py", "a/x.py"], "b/a/x.py", "a/x.py"),
        "an unchanged file in a real folder a": (["x.py", "a/y.py"], "a/x.py", None),
        "spaces": (["my docs/a b.md"], "my docs/a b.md", "my docs/a b.md"),
        "written composed": ([DECOMPOSED], COMPOSED, DECOMPOSED),
        "written decomposed": ([COMPOSED], DECOMPOSED, COMPOSED),
        "both forms exist": ([COMPOSED, DECOMPOSED], COMPOSED, COMPOSED),
        "other case": (["x.py"], "X.py", None),
    },
)
def test_which_file_a_path_means(paths, written, meant):
    file = changes(*map(changed, paths)).find(written)
    assert (file and file.filename) == meant


def test_an_old_name_leads_to_the_new_one_unless_another_file_took_it():
    moved = changed("new.py", status="renamed", previous_filename="old.py")
    assert changes(moved).place("old.py", "LEFT", 2, 2).anchor.path == "new.py"
    assert changes(changed("old.py"), moved).find("old.py").filename == "old.py"


@table(
    ("file", "why"),
    {
        "ordinary": (changed(), None),
        "pure rename": (changed(patch=None, status="renamed", previous_filename="old.py"), None),
        "binary": (changed("logo.png", None, status="added"), "binary or empty"),
        "generated": (changed("web/package-lock.json"), "generated"),
        "no patch": (changed(patch=None, changes=9_000), "GitHub gives no diff for it"),
        "hunk cut short": (changed(patch="@@ -1,3 +1,3 @@\n a"), "its diff is malformed"),
        "hunk too long": (changed(patch="@@ -0,0 +1 @@\n+a\n+b"), "its diff is malformed"),
        "no hunk": (changed(patch="something else"), "its diff is malformed"),
    },
)
def test_what_the_agent_is_not_shown_is_listed_with_a_reason(file, why):
    diff = changes(file)
    assert diff.unread.get(file.filename) == why
    assert (f"not shown: {why}" in diff.annotated()) == (why is not None)


def test_a_huge_file_does_not_crowd_out_the_rest_and_unlisted_files_are_counted():
    huge = changed("huge.py", f"@@ -0,0 +1 @@\n+{'x' * (DIFF_CHARACTERS - 20)}")
    diff = changes(huge, changed(), total=3_005)
    assert (list(diff.unread), diff.unlisted) == (["huge.py"], 3_003)


def section(path, blobs, hunk):
    return f"diff --git a/{path} b/{path}\nindex {blobs} 100644\n--- a/{path}\n+++ b/{path}\n{hunk}\n"


def test_missing_patches_come_from_the_whole_diff_but_take_no_comments():
    rows = {
        "one.py": ("1111111..aaaaaaa", "a", "@@ -1 +1 @@\n-one\n+same"),
        "twin.py": ("2222222..aaaaaaa", "a", "@@ -1 +1 @@\n-two\n+same"),
        "gone.py": ("ccccccc..0000000", "c", "@@ -1 +0,0 @@\n-diff --git a/x b/x"),
    }
    whole = "".join(section(path, blobs, hunk) for path, (blobs, _, hunk) in rows.items())
    listed = [changed(path, None, changes=2, sha=row[1] * 40) for path, row in rows.items()]
    filled = fill_patches([*listed, changed("absent.py", None, changes=2), changed()], whole)
    assert [file.patch for file in filled] == [*(row[2] for row in rows.values()), None, PATCH]
    assert changes(*filled).place("one.py", "RIGHT", 1, 1) is None
