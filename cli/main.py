"""The `ozflow` command. Each subcommand imports what it needs, so that `--help` stays quick."""

from typing import Annotated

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
def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Stay up afterwards, to browse the Temporal UI.")
    ] = False,
) -> None:
    """Watch the real service work against stand-ins and a scripted agent. Needs no credentials."""
    from cli.demo import run_demo

    raise typer.Exit(run_demo(keep))
