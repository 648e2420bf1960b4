import asyncio
import json
import os
from datetime import timedelta

import pytest

from harness.cleaning import clean_up
from harness.host import SandboxPolicy
from harness.sessions import session_for
from standins.model.script import Say, Shell
from standins.model.service import Fault
from tests.harness.bench import MODELS, REPLY_USD, on_and_off, only_claude, processes_in, until, write

DETACHING = Shell("setsid nohup sleep 1001 >/dev/null 2>&1 & sleep 1002")


def both_sleep(bench):
    return {"sleep 1001", "sleep 1002"} <= set(processes_in(bench.workspace))


def transcribed(bench, text):
    """Claude Code writes its transcript a moment after the events."""
    return any(text.encode() in path.read_bytes() for path in bench.session().transcripts.rglob("*.jsonl"))


async def test_a_resumed_turn_remembers_and_pays_only_for_itself(bench):
    await bench.probe("echo kept > ~/note", prompt="First.", session_key="key")
    elsewhere = bench.root / "elsewhere"
    elsewhere.mkdir()
    bench.script(Shell("cat ~/note"), Say("Done."))
    outcome = await bench.run("Second.", workspace=elsewhere, session_key="key", resume=True)

    last = bench.model.conversations[-1]
    assert (last.prompts, last.outputs[0].text.strip()) == (["First.", "Second."], "kept")
    assert outcome.cost.usd == pytest.approx(2 * REPLY_USD[bench.harness])

    [note] = await bench.probe("cat ~/note", prompt="Afresh.", session_key="key")
    assert bench.model.conversations[-1].prompts == ["Afresh."]
    assert "kept" not in note


async def test_the_budget_starts_afresh_on_resuming(bench):
    budget = 2.5 * REPLY_USD[bench.harness]
    bench.script(Shell("true"))
    assert (await bench.run(session_key="key", max_budget_usd=budget)).limit == "budget"
    await bench.probe("true", session_key="key", resume=True, max_budget_usd=budget)


async def test_the_session_is_written_before_the_first_model_call_and_is_never_shared(bench):
    stored = []
    bench.model.script = lambda _: stored.append(json.loads(bench.session().file.read_text())) or Say("Done.")
    hold = bench.model.hold()
    first = asyncio.create_task(bench.run(session_key="key"))
    await hold.arrived.wait()
    second = await bench.run(session_key="key")
    assert clean_up(bench.state_dir, timedelta(0)) == []
    hold.release()

    assert (await first).text == "Done."
    assert (second.failure.message, second.failure.transient) == ("Another turn is using this session.", True)
    [record] = stored
    assert set(record) == {"version", "session_key", "session_id", "cwd", "updated_at", "runtime"}
    runtime = {"harness": bench.harness, "model": MODELS[bench.harness], "max_budget_usd": 10}
    assert record["runtime"] == {**runtime, "timeout_seconds": 3600}


@pytest.mark.parametrize("damage", ["missing", "garbled"])
async def test_a_lost_transcript_sends_the_caller_back_to_the_start(bench, damage):
    await bench.run(session_key="key")
    [transcript] = bench.session().transcripts.rglob("*.jsonl")
    assert bench.session().resumable()
    transcript.unlink() if damage == "missing" else transcript.write_text("garbled\n")

    failure = (await bench.run(session_key="key", resume=True)).failure
    assert "start afresh" in failure.message
    assert failure.transient
    assert bench.session().resumable() is None


@only_claude
async def test_a_failed_resume_changes_neither_the_model_nor_the_harness(bench):
    await bench.run(session_key="key")
    before = bench.session().read()
    bench.model.fail(Fault(404))
    assert (await bench.run(session_key="key", resume=True, model="mistyped")).failure
    bench.harness = "codex"
    assert "belongs to claude" in (await bench.run(session_key="key", resume=True)).failure.message
    assert bench.session().resumable() == before


@on_and_off
async def test_cancelling_leaves_no_process_and_a_session_that_resumes(bench, sandboxed):
    bench.policy = SandboxPolicy(enabled=sandboxed)
    bench.script(DETACHING)
    running = asyncio.create_task(bench.run("First.", session_key="key"))
    await until(lambda: both_sleep(bench))
    while running.cancel():
        await asyncio.wait([running], timeout=0.01)

    assert running.cancelled()
    assert processes_in(bench.workspace) == []
    await bench.probe(session_key="key", resume=True)
    assert bench.model.conversations[-1].prompts[0] == "First."


async def test_cancelling_at_once_calls_no_model(bench):
    running = asyncio.create_task(bench.run())
    await asyncio.sleep(0)
    running.cancel()
    await asyncio.wait([running])
    assert (bench.model.exchanges, processes_in(bench.workspace)) == ([], [])


async def test_cancelling_during_a_model_call_still_reports_what_was_spent(bench):
    hold = bench.model.hold()
    running = asyncio.create_task(bench.run())
    await hold.arrived.wait()
    running.cancel()
    await asyncio.wait([running])
    assert bench.events[-1].cost.usd > 0
    assert processes_in(bench.workspace) == []


@pytest.mark.parametrize("sandbox", ["on", "off"])
async def test_everything_dies_with_the_parent_and_the_session_resumes(bench, sandbox):
    bench.script(DETACHING)
    parent = await bench.start_command(
        "--prompt", "prompt.md", "--session-key", "key", OZFLOW_SANDBOX=sandbox
    )
    await until(lambda: both_sleep(bench) and transcribed(bench, "First prompt."))
    parent.kill()
    await parent.wait()
    survivors = []
    bench.model.script = lambda _: survivors.append(processes_in(bench.workspace)) or Say("Resumed.")

    assert (await bench.run("Go on.", session_key="key", resume=True)).text == "Resumed."
    assert not any("sleep" in command for command in survivors[0])
    assert processes_in(bench.workspace) == []
    assert bench.model.conversations[-1].prompts[0] == "First prompt."


def test_no_two_keys_share_a_name_and_none_leaves_the_folder(tmp_path):
    keys = ["a/b-1", "a-b/1", "a-b-1", "A-b-1", "..", ".", "../../x", "", "é" * 300, "é" * 301]
    sessions = [session_for(tmp_path, key) for key in keys]
    assert len({session.name.lower() for session in sessions}) == len(keys)
    assert {session.workspace.resolve().parent for session in sessions} == {tmp_path / "workspaces"}


def test_cleaning_up_removes_what_is_old_and_follows_no_link(tmp_path):
    outside = write(tmp_path / "outside" / "file", "kept")
    old, recent, bare = (session_for(tmp_path / "state", key) for key in ("old", "recent", "bare"))
    for session in (old, recent):
        with session.locked():
            write(session.file, "{}")
            write(session.home / "cache" / "module", "").parent.chmod(0o500)
    for session in (old, recent, bare):
        write(session.workspace / "file", "").with_name("link").symlink_to(outside.parent)
    for path in (old.folder, bare.workspace, recent.workspace):
        os.utime(path, (0, 0))

    assert clean_up(tmp_path / "state", timedelta(days=7)) == ["bare", "old"]
    left = {path.name for path in tmp_path.glob("state/*/*")}
    assert left == {"recent", "recent.d", "recent.lock", "recent.session.json"}
    assert outside.read_text() == "kept"
