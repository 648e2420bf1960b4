import asyncio
import base64
import fcntl
import os
import shutil
import stat
import sys

import pytest

from activities.errors import FinalError, TransientError
from activities.git import refs
from activities.git.cache import GitCache
from tests.activities.git.desk import LINES, RECEIVE, files_under, shell

MANY_FILES = {f"src/folder{index}/file": f"{index}\n" for index in range(100)}
# A commit, a file, and the trees of the root, `src` and one folder.
ONE_CHANGE = 5

ANOTHER_WORKER = """
import asyncio, os, sys
from pathlib import Path
from pydantic import SecretStr
from activities.git import cache, command, commits

async def main(folder, repo_id, site, name, commit):
    remote = command.Remote(site, name, SecretStr(os.environ["TOKEN"]))
    async with cache.GitCache(Path(folder), 10**9).open(int(repo_id), remote) as git:
        await commits.fetch(git, commit)
        await git.run("read-tree", commit)

asyncio.run(main(*sys.argv[1:]))
"""


async def packed(directory):
    """Every transfer is stored as a pack, with the bases of its deltas, which at most doubles its count."""
    counts = dict(
        line.split(": ") for line in (await shell("git count-objects -v", directory)).decode().splitlines()
    )
    return int(counts["in-pack"])


async def files_held(desk):
    return (await shell("git cat-file --batch-all-objects --batch-check", desk.cached)).count(b" blob ")


async def traffic(desk, work, *where, **how):
    before = await packed(desk.cached), await packed(desk.repo.git.path)
    assert (await desk.push(work, *where, **how)).commit
    return await packed(desk.cached) - before[0], await packed(desk.repo.git.path) - before[1]


async def worker_mid_fetch(desk):
    held = desk.github.faults.hold("POST", "git-upload-pack", repo=desk.repo)
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", ANOTHER_WORKER, desk.cache_folder, str(desk.repo.id)),
        *(desk.github.base_url, desk.repo.full_name, desk.repo.branch("main")),
        env={**os.environ, "TOKEN": desk.github.as_app(desk.repo).token},
    )
    await held.arrived.wait()
    return worker, held


def put_git_on_path(monkeypatch, folder, script):
    (folder / "bin").mkdir()
    (git := folder / "bin" / "git").write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{git.parent}{os.pathsep}{os.environ['PATH']}")


async def test_only_what_changed_travels_after_the_first_push(new_desk):
    desk = await new_desk(MANY_FILES)
    await desk.push(await desk.work("echo x >> src/folder0/file"))
    assert await files_held(desk) == 2

    fetched, sent = await traffic(desk, await desk.work("echo x >> src/folder1/file"))
    assert fetched <= 2 * ONE_CHANGE
    assert sent == ONE_CHANGE

    recorded = await desk.maintainer.commit("main", {"src/folder2/file": "moved\n"})
    await desk.maintainer.commit("main", {"src/folder3/file": "moved again\n"})
    work = await desk.work("echo x >> src/folder4/file", on=recorded)
    fetched, sent = await traffic(desk, work, "fresh", is_new=True)
    assert fetched <= 2 * ONE_CHANGE
    assert sent == ONE_CHANGE

    work = await desk.work("echo x >> src/folder5/file", on=desk.repo.branch("fresh"))
    await desk.maintainer.commit("fresh", {"src/folder6/file": "theirs\n"})
    fetched, sent = await traffic(desk, work, "fresh")
    assert fetched <= 4 * ONE_CHANGE
    assert sent == ONE_CHANGE


async def test_a_push_does_not_need_another_branchs_version_of_a_file(desk):
    other = await desk.maintainer.commit("other", {"a.txt": f"{LINES}other\n"})
    await desk.push(await desk.work(on=other), "other")
    assert (await desk.push(await desk.work("echo x >> a.txt"))).commit == desk.head


async def test_a_failed_negotiation_is_retried_and_does_not_move_every_file(new_desk, monkeypatch):
    desk = await new_desk(MANY_FILES)
    work = await desk.work(on=desk.head)
    await desk.maintainer.commit("work", {"b.txt": "b\n"})
    push = refs.push

    async def push_into_a_fault(*arguments, **options):
        desk.github.faults.fail("POST", "git-upload-pack", repo=desk.repo)
        await push(*arguments, **options)

    with monkeypatch.context() as patched:
        patched.setattr(refs, "push", push_into_a_fault)
        with pytest.raises(TransientError):
            await desk.push(work, "fresh", is_new=True)
    assert await files_held(desk) == 1
    assert (await desk.push(work, "fresh", is_new=True, attempt=2)).commit


async def test_the_token_of_a_private_repository_reaches_no_file_and_no_command_line(new_desk, monkeypatch):
    desk = await new_desk(private=True)
    work = await desk.work("echo x >> a.txt")
    commands = desk.folder / "commands"
    # git's own trace shows the commands that it starts, too.
    put_git_on_path(monkeypatch, desk.folder, f"export GIT_TRACE={commands}")
    desk.github.faults.fail("POST", RECEIVE, repo=desk.repo)
    with pytest.raises(TransientError) as failure:
        await desk.push(work)
    assert (await desk.push(work, attempt=2)).commit == desk.head

    assert "remote-http" in commands.read_text()
    written = b"".join(path.read_bytes() for path in [commands, *files_under(desk.cache_folder)])
    written += failure.value.message.encode()
    for token in desk.github.credentials.tokens:
        assert token.encode() not in written
        assert base64.b64encode(f"x-access-token:{token}".encode()) not in written
    assert stat.S_IMODE(desk.cache_folder.stat().st_mode) == 0o700


async def test_the_machines_git_configuration_is_ignored(desk, monkeypatch):
    (desk.folder / ".gitconfig").write_text(
        "[commit]\ngpgSign = true\n[apply]\nwhitespace = fix\n[core]\nbroken"
    )
    monkeypatch.setenv("HOME", str(desk.folder))
    monkeypatch.setenv("GIT_INDEX_FILE", str(desk.folder / "absent" / "index"))
    assert (await desk.push(await desk.work())).commit == desk.head


async def test_the_least_recently_used_repository_makes_room(new_desk):
    noise = "head -c 100000 /dev/urandom > noise.bin"
    oldest, middle, newest = desks = [await new_desk() for _ in range(3)]
    for desk in desks:
        desk.cache = GitCache(desk.cache_folder, 400_000)
    await middle.push(await middle.work(noise))
    await oldest.push(await oldest.work(noise))
    await middle.push(await middle.work())
    await newest.push(await newest.work(noise))

    assert not oldest.cached.exists()
    assert newest.cached.exists()
    assert sum(path.stat().st_size for path in files_under(newest.cache_folder)) <= 400_000


async def test_the_limit_holds_after_a_failure_too(desk):
    desk.cache = GitCache(desk.cache_folder, 0)
    desk.github.faults.fail("POST", RECEIVE, repo=desk.repo)
    with pytest.raises(TransientError):
        await desk.push(await desk.work())
    assert not desk.cached.exists()


async def test_a_fetch_that_outlives_its_killed_worker_is_waited_for_and_cleared_away(desk):
    work = await desk.work()
    worker, held = await worker_mid_fetch(desk)
    worker.kill()
    await worker.wait()
    (desk.cached / "shallow.lock").touch()
    with desk.cached.with_suffix(".lock").open() as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    held.release()

    assert (await desk.push(work)).commit == desk.head
    assert (await desk.history())[-1].tree == work.tree


async def test_another_process_neither_shares_nor_evicts_a_repository_in_use(desk, new_desk):
    other = await new_desk()
    other.cache = GitCache(desk.cache_folder, 0)
    worker, held = await worker_mid_fetch(desk)
    calls = len(desk.github.calls(desk.repo, git=True))
    pushing = asyncio.create_task(desk.push(await desk.work()))

    await other.push(await other.work())
    assert (desk.cached.exists(), other.cached.exists()) == (True, False)
    assert not any(call.kind == "git" for call in desk.github.calls(desk.repo, git=True)[calls:])
    held.release()
    assert await worker.wait() == 0
    assert (await pushing).commit == desk.head


async def test_a_cancelled_push_frees_the_repository(desk):
    work = await desk.work()
    held = desk.github.faults.hold("POST", "git-upload-pack", repo=desk.repo)
    pushing = asyncio.create_task(desk.push(work))
    await held.arrived.wait()
    pushing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await pushing
    held.release()
    assert (await desk.push(work)).commit == desk.head


async def test_a_git_that_is_too_old_or_missing_is_named(desk, monkeypatch):
    work = await desk.work()
    put_git_on_path(monkeypatch, desk.folder, '[ "$1" = --version ] && echo git version 2.9.5 && exit')
    with pytest.raises(FinalError, match=r"needs git 2\.\d+ or newer.*2\.9\.5"):
        await desk.push(work)
    monkeypatch.setenv("PATH", str(desk.folder))
    with pytest.raises(FinalError, match="git is not installed"):
        await desk.push(work)
