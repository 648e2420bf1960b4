import asyncio
import os
import time
from datetime import timedelta

from tests.harness.bench import until, write
from worker.disk import host_id, keep_tidy


def test_a_state_folder_keeps_its_own_id(tmp_path):
    assert host_id(tmp_path / "a") == host_id(tmp_path / "a") != host_id(tmp_path / "b")


async def test_old_sessions_workspaces_and_runs_go_and_recent_ones_stay(tmp_path):
    ages = {"sessions/old.d": 15, "workspaces/old": 15, "workspaces/orphan": 15, "runs/old": 5}
    ages |= {"sessions/recent.d": 13, "workspaces/recent": 15, "runs/recent": 3}
    for name, days in ages.items():
        os.utime(write(tmp_path / name / "file", "").parent, (0, time.time() - days * 86400))

    tidying = asyncio.create_task(keep_tidy(tmp_path, timedelta(days=14)))
    await until(lambda: not (tmp_path / "runs/old").exists())
    tidying.cancel()

    assert [name for name in ages if (tmp_path / name).exists()] == [
        name for name in ages if "recent" in name
    ]
