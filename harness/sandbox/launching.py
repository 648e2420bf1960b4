"""Prepares a turn's folders, its environment, and the command that confines its CLI."""

import os
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.folders import remove_tree
from harness.host import SandboxPolicy
from harness.sandbox import entry, guard
from harness.sandbox.bubblewrap import find_bubblewrap, jail_command, require_working
from harness.sandbox.mounts import SYSTEM, SYSTEM_HIDDEN, Mount, is_readable, lay_out
from harness.sessions import Session
from harness.turn import HarnessError, Turn

RELAY_PORT = 28417
"""In the sandbox's own network, where every port is free."""

_PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
_BARE_PYTHON = (str(_PYTHON), "-I", "-S")
_ENTRY = Path(entry.__file__).resolve()
_GIT_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "ozflow"), ("EMAIL", "agent@ozflow.invalid"))
}
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True)
class Cli:
    program: Path
    package: Path
    """The folder that holds the program and whatever else it runs."""
    transcript_folder: str
    """Its name in the CLI's configuration folder."""
    tools: tuple[Path, ...] = ()
    sealed: tuple[str, ...] = ()
    """Files in its configuration folder that it reads again during a turn, and that must stay empty."""


@dataclass(frozen=True)
class Confinement:
    command: list[str]
    search_path: list[str]
    config_dir: Path


def confine(cli: Cli, turn: Turn, session: Session, policy: SandboxPolicy) -> Confinement:
    config_dir = _make_folders(session, cli)
    search_path = [folder for folder in (*os.get_exec_path(), *_SYSTEM_PATH) if folder.startswith("/")]
    tools = [str(folder) for folder in cli.tools]
    if not policy.enabled:
        return Confinement([str(cli.program)], [*tools, *search_path], config_dir)
    bubblewrap = find_bubblewrap(policy.bubblewrap)
    mounts = _mounts(cli, turn, session, policy, config_dir)
    empty_file = session.scratch / "empty"
    empty_file.touch()
    jail = jail_command(bubblewrap, mounts, empty_file, turn.workspace)
    require_working(jail, [*_BARE_PYTHON, "-c", ""])
    command = [*jail, *_BARE_PYTHON, str(_ENTRY), guard.LIFELINE_ARGUMENT, str(RELAY_PORT), str(cli.program)]
    visible = [folder for folder in search_path if is_readable(mounts, Path(folder))]
    return Confinement(command, [*tools, *visible], config_dir)


def _make_folders(session: Session, cli: Cli) -> Path:
    remove_tree(session.scratch)
    config_dir = session.scratch / "config"
    for folder in (session.home, session.transcripts, config_dir):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in cli.sealed:
        (config_dir / name).touch()
    (config_dir / cli.transcript_folder).symlink_to(session.transcripts)
    return config_dir


def _mounts(cli: Cli, turn: Turn, session: Session, policy: SandboxPolicy, config_dir: Path) -> list[Mount]:
    hidden = [path.resolve() for path in (*SYSTEM_HIDDEN, *policy.hidden, session.state_dir) if path.exists()]
    # The temporary folder holds the lifelines of other turns.
    if turn.workspace in hidden or Path(tempfile.gettempdir()).resolve().is_relative_to(turn.workspace):
        raise HarnessError(
            f"{turn.workspace} cannot be a workspace: it holds the temporary folder (TMPDIR), "
            "or is the state folder (OZFLOW_STATE_DIR) or hidden from agents."
        )
    # The agent could have replaced a path in the workspace with a link to anything.
    extra = [
        path.absolute() for path in policy.readable if not path.absolute().is_relative_to(turn.workspace)
    ]
    readable = [*SYSTEM, *_python_files(), _ENTRY, cli.package, *extra, *filter(None, [turn.attachments])]
    sources = {path: path.resolve() for path in _outermost(readable, hidden) if path.exists()}
    sources |= {config_dir / name: config_dir / name for name in cli.sealed}
    return lay_out(sources, [turn.workspace, session.home, session.transcripts, config_dir], hidden)


def _python_files() -> list[Path]:
    """Not the whole prefix, which may be ~/.local."""
    return [_PYTHON, Path(sys.base_prefix).resolve() / sys.platlibdir]


def _outermost(paths: Sequence[Path], hidden: Sequence[Path]) -> list[Path]:
    """bubblewrap cannot mount on a link, and what lies in another readable folder shows anyway."""
    return [
        path
        for path in paths
        if set(path.parents).isdisjoint(paths) or not set(path.parents).isdisjoint(hidden)
    ]


def environment(
    confinement: Confinement, session: Session, policy: SandboxPolicy, relay: str
) -> dict[str, str]:
    """Of the worker's own variables, only PATH leaves a trace."""
    proxies = {"http_proxy": relay, "https_proxy": relay, "no_proxy": "127.0.0.1,localhost,::1"}
    proxies |= {name.upper(): value for name, value in proxies.items()}
    return {
        "HOME": str(session.home),
        "PATH": os.pathsep.join(dict.fromkeys(confinement.search_path)),
        "LANG": "C.UTF-8",
        **_GIT_IDENTITY,
        **(proxies if policy.enabled else {}),
        **policy.environment,
    }


def write_launcher(session: Session, lifeline: str) -> Path:
    """The SDKs pass on all of this process's variables, so the program that they start drops them."""
    launcher = session.scratch / "launch"
    command = shlex.join(["/usr/bin/env", "-i", *_BARE_PYTHON, str(Path(guard.__file__).resolve()), lifeline])
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
    launcher.chmod(0o700)
    return launcher
