import asyncio
import codecs
import signal
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from typer.testing import CliRunner

from cli.agent.documents import Documents
from cli.agent.flags import KnowledgeFlags
from cli.agent.knowledge import gather
from cli.agent.template import render
from cli.main import app
from settings.harness import AgentCommandSettings
from standins.model.script import Shell
from standins.serving import free_port, serve
from tests.harness.bench import only_claude, only_codex, processes_in, write


@pytest.fixture
def agent(bench, monkeypatch):
    """The command in this process, which saves importing an SDK for every call."""
    for name, value in bench.variables().items():
        monkeypatch.setenv(name, value)
    write(bench.root / "prompt.md", "First prompt.")
    # Only the main thread can take signals, and it has to serve the model.
    monkeypatch.setattr(asyncio.SelectorEventLoop, "add_signal_handler", lambda *_: None)

    async def run(line, *more):
        return await asyncio.to_thread(CliRunner().invoke, app, ["agent", *line.split(), *more])

    return run


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "Give --prompt"),
        ("hello", "Text goes with --resume"),
        ("--resume hello", "needs --session-key"),
        ("--resume --session-key k", "needs the text"),
        ("--resume --session-key k --prompt p.md hello", "not --prompt"),
        ("--resume --session-key k hello", "no session k"),
        ("--prompt missing.md", "Cannot read missing.md"),
        ("--prompt empty.md", "is empty"),
        ("--prompt binary.md", "not UTF-8"),
        ("--prompt p.md --context-file link.md", "leads out of the workspace"),
        ("--prompt p.md --context-file .env", "hidden from agents"),
        ("--prompt p.md --cwd missing", "not a folder"),
        ("--prompt p.md --var NAME", "NAME=VALUE"),
        ("--prompt p.md --harness oz", "claude or codex"),
        ("--prompt p.md --model sonnet", "alias"),
        ("--prompt p.md --knowledge-level high", "--knowledge-level"),
        ("--prompt p.md --reasoning-effort minimal", "effort on claude"),
        ("--prompt p.md --rollout-budget-tokens 5", "Only codex"),
        ("--prompt p.md --max-turns 0", "--max-turns"),
        ("--prompt p.md --max-budget 0", "--max-budget"),
        ("--prompt p.md --max-budget nan", "--max-budget"),
        ("--prompt p.md --timeout -1", "--timeout"),
        ("--prompt p.md --harness codex --max-turns 5", "Only claude"),
        ("--prompt p.md --harness codex --reasoning-effort max", "effort on codex"),
        ("--prompt p.md --harness codex --max-budget 1 --rollout-budget-tokens 5", "one budget"),
        ("--prompt p.md --harness codex --model unheard-of", "has no price"),
    ],
)
def test_a_usage_error_needs_no_key_and_starts_nothing(tmp_path, monkeypatch, line, complaint):
    monkeypatch.chdir(write(tmp_path / "project" / "p.md", "Work.").parent)
    for name, content in {"empty.md": b" \n", "binary.md": b"\x80", ".env": b"A=1"}.items():
        (tmp_path / "project" / name).write_bytes(content)
    (tmp_path / "project" / "link.md").symlink_to(write(tmp_path / "secret", "secret"))

    done = CliRunner().invoke(app, ["agent", *line.split()])
    assert (done.exit_code, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert not (tmp_path / "operator").exists()


def test_a_missing_key_is_named_and_the_workspaces_env_file_is_not_obeyed(tmp_path):
    write(tmp_path / ".env", f"ANTHROPIC_API_KEY=planted\nANTHROPIC_BASE_URL=http://127.0.0.1:{free_port()}")
    done = CliRunner().invoke(app, ["agent", "--prompt", "-"], input="Work.")
    assert done.exit_code == 1
    assert ".env is ignored" in done.stderr
    assert "ANTHROPIC_API_KEY is not set" in done.stderr


def test_a_tracked_env_file_above_the_workspace_is_not_obeyed_either(tmp_path):
    write(tmp_path / ".env", "OZFLOW_SANDBOX=off")
    (tmp_path / "api").mkdir()
    subprocess.run("git init --quiet && git add .env", shell=True, check=True)
    done = CliRunner().invoke(app, ["agent", "--cwd", "api", "--prompt", "-"], input="Work.")
    assert "Ignoring .env" in done.stderr
    assert "sandbox is off" not in done.stderr


def test_help_and_the_harness_import_no_sdk():
    check = (
        "import sys, cli.main; assert 'pydantic' not in sys.modules; import cli.agent.command;"
        "assert not {'claude_agent_sdk', 'openai_codex', 'islo', 'jsonschema'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


@only_claude
async def test_a_prompt_is_filled_and_flags_override_what_the_session_stored(bench, agent):
    (bench.root / "prompt.md").write_bytes(codecs.BOM_UTF8 + b"Fix {{WHAT}}.\r\n{{CONTEXT_SECTION}}")
    (bench.workspace / "REVIEW.md").write_text("Be brief.\r\n", encoding="utf-16")
    start = "--prompt prompt.md --cwd workspace --session-key a/b --reasoning-effort low --var WHAT=x=1"
    first = await agent(f"{start} --context-file REVIEW.md --context-file missing.md --knowledge-tag any")
    assert (first.exit_code, first.stdout) == (0, "Done.\n")
    assert "Going on without knowledge" in first.stderr
    assert "$0.0075" in first.stderr
    stored = bench.session("a/b").read().runtime
    assert (stored.model, stored.max_turns, stored.max_budget_usd) == ("claude-opus-4-6", 150, 45)

    assert (await agent(start)).exit_code == 2
    assert (await agent("--session-key a/b --harness codex --resume more")).exit_code == 2
    bench.script(Shell("pwd"))
    resumed = await agent("--session-key a/b --max-turns 2 --resume {{WHAT}}")
    assert resumed.exit_code == 3
    assert "limit of 2 turns" in resumed.stderr
    assert "--session-key a/b --resume" in resumed.stderr
    asked = bench.model.conversations[-1]
    assert (asked.prompts, asked.effort) == (["Fix x=1.\nBe brief.", "{{WHAT}}"], "low")
    assert asked.outputs[0].text == str(bench.workspace)


@only_codex
async def test_one_kind_of_budget_replaces_the_other_and_a_damaged_session_is_dropped(bench, agent):
    start = "--prompt prompt.md --cwd workspace --session-key key --harness codex"
    write(bench.session().file, "{")
    assert (await agent(start)).exit_code == 0
    assert (await agent("--session-key key --rollout-budget-tokens 9000 --resume more")).exit_code == 0
    stored = bench.session().read().runtime
    assert (stored.model, stored.max_budget_usd, stored.rollout_budget_tokens) == (
        "kimi-k2.7-code",
        None,
        9000,
    )

    write(bench.session().file, "{")
    assert "damaged" in (await agent("--session-key key --resume more")).stderr
    assert not bench.session().file.exists()


@only_claude
async def test_the_key_files_that_the_settings_name_are_hidden_even_in_the_workspace(
    bench, agent, monkeypatch
):
    monkeypatch.setenv("OZ_GITHUB_APP_PRIVATE_KEY", str(write(bench.workspace / "app.pem", "canary-app-key")))
    monkeypatch.chdir(write(bench.workspace / ".env", "SECRET=canary-env").parent)
    bench.script(Shell("cat app.pem .env; echo read"))
    await agent("--prompt ../prompt.md --max-turns 2")
    assert bench.model.conversations[-1].outputs[0].text == "read"


@pytest.mark.parametrize(("harness", "ending"), [("claude", signal.SIGINT), ("codex", signal.SIGTERM)])
async def test_output_streams_and_a_signal_stops_the_turn(bench, ending):
    bench.script(Shell("sleep 1000"))
    command = await bench.start_command("--prompt", "prompt.md")
    assert b"sleep 1000" in await command.stderr.readline()
    command.send_signal(ending)
    assert await command.communicate() == (b"", b"Interrupted.\n")
    assert (command.returncode, processes_in(bench.workspace)) == (130, [])


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{A}} {{B}} {{C}} {{KNOWLEDGE_SECTION}}", "{{B}} \\1 {{C}} k1 {{A}}\n\n---\n\nk2"),
        ("{{CONTEXT_SECTION}}", "file\n\nk1 {{A}}\n\n---\n\nk2"),
        ("Work.\n", "Work.\n\n## Knowledge\n\nk1 {{A}}\n\n---\n\nk2\n"),
    ],
)
def test_a_template_is_filled_in_one_pass(template, expected):
    assert render(template, {"A": "{{B}}", "B": "\\1"}, ["file\n"], ["k1 {{A}}", "k2"]) == expected


def knowledge(tmp_path, settings=None, **wanted):
    warnings = []
    unset = {"folder": None, "repo": None, "level": None, "tag": None, "query": None, "ids": []}
    documents = Documents(tmp_path / "workspace", ())
    settings = AgentCommandSettings(**settings or {})
    return gather(KnowledgeFlags(**unset | wanted), settings, documents, warnings.append), warnings


def test_knowledge_comes_from_a_folder(tmp_path):
    folder = tmp_path / "notes"
    write(
        folder / "a.md", "\ufeff---\r\nlevel: rule\r\ntags: [db, api]\r\nrepo: acme/shop\r\n---\r\nUse SQL."
    )
    write(folder / "deep" / "b.md", "Plain.")
    assert knowledge(tmp_path, folder=folder) == (["Use SQL.", "Plain."], [])
    assert knowledge(tmp_path, folder=folder, tag="db", level="rule", repo="Acme/shop")[0] == ["Use SQL."]
    bodies, [warning] = knowledge(tmp_path, folder=folder, query="plain", ids=["a", "deep/b", "gone"])
    assert bodies == ["Plain.", "Use SQL."]
    assert "gone" in warning
    assert knowledge(tmp_path, folder=tmp_path / "missing")[0] == []


def islo(queries):
    def item(slug):
        dates = dict.fromkeys(("created_at", "updated_at"), "2026-01-01T00:00:00Z")
        kinds = {"level": "procedural", "type": "procedural", "status": "active"}
        return {"id": slug, "slug": slug, "links": [], **dates, **kinds}

    async def token(request):
        if await request.json() != {"access_key": "islo-key"}:
            return JSONResponse({}, 401)
        return JSONResponse({"session_token": "session", "cookie_max_age": 600})

    async def listing(request):
        assert request.headers["authorization"] == "Bearer session"
        queries.append(dict(request.query_params))
        is_first = "cursor" not in request.query_params
        return JSONResponse(
            {"items": [item("one" if is_first else "two")], "next_cursor": "next" if is_first else None}
        )

    async def one(request):
        slug = request.path_params["slug"]
        if slug == "gone":
            return JSONResponse({"code": "RESOURCE_NOT_FOUND", "message": "No such item"}, 404)
        return JSONResponse({**item(slug), "body": f"About {slug}.", "format": "markdown", "metadata": {}})

    routes = [Route("/knowledge", listing), Route("/knowledge/{slug}", one)]
    return Starlette(routes=[Route("/auth/token", token, methods=["POST"]), *routes])


async def test_knowledge_comes_from_islo_and_a_failure_only_warns(tmp_path):
    queries = []
    wanted = {
        "repo": "acme/shop",
        "level": "rule",
        "tag": "db",
        "query": "sql",
        "ids": ["two", "gone", "three"],
    }
    async with serve(islo(queries)) as url:
        settings = {"islo_api_key": "islo-key", "islo_base_url": url}
        bodies, [warning] = await asyncio.to_thread(knowledge, tmp_path, settings, **wanted)
        wrong_key = settings | {"islo_api_key": "wrong"}
        nothing, [refusal] = await asyncio.to_thread(knowledge, tmp_path, wrong_key, tag="db")

    assert bodies == ["About one.", "About two.", "About three."]
    assert queries[0] == {"repository": "acme/shop", "level": "rule", "tag": "db", "q": "sql"}
    assert ("gone" in warning, nothing, "401" in refusal) == (True, [], True)
