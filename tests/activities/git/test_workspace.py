"""A local agent's checkout, and the patch that is taken from whatever it leaves there."""

import pytest

from activities.errors import FinalError
from activities.git.cache import GitCache
from activities.git.workspace import check_out, take_patch
from activities.github.client import RepositoryClient
from tests.activities.git.desk import Work, shell


async def patch_after(desk, script, cache_bytes=10**9):
    cache, workspace, index = (
        GitCache(desk.folder / "checkouts", cache_bytes),
        desk.folder / "w",
        desk.folder / "i",
    )
    remote = await RepositoryClient(desk.app, desk.request(Work("", b"")).subject).remote(renew=False)
    async with cache.open(desk.repo.id, remote) as git:
        await check_out(git, desk.head, desk.repo.branch("main"), workspace, index)
    await shell(script, workspace)
    async with cache.open(desk.repo.id, remote) as git:
        return await take_patch(git, desk.head, workspace, index)


async def changes_by(desk, patch):
    await desk.push(Work(desk.head, patch))
    return sorted((await desk.history())[-1].changes)


async def test_attributes_change_nothing_that_the_agent_did_not(new_desk):
    rules = ("* text=auto", "*.bat text eol=crlf", "*.c text ident", "*.psd filter=lfs")
    attributes = "\n".join([*rules, "*.ini working-tree-encoding=UTF-16"])
    files = {
        "dos.c": b"/* $Id: old $ */\r\n",
        "run.bat": b"one\r\ntwo\n",
        "art.psd": b"pointer\n",
        "a.ini": b"x\n",
    }
    desk = await new_desk({".gitattributes": attributes, **files})
    script = r"""touch *; listed=$(git status --short); test -z "$listed"; printf 'three\r\n' >> run.bat"""

    assert await changes_by(desk, await patch_after(desk, script)) == ["run.bat"]
    assert await desk.read("run.bat") == b"one\r\ntwo\nthree\r\n"


async def test_nothing_that_the_agent_plants_is_run_even_after_the_cache_was_emptied(desk):
    script = f"""
        git log --oneline refs/work/base..HEAD | grep -q Change
        printf '#!/bin/sh\\ntouch {desk.folder}/ran\\n' > ../program; chmod +x ../program
        git init -q nested; echo inner > nested/file; git -C nested add file; git -C nested commit -qm inner
        mkdir linked; echo 'gitdir: ../nested/.git' > linked/.git; echo linked > linked/file
        echo '* filter=x diff=x' > .gitattributes; echo more >> a.txt; git commit -qam committed
        chmod 0 a.txt; mkdir piped; mkfifo piped/.gitignore
        for repository in . nested; do
            for key in core.fsmonitor filter.x.clean diff.x.textconv diff.external; do
                git -C $repository config $key {desk.folder}/program
            done
            mkdir -p $repository/.git/hooks; cp ../program $repository/.git/hooks/post-index-change
        done
    """
    patch = await patch_after(desk, script, cache_bytes=0)

    assert await changes_by(desk, patch) == [".gitattributes", "a.txt", "linked/file", "nested/file"]
    assert not (desk.folder / "ran").exists()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            "mkdir -p build/x; truncate -s 300000000 build/x/huge",
            "300 MB of changed files .* mostly in `build`",
        ),
        ("ln -s a.txt .gitmodules", "git cannot take the agent's files: .*gitmodules"),
    ],
    ids=["too large", "a path that git refuses"],
)
async def test_files_that_make_no_patch_fail_for_good_and_say_why(desk, script, words):
    with pytest.raises(FinalError, match=words):
        await patch_after(desk, script)
