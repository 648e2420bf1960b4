import asyncio
import shutil
import textwrap

import pytest

from activities.errors import FinalError, TransientError
from activities.git import refs
from domain.commits import run_trailer
from standins.github.git import ZERO_SHA
from tests.activities.git.desk import LINES, RECEIVE, SECRET, Work

EDIT_LINE_10 = "sed 's/^line 10$/ours/' a.txt > b; mv b a.txt"
WORKFLOW = ".github/workflows/ci.yml"


@pytest.fixture
def after_the_look(monkeypatch):
    """Runs an action between our first look at the branch and our push."""

    def arrange(action):
        look, pending = refs.branch_head, [action]

        async def look_then_act(*arguments):
            head = await look(*arguments)
            if pending:
                await pending.pop()()
            return head

        monkeypatch.setattr(refs, "branch_head", look_then_act)

    return arrange


@pytest.mark.parametrize("diff", ["", "-C -C"], ids=["plain", "with renames and copies"])
async def test_every_kind_of_change_arrives_byte_for_byte(new_desk, diff):
    desk = await new_desk(
        {
            ".gitattributes": "*.txt whitespace=error\n*.bat -text\n",
            "crlf.bat": b"one\r\ntwo\r\n",
            "latin1.txt": b"caf\xe9\n",
            "logo.bin": bytes(range(256)) * 8,
            "icon.bin": b"\0icon",
            "old/name.txt": LINES.upper(),
            "doomed.txt": "bye\n",
            "becomes-a-folder": "file\n",
            "becomes-a-link": "text\n",
            "tool.sh": "true\n",
        }
    )
    work = await desk.work(
        r"""
        cp icon.bin copy.bin; cp a.txt copy.txt
        chmod +x tool.sh; printf 'true\n' > new.sh; chmod +x new.sh
        ln -s ../outside link; rm becomes-a-link; ln -s a.txt becomes-a-link
        printf '\000\377' >> logo.bin; printf '\000\001' > new.bin
        printf 'three\r\n' >> crlf.bat; printf 'th\351 \t\n\n\nno newline' >> latin1.txt
        rm doomed.txt becomes-a-folder; mkdir becomes-a-folder a b; : > becomes-a-folder/empty
        mv old/name.txt 'b/new name.txt'
        for name in 'a/a' '-rf' 'héllo 世界' 'quo"te\' ':(glob)*' "$(printf 'tab\tand\nnewline')"; do
            echo odd > "./$name"
        done
        """,
        diff=diff,
    )
    receipt = await desk.push(work)

    commit = (await desk.history())[-1]
    assert (commit.sha, commit.tree, commit.parents) == (receipt.commit, work.tree, [work.parent])


async def test_a_submodule_can_be_added_and_moved(desk):
    for digit in "12":
        work = await desk.work(f"mkdir -p lib; git update-index --add --cacheinfo 160000,{digit * 40},lib")
        await desk.push(work)
        assert (await desk.repo.git.tree(desk.head))["lib"].oid == digit * 40


@pytest.mark.parametrize("branch", ["fix(ui)-x", "#12;$(id)&'a'\"b\"", "修正/ветка", "-x", "wide\u3000"])
async def test_any_legal_branch_name_works(desk, branch):
    parent = await desk.maintainer.commit(branch, {"b.txt": "b\n"})
    await desk.maintainer.commit(f"other/refs/heads/{branch}", {"c.txt": "c\n"})
    receipt = await desk.push(await desk.work(on=parent), branch)
    assert receipt.commit == desk.repo.branch(branch) != parent


async def test_a_new_branch_starts_at_the_recorded_commit_though_the_base_moved(desk):
    work = await desk.work(on=desk.repo.branch("main"))
    moved = await desk.maintainer.commit("main", {"a.txt": "rewritten\n"})
    await desk.push(work, "fresh", is_new=True)

    [commit] = await desk.history("fresh")
    assert (commit.parents, commit.changes) == ([work.parent], {"new.txt": "A"})
    assert desk.repo.branch("main") == moved


async def test_commits_that_arrived_meanwhile_are_kept_and_merged_three_way(desk):
    work = await desk.work(EDIT_LINE_10)
    theirs = await desk.maintainer.commit("work", {"a.txt": LINES.replace("line 8\n", "theirs\n")})
    receipt = await desk.push(work)

    assert (await desk.history())[-1].parents == [theirs]
    assert (await desk.read("a.txt")).decode() == LINES.replace("line 8", "theirs").replace("line 10", "ours")
    assert "arrived meanwhile" in receipt.remark


async def test_what_a_force_push_removed_stays_removed(desk):
    work = await desk.work()
    theirs = await desk.maintainer.commit("work", {"other.txt": "x\n"}, parent=desk.repo.branch("main"))
    await desk.push(work)

    first, ours = await desk.history()
    assert (first.sha, ours.changes) == (theirs, {"new.txt": "A"})


async def test_a_push_that_loses_a_race_goes_on_top_of_the_winner(desk, after_the_look):
    work = await desk.work()
    after_the_look(lambda: desk.maintainer.commit("work", {"theirs.txt": "x\n"}))
    await desk.push(work)
    assert [list(each.changes) for each in await desk.history()] == [
        ["work.txt"],
        ["theirs.txt"],
        ["new.txt"],
    ]


async def test_a_branch_deleted_at_the_last_moment_is_not_brought_back(desk, after_the_look):
    work = await desk.work()
    after_the_look(lambda: desk.repo.git.set_refs({"refs/heads/work": ZERO_SHA}))
    receipt = await desk.push(work)

    assert desk.head is None
    assert "has been deleted" in receipt.diverted
    assert await desk.follow_offer(receipt, work.parent, "git write-tree") == work.tree


async def test_a_conflict_leaves_the_branch_alone_and_goes_to_a_side_branch(desk):
    work = await desk.work(EDIT_LINE_10)
    theirs = await desk.maintainer.commit("work", {"a.txt": LINES.replace("line 10", "theirs")})
    receipt = await desk.push(work)

    assert (desk.head, receipt.commit) == (theirs, None)
    assert "conflicts" in receipt.diverted
    assert "on the branch `oz-agent/respond-pr-7-" in receipt.diverted
    assert await desk.follow_offer(receipt, work.parent, "git write-tree") == work.tree
    assert await desk.push(work, attempt=2) == receipt


async def test_a_change_that_somebody_made_meanwhile_is_not_pushed_anywhere(desk):
    work = await desk.work(EDIT_LINE_10)
    await desk.maintainer.commit("work", {"a.txt": LINES.replace("line 10", "ours")})
    before = desk.repo.git.refs
    assert "already has this change" in (await desk.push(work)).diverted
    assert desk.repo.git.refs == before


@pytest.mark.parametrize("moved_before", [False, True], ids=["in place", "reapplied"])
@pytest.mark.parametrize("moved_after", [False, True], ids=["on top", "buried"])
async def test_a_retry_after_a_lost_answer_and_a_lost_cache_makes_no_second_commit(
    desk, moved_before, moved_after
):
    work = await desk.work()
    if moved_before:
        await desk.maintainer.commit("work", {"before.txt": "x\n"})
    desk.github.faults.apply_then_fail("POST", RECEIVE, repo=desk.repo)
    with pytest.raises(TransientError):
        await desk.push(work)
    ours = (await desk.history())[-1]
    assert ours.changes == {"new.txt": "A"}
    if moved_after:
        await desk.maintainer.commit("work", {"new.txt": None}, "Take it back")
    head = desk.head
    shutil.rmtree(desk.cache_folder)

    assert (await desk.push(work, attempt=2)).commit == ours.sha
    assert desk.head == head


async def test_somebody_elses_commit_does_not_pass_for_ours_by_quoting_the_trailer(desk):
    work = await desk.work()
    message = f"Pretend\n\n{run_trailer(desk.request(work).run_id)}"
    theirs = await desk.maintainer.commit("work", {"theirs.txt": "x\n"}, message)
    assert (await desk.push(work)).commit == desk.head != theirs


async def test_an_expired_token_is_renewed_by_the_retry(desk):
    await desk.push(await desk.work("echo 1 > first.txt"))
    desk.github.expire_tokens(desk.repo)
    work = await desk.work()
    with pytest.raises(TransientError):
        await desk.push(work)
    assert (await desk.push(work, attempt=2)).commit == desk.head


async def test_a_lasting_fault_ends_the_retries(desk):
    desk.github.faults.fail("*", "info/refs", repo=desk.repo)
    with pytest.raises(FinalError, match=r"git failed.*502"):
        await desk.push(await desk.work(), attempt=20)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        (f"echo 'on: push' >> {WORKFLOW}", WORKFLOW),
        (f"mv {WORKFLOW} elsewhere.yml", WORKFLOW),
        ("mv a.txt .github/workflows/a.yml", ".github/workflows/a.yml"),
        ("mkdir -p .GitHub/Oz; echo 'version: 1' > .GitHub/Oz/new.yml", "new.yml"),
        ("rm -r .github; ln -s widgets .github", "`.github`"),
    ],
)
async def test_a_protected_path_is_refused_and_the_offer_recovers_the_work(new_desk, script, named):
    desk = await new_desk({WORKFLOW: "name: ci\n"})
    work = await desk.work(f"{script}; printf '\\000\\r\\n' > also.bin", diff="-M")
    before = desk.repo.git.refs
    receipt = await desk.push(work)

    assert "may not touch" in receipt.diverted
    assert named in receipt.diverted.partition("It touches")[2].partition("\n")[0]
    assert all(ref.startswith("refs/ozflow/") for ref, _ in desk.repo.git.refs.items() - before.items())
    recovered = await desk.follow_offer(
        receipt, work.parent, "git apply --cached changes.patch; git write-tree"
    )
    assert recovered == work.tree


async def test_a_role_that_is_limited_to_some_paths_may_touch_no_other(desk):
    only = ["specs/GH7/product.md"]
    spec = "mkdir -p specs/GH7; echo spec > specs/GH7/product.md"
    refused = await desk.push(await desk.work(f"{spec}; echo x >> a.txt"), only=only)
    assert "It touches `a.txt`." in refused.diverted
    assert (await desk.push(await desk.work(spec), only=only)).commit == desk.head


def adding(path):
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n"
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        ("", "changes nothing"),
        ("I have made the change.\n", "does not apply"),
        ("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-never there\n+x\n", "does not apply"),
        (adding("../outside"), "does not apply"),
        (adding(".git/config"), "does not apply"),
        (adding("widgets/../.github/workflows/x.yml"), "does not apply"),
        (
            "diff --git a/x b/x\nnew file mode 100644\nGIT binary patch\nliteral 9000000000\n",
            "exceed 100 MiB",
        ),
    ],
)
async def test_a_patch_that_cannot_be_used_is_explained(desk, patch, reason):
    work = Work(desk.head, patch.encode())
    assert reason in (await desk.push(work)).diverted
    assert desk.head == work.parent


async def test_the_patch_is_kept_when_github_has_forgotten_its_parent(desk):
    receipt = await desk.push(Work("1" * 40, adding("x").encode()))
    assert "no longer has" in receipt.diverted
    assert await desk.follow_offer(receipt, desk.head, "git apply changes.patch; cat x") == "x"


@pytest.mark.parametrize("where", ["text", "binary", "beside a workflow", "indented key"])
async def test_our_own_secret_is_pushed_nowhere(desk, where):
    script = {
        "text": f"echo {SECRET} > leak",
        "binary": f"printf '\\000{SECRET}' > leak",
        "beside a workflow": f"mkdir .github/workflows; printf '\\000{SECRET}' > {WORKFLOW}",
        "indented key": f"echo '{textwrap.indent(desk.github.private_key, '  ')}' > leak",
    }[where]
    before = desk.repo.git.refs
    with pytest.raises(FinalError, match="own secrets"):
        await desk.push(await desk.work(script))
    assert desk.repo.git.refs == before


async def test_a_protected_branch_is_refused_in_githubs_words(desk):
    desk.repo.protected_branches.add("work")
    work = await desk.work()
    receipt = await desk.push(work)
    assert "Protected branch update failed" in receipt.diverted
    assert await desk.follow_offer(receipt, work.parent, "git write-tree") == work.tree


async def test_a_rule_of_signed_commits_is_explained_and_the_patch_shown(desk):
    desk.repo.requires_signatures = True
    receipt = await desk.push(await desk.work())
    assert "cannot sign commits" in receipt.diverted
    assert "+done" in receipt.diverted


async def test_a_branch_name_that_cannot_be_had_is_explained_and_the_commit_kept(desk):
    await desk.maintainer.commit("oz-agent", {"b.txt": "b\n"})
    work = await desk.work()
    receipt = await desk.push(work, "oz-agent/implement-issue-7", is_new=True)
    assert "'refs/heads/oz-agent' exists" in receipt.diverted
    assert await desk.follow_offer(receipt, work.parent, "git write-tree") == work.tree


async def test_concurrent_pushes_to_one_repository_all_land(desk):
    works = [await desk.work(f"echo {index} > file{index}") for index in range(4)]
    receipts = await asyncio.gather(*map(desk.push, works))

    landed = {commit.sha: commit.changes for commit in (await desk.history())[1:]}
    assert landed == {receipt.commit: {f"file{index}": "A"} for index, receipt in enumerate(receipts)}
