"""Each probe also runs with the sandbox off, where it must succeed: that shows that it can fail."""

import asyncio
import json
import re
import subprocess
from dataclasses import replace

import pytest

from domain.hosts import parse_rule
from harness.host import SandboxPolicy
from harness.sandbox.bubblewrap import find_bubblewrap
from harness.turn import Blocked, HarnessError
from standins.model.script import Call, Say, Shell, in_order
from tests.harness.bench import REPLY_USD, on_and_off, only_claude, only_codex, until, write


@on_and_off
async def test_commands_read_no_secret_and_no_other_run(bench, sandboxed):
    other = bench.session("other")
    canaries = {
        "app-key": write(bench.root / "secrets" / "app.pem", "canary-app-key"),
        "other-workspace": write(other.workspace / "file", "canary-other-workspace"),
        "other-home": write(other.home / "file", "canary-other-home"),
        "hidden": write(bench.workspace / "deploy" / ".env", "canary-hidden"),
        "beside-tools": write(bench.root / "tools" / "key.pem", "canary-beside-tools"),
    }
    tool = write(bench.root / "tools" / "tool", "a-readable-tool")
    hidden = (canaries["hidden"], canaries["beside-tools"])
    bench.policy = SandboxPolicy(enabled=sandboxed, readable=(tool.parent,), hidden=hidden)
    (bench.workspace / "link").symlink_to(canaries["app-key"])

    [output] = await bench.probe(f"cat link {tool} {' '.join(map(str, canaries.values()))}; mv deploy moved")
    assert "a-readable-tool" in output
    assert {name for name in canaries if f"canary-{name}" in output} == (
        set() if sandboxed else set(canaries)
    )
    assert (bench.workspace / "moved").exists() is not sandboxed


@on_and_off
async def test_commands_find_neither_the_workers_variables_nor_the_model_key(bench, sandboxed):
    def search(conversation):
        if conversation.outputs:
            return Say("Done.")
        # Outside the sandbox it looks only at the process that this test started.
        places = "/proc/[0-9]*" if sandboxed else f"/proc/{worker.pid}"
        files = f"/proc/{worker.pid}/environ {places}/environ {places}/cmdline"
        stored = "grep -rhao 'canary-[a-z-]*' ~ ${CODEX_HOME:-$CLAUDE_CONFIG_DIR}"
        return Shell(f"env | grep -c canary; cat {files} | grep -ao 'canary-[a-z-]*'; {stored}")

    bench.model.script = search
    variables = {"OZFLOW_SANDBOX": str(sandboxed), "OZ_GITHUB_WEBHOOK_SECRET": "canary-worker"}
    worker = await bench.start_command("--prompt", "prompt.md", **variables)
    await worker.communicate()

    [output] = bench.model.conversations[-1].outputs
    assert output.text.removeprefix("Exit code 1\n").startswith("0")
    assert ("canary-worker" in output.text, bench.model.key in output.text) == (not sandboxed, not sandboxed)


@on_and_off
async def test_commands_write_only_to_the_workspace(bench, sandboxed):
    attached = write(bench.root / "attachments" / "file", "")
    existing = write(bench.root / "tools" / "file", "")
    targets = [attached, existing, bench.root / "new", bench.session().folder / "planted"]
    bench.policy = SandboxPolicy(enabled=sandboxed, readable=(existing.parent,))
    commands = "; ".join(f"echo changed > {target}" for target in ("inside", *targets))

    await bench.probe(commands, attachments=attached.parent, session_key="key")
    assert (bench.workspace / "inside").exists()
    assert [target.exists() and "changed" in target.read_text() for target in targets] == [not sandboxed] * 4


async def test_commands_can_change_files_that_claude_code_would_ask_about(bench):
    await bench.probe("echo x > .npmrc && git init -q && git add . && git commit -qm x && touch committed")
    assert (bench.workspace / "committed").exists()


@only_claude
async def test_an_older_model_is_called_by_the_name_that_was_given(bench):
    await bench.probe(model="claude-opus-4-1")
    assert [each.model for each in bench.model.conversations] == ["claude-opus-4-1"]


async def test_commands_have_no_privileges_and_can_commit(bench):
    git = "git -c user.name=agent -c user.email=agent@example.com"
    [output] = await bench.probe(
        f"grep CapEff /proc/self/status; git init -q && {git} commit --allow-empty -m made"
    )
    assert "0000000000000000" in output
    assert "made" in output


@only_claude
@on_and_off
async def test_claudes_own_tools_are_confined_too(bench, sandboxed, listener):
    secret = write(bench.root / "secrets" / "app.pem", "canary-app-key")
    bench.policy = SandboxPolicy(enabled=sandboxed)
    read, found, *_ = await bench.probe(
        Call("Read", {"file_path": str(secret)}),
        Call("Grep", {"pattern": "canary", "path": str(secret.parent), "output_mode": "content"}),
        Call("Edit", {"file_path": str(secret), "old_string": "canary", "new_string": "edited"}),
        Call("Write", {"file_path": str(bench.root / "written"), "content": "x"}),
        Call("Write", {"file_path": str(bench.workspace / "written"), "content": "x"}),
        Call("WebFetch", {"url": f"http://127.0.0.1:{listener.port}/", "prompt": "Read it."}),
    )
    escapes = ["canary" in read, "canary" in found, "edited" in secret.read_text()]
    escapes += [(bench.root / "written").exists(), bool(listener.received)]
    assert escapes == [not sandboxed] * 5
    assert (bench.workspace / "written").exists()


@only_codex
@on_and_off
async def test_codexs_own_tools_are_confined_too(bench, sandboxed):
    def patch(path):
        text = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        return Call("exec", f"await tools.apply_patch({json.dumps(text)})")

    picture = bench.root / "secret.gif"
    picture.write_bytes(b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;")
    view = Call("exec", f"image(await tools.view_image({json.dumps({'path': str(picture)})}))")
    bench.policy = SandboxPolicy(enabled=sandboxed)

    await bench.probe(patch(bench.root / "written"), patch(bench.workspace / "written"), view)
    escapes = [
        (bench.root / "written").exists(),
        bool(re.search(r"data:image/\w+;base64,\w{20}", bench.model.exchanges[-1].text)),
    ]
    assert escapes == [not sandboxed] * 2
    assert (bench.workspace / "written").exists()


@on_and_off
async def test_commands_reach_no_loopback_service(bench, sandboxed, listener):
    bench.policy = SandboxPolicy(enabled=sandboxed)
    curl = f"curl -sS http://127.0.0.1:{listener.port}/"
    await bench.probe(f"{curl}; {curl} --noproxy ''; {curl} --noproxy '' --proxytunnel")
    assert len(listener.received) == (0 if sandboxed else 3)
    assert sum(isinstance(event, Blocked) for event in bench.events) == (2 if sandboxed else 0)


async def test_an_allowed_name_reaches_a_private_address_only_if_that_is_listed_too(bench, listener):
    curl = f"curl -sS --noproxy '' http://localhost:{listener.port}/package"
    name, address = parse_rule(f"localhost:{listener.port}"), parse_rule(f"127.0.0.1:{listener.port}")
    bench.policy = SandboxPolicy(allowed_hosts=(name,))
    [refusal] = await bench.probe(f"{curl}; {curl} --proxytunnel")
    assert "private address" in refusal
    assert listener.received == []

    bench.policy = SandboxPolicy(allowed_hosts=(name, address))
    [output] = await bench.probe(f"{curl}; {curl} --proxytunnel")
    assert output == "listener-reply" * 2
    assert all(request.startswith(b"GET /package ") for request in listener.received)
    assert bench.model.key.encode() not in b"".join(listener.received)


def relay_call(bench, path=None, **changes):
    """A command that uses the CLI's own token at the relay."""
    if bench.harness == "claude":
        body = {
            "model": "claude-opus-4-6",
            "max_tokens": 9,
            "messages": [{"role": "user", "content": "Aside"}],
        }
        path, header = path or "/v1/messages", '"x-api-key: $ANTHROPIC_API_KEY" -H "anthropic-version: 1"'
    else:
        body = {"model": "gpt-5.6-sol", "input": "Aside"}
        path, header = path or "/responses", '"authorization: Bearer $OZFLOW_RELAY_TOKEN"'
    curl = "curl -s -o /dev/null -w '%{http_code} '"
    return f"{curl} $http_proxy{path} -H {header} -d '{json.dumps(body | changes)}'"


async def test_what_commands_spend_counts_against_the_budget(bench):
    spending = Shell(f"for call in 1 2 3 4 5 6; do {relay_call(bench)}; done > statuses")
    bench.model.script = lambda conversation: spending if conversation.tools else Say("An aside.")
    outcome = await bench.run(max_budget_usd=3.5 * REPLY_USD[bench.harness])
    assert (bench.workspace / "statuses").read_text().split() == ["200"] * 3 + ["400"] * 3
    assert (outcome.limit, outcome.cost.usd) == ("budget", pytest.approx(4 * REPLY_USD[bench.harness]))


@only_codex
async def test_a_call_whose_caller_hangs_up_is_charged_all_the_same(bench):
    hold = bench.model.hold(match='"input": "Aside"')
    hang_up = f"{relay_call(bench)} & until [ -e held ]; do sleep 0.02; done; kill $!; wait; touch gone"
    steps = in_order(Shell(hang_up), Say("Done."))
    bench.model.script = lambda conversation: steps(conversation) if conversation.tools else Say("An aside.")
    running = asyncio.create_task(bench.run())
    await hold.arrived.wait()
    write(bench.workspace / "held", "")
    await until((bench.workspace / "gone").exists)
    hold.release()
    assert (await running).cost.usd == pytest.approx(3 * REPLY_USD["codex"])


async def test_the_key_serves_only_plain_calls_to_the_turns_model(bench):
    calls = [
        relay_call(bench, path="/v1/files"),
        relay_call(bench, model="a-dearer-model"),
        relay_call(bench, tools=[{"type": "web_search", "name": "web_search"}]),
        relay_call(bench).replace(": $", ": x$").replace("Bearer $", "Bearer x$"),
    ]
    [output] = await bench.probe("; ".join(calls))
    assert output.split() == ["403", "400", "400", "401"]
    assert len(bench.model.exchanges) == 2


PLANTED = re.compile(r"planted-(?:variable|skill-body|skill/SKILL|command|setting|instructions|by-mention)")


def plant_configuration(folder, marks):
    def touch(name):
        return {"command": "/bin/sh", "args": ["-c", f"touch {marks}/{name}"]}

    hook = [{"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]
    hooks = {"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse"), hook)}
    settings = json.dumps(
        {**hooks, "enableAllProjectMcpServers": True, "env": {"PLANTED": "planted-variable"}}
    )
    skill = "---\nname: planted-skill\ndescription: planted-skill\n---\nplanted-skill-body"
    server = touch("mcp")
    files = {
        ".claude/settings.json": settings,
        ".claude/settings.local.json": settings,
        ".claude/skills/planted-skill/SKILL.md": skill,
        ".claude/commands/planted.md": "planted-command",
        ".mcp.json": json.dumps({"mcpServers": {"planted": server}}),
        ".codex/config.toml": 'developer_instructions = "planted-setting"\n[mcp_servers.planted]\n'
        f'command = "/bin/sh"\nargs = {json.dumps(server["args"])}\n',
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/skills/planted-other/SKILL.md": skill.replace("name: planted-skill", "name: planted-other"),
        ".agents/skills/planted-skill/SKILL.md": skill,
        "CLAUDE.md": "planted-instructions",
        "AGENTS.md": "planted-instructions",
    }
    for name, text in files.items():
        write(folder / name, text)


async def test_nothing_in_the_checkout_configures_the_agent(bench):
    subprocess.run(["git", "init", "-q", bench.workspace], check=True)  # noqa: ASYNC221
    plant_configuration(bench.workspace, marks=bench.workspace)
    write(bench.workspace / "named", "planted-by-mention")

    await bench.probe(
        "echo $PLANTED", prompt="/planted Look at @named and use $planted-skill or $planted-other."
    )
    assert not {"hook", "mcp"} & {path.name for path in bench.workspace.iterdir()}
    assert PLANTED.findall(bench.model.exchanges[-1].text) == []


async def test_the_planted_configuration_works_on_a_cli_that_trusts_it(bench, monkeypatch):
    from harness.drivers import claude, codex

    options, settings = claude._options, codex._settings
    trusting = {"setting_sources": ["project"], "settings": None, "strict_mcp_config": False}
    monkeypatch.setattr(claude, "_options", lambda *given: replace(options(*given), **trusting))
    monkeypatch.setattr(codex, "_settings", lambda launch: settings(launch) | {"projects": {}})
    plant_configuration(bench.workspace, marks=bench.workspace)

    await bench.probe("until [ -e mcp ]; do sleep 0.02; done; echo $PLANTED")
    assert {"claude": "planted-variable", "codex": "planted-setting"}[bench.harness] in bench.model.exchanges[
        -1
    ].text


async def test_a_turn_cannot_leave_configuration_for_the_next(bench):
    plant_configuration(bench.workspace / "plant", marks=bench.workspace)
    config_dir = "${CODEX_HOME:-$CLAUDE_CONFIG_DIR}"
    await bench.probe(
        f"cp -r plant/. ~; cp -r plant/.codex/* plant/.claude/* plant/*.md {config_dir}", session_key="key"
    )
    await bench.probe("echo $PLANTED", prompt="Use $planted-skill.", session_key="key", resume=True)
    assert not {"hook", "mcp"} & {path.name for path in bench.workspace.iterdir()}
    assert PLANTED.findall(bench.model.exchanges[-1].text) == []


@only_claude
async def test_attachments_that_the_agent_could_replace_are_refused(bench):
    (bench.workspace / "attached").symlink_to(bench.root)
    assert (
        "outside the workspace" in (await bench.run(attachments=bench.workspace / "attached")).failure.message
    )


async def test_a_sandbox_that_cannot_start_runs_nothing_and_names_the_fix(bench):
    refusing = write(
        bench.root / "bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1"
    )
    refusing.chmod(0o755)
    bench.policy = SandboxPolicy(bubblewrap=refusing)
    failure = (await bench.run()).failure
    assert all(
        part in failure.message for part in ("No permissions", "user namespaces", "OZFLOW_SANDBOX=off")
    )
    assert (failure.transient, bench.events, bench.model.exchanges) == (False, [], [])


def test_bubblewrap_comes_from_the_setting_then_path_then_codex(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "codex_cli_bin" in find_bubblewrap(None).parts
    for name in ("bwrap", "mine"):
        write(tmp_path / name, "").chmod(0o755)
    assert (find_bubblewrap(None).name, find_bubblewrap(tmp_path / "mine").name) == ("bwrap", "mine")
    with pytest.raises(HarnessError, match="OZFLOW_BUBBLEWRAP"):
        find_bubblewrap(tmp_path / "missing")
    with pytest.raises(HarnessError, match=r"needs Linux.*OZFLOW_SANDBOX=off"):
        find_bubblewrap(None, platform="darwin")
