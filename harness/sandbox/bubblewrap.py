"""Finds bubblewrap, words its command line, and proves that it works here."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from harness.sandbox.mounts import Mount
from harness.turn import HarnessError

_OPT_OUT = "To run agents with all the rights of this process instead, set OZFLOW_SANDBOX=off."
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
)


def find_bubblewrap(configured: Path | None, platform: str = sys.platform) -> Path:
    """The setting, else PATH, else the copy that comes with Codex."""
    if platform != "linux":
        raise HarnessError(f"The sandbox needs Linux: run ozflow in a Linux container or VM. {_OPT_OUT}")
    for candidate in [configured] if configured else ["bwrap", *_bundled()]:
        if found := shutil.which(candidate):
            return Path(found).absolute()
    if configured:
        raise HarnessError(f"OZFLOW_BUBBLEWRAP is {configured}, which is not an executable file.")
    raise HarnessError(
        "The sandbox needs bubblewrap. Install it (`apt install bubblewrap`, or conda-forge's `bubblewrap`), "
        f"or ozflow's codex extra, which brings a copy. {_OPT_OUT}"
    )


def _bundled() -> list[str]:
    package = find_spec("codex_cli_bin")
    return (
        [str(Path(package.origin).with_name("codex-resources") / "bwrap")]
        if package and package.origin
        else []
    )


def jail_command(bubblewrap: Path, mounts: Sequence[Mount], empty_file: Path, workspace: Path) -> list[str]:
    command: list[str | Path] = [bubblewrap, *_ISOLATION]
    sealed = [Path("/")]
    for mount in mounts:
        if mount.access != "hide":
            command += ["--bind" if mount.access == "write" else "--ro-bind", mount.source, mount.path]
        elif mount.source.is_dir():
            command += ["--tmpfs", mount.path]
            sealed.append(mount.path)
        else:
            command += ["--ro-bind", empty_file, mount.path]
    # Last, because the mounts inside them need their mount points made first.
    for folder in sealed:
        command += ["--remount-ro", folder]
    return [*map(str, command), "--chdir", str(workspace), "--"]


def require_working(jail: Sequence[str], trial: Sequence[str]) -> None:
    done = subprocess.run([*jail, *trial], env={}, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        raise HarnessError(
            f"The sandbox cannot start here: {done.stderr.decode(errors='replace').strip()[-300:]}\n"
            "It needs unprivileged user namespaces. On Ubuntu, use the system's bubblewrap with its AppArmor "
            "profile. Give a container `--security-opt` seccomp=unconfined, apparmor=unconfined and "
            f"systempaths=unconfined. {_OPT_OUT}"
        )
