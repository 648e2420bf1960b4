"""The `ozflow` command. Each subcommand imports what it needs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer(
    help="Coding agents for a GitHub repository's issues and pull requests, run durably on Temporal.\n\n"
    "Settings come from the environment or from a .env file in the current folder.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.command()
def serve() -> None:
    """Run the gateway and a worker; without TEMPORAL_ADDRESS, an embedded Temporal server too."""
    from cli import services

    services.serve()


@app.command()
def gateway() -> None:
    """Run only the webhook gateway, against the cluster at TEMPORAL_ADDRESS."""
    from cli import services

    services.gateway()


@app.command()
def worker() -> None:
    """Run only a worker, against the cluster at TEMPORAL_ADDRESS."""
    from cli import services

    services.worker()


@app.command()
def run(
    role: Annotated[str, typer.Argument(help="triage, spec, implement, review, respond or verify.")],
    subject: Annotated[
        str, typer.Argument(metavar="OWNER/REPO#N", help="An issue or pull request, or its address.")
    ],
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="harness, model, effort, max_turns, max_budget_usd, timeout_seconds, "
            "or request: your own words to the agent.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Run the agent, print the effects, write nothing.")
    ] = False,
    show_prompt: Annotated[
        bool, typer.Option("--show-prompt", help="Print what the agent would get.")
    ] = False,
    skills: Annotated[
        Path | None, typer.Option(help="A folder of skills that replace the built-in ones.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A file to use as .github/oz/config.yml.")] = None,
) -> None:
    """Run one role on an issue or pull request. GITHUB_TOKEN and one agent key are enough."""
    from cli.run.arguments import UsageError, read_arguments

    try:
        arguments = read_arguments(role, subject, param or [], dry_run, show_prompt, skills, config)
        from cli.run.command import run_by_hand

        raise typer.Exit(run_by_hand(arguments))
    except UsageError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(2) from None


@app.command()
def agent(
    text: Annotated[str | None, typer.Argument(help="With --resume: what to tell the agent next.")] = None,
    prompt: Annotated[Path | None, typer.Option(help="The prompt's template file; - reads stdin.")] = None,
    var: Annotated[list[str] | None, typer.Option(help="NAME=VALUE fills {{NAME}}. Repeatable.")] = None,
    context_file: Annotated[
        list[Path] | None, typer.Option(help="A file for {{CONTEXT_SECTION}}, relative to --cwd. Repeatable.")
    ] = None,
    cwd: Annotated[Path | None, typer.Option(help="The workspace; by default, this folder.")] = None,
    harness: Annotated[str | None, typer.Option(help="claude (the default) or codex.")] = None,
    model: Annotated[str | None, typer.Option(help="As the model's API spells it.")] = None,
    max_budget: Annotated[float | None, typer.Option(help="Dollars for this turn; 45 by default.")] = None,
    reasoning_effort: Annotated[
        str | None, typer.Option(help="low, medium, high or xhigh; also max on claude, minimal on codex.")
    ] = None,
    max_turns: Annotated[int | None, typer.Option(help="Claude only; 150 by default.")] = None,
    rollout_budget_tokens: Annotated[int | None, typer.Option(help="Codex only, for --max-budget.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds for this turn; 3600 by default.")] = None,
    session_key: Annotated[str | None, typer.Option(help="Keep the session under this name.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the session of --session-key.")] = False,
    knowledge_dir: Annotated[Path | None, typer.Option(help="Take knowledge from here, not Islo.")] = None,
    knowledge_repo: Annotated[str | None, typer.Option(help="Knowledge about this repository.")] = None,
    knowledge_level: Annotated[str | None, typer.Option(help="Knowledge of this level.")] = None,
    knowledge_tag: Annotated[str | None, typer.Option(help="Knowledge with this tag.")] = None,
    knowledge_query: Annotated[str | None, typer.Option(help="Knowledge that matches this text.")] = None,
    knowledge_id: Annotated[list[str] | None, typer.Option(help="This item too. Repeatable.")] = None,
) -> None:
    """Run one turn of Claude Code or Codex in the sandbox, on a folder. Needs only a model key."""
    from cli.agent.command import run_agent
    from cli.agent.flags import Flags, KnowledgeFlags

    knowledge = KnowledgeFlags(
        folder=knowledge_dir,
        repo=knowledge_repo,
        level=knowledge_level,
        tag=knowledge_tag,
        query=knowledge_query,
        ids=knowledge_id or [],
    )
    flags = Flags(
        text=text,
        prompt=prompt,
        variables=var or [],
        context_files=context_file or [],
        cwd=cwd,
        harness=harness,
        model=model,
        max_budget=max_budget,
        reasoning_effort=reasoning_effort,
        max_turns=max_turns,
        rollout_budget_tokens=rollout_budget_tokens,
        timeout=timeout,
        session_key=session_key,
        resume=resume,
        knowledge=knowledge,
    )
    raise typer.Exit(run_agent(flags))


@app.command()
def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Stay up afterwards, to browse the Temporal UI.")
    ] = False,
    harness: Annotated[
        Literal["oz", "claude", "codex"], typer.Option(help="What runs the scripted agent.")
    ] = "oz",
) -> None:
    """Watch the real service work against stand-ins and a scripted agent. Needs no credentials."""
    from cli.demo import run_demo

    raise typer.Exit(run_demo(keep, harness))
