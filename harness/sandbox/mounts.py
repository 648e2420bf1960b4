"""Decides what the sandbox's file system holds. Whatever is not named here does not exist in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

SYSTEM = (
    *map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")),
    # Not all of /etc, which is where services keep their secrets.
    *(
        Path("/etc", name)
        for name in (
            *(
                "alternatives",
                "ld.so.cache",
                "ld.so.conf",
                "ld.so.conf.d",
                "passwd",
                "group",
                "nsswitch.conf",
            ),
            *("hosts", "localtime", "os-release", "protocols", "services", "mime.types", "fonts"),
            *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
            *("pki/tls/certs", "pki/tls/cert.pem", "pki/ca-trust"),
        )
    ),
)
SYSTEM_HIDDEN = tuple(map(Path, ("/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var")))


@dataclass(frozen=True)
class Mount:
    path: Path
    access: Literal["read", "write", "hide"]
    source: Path
    """The path on the host, with its links resolved."""


def lay_out(readable: Mapping[Path, Path], writable: Iterable[Path], hidden: Iterable[Path]) -> list[Mount]:
    """Outer paths first, so that the innermost rule decides. `readable` maps paths to their sources."""
    shown = {path: Mount(path, "read", source) for path, source in readable.items()}
    shown |= {path: Mount(path, "write", path) for path in writable}
    mounts = dict(shown)
    for secret in sorted(hidden):
        for mount in shown.values():
            if secret.is_relative_to(mount.source):
                path = mount.path / secret.relative_to(mount.source)
                if _innermost(mounts.values(), path).access != "hide":
                    mounts[path] = Mount(path, "hide", secret)
    return sorted([*mounts.values(), *_pins(mounts)], key=lambda mount: mount.path)


def _pins(mounts: Mapping[Path, Mount]) -> set[Mount]:
    """A mount point cannot be renamed. Any other folder could move a secret from under the next mask."""
    return {
        Mount(folder, "write", folder)
        for path in mounts
        for folder in path.parents
        if folder not in mounts and _innermost(mounts.values(), folder).access == "write"
    }


def _innermost(mounts: Iterable[Mount], path: Path) -> Mount:
    around = (mount for mount in mounts if path.is_relative_to(mount.path))
    return max(around, key=lambda mount: mount.path, default=Mount(path, "hide", path))


def is_readable(mounts: Iterable[Mount], path: Path) -> bool:
    return _innermost(mounts, path).access == "read"
