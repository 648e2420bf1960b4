"""Which paths an agent's change may touch, and what it may not hold."""

from collections.abc import Sequence

from domain.text.secrets import redact_known

PATCH_FILE = "changes.patch"
PATCH_BYTES = 50_000_000
PROTECTED = (".github/workflows/", ".github/oz/", ".github/issue-triage/", ".github/STAKEHOLDERS")
_PLAIN_FILE, _ABSENT = "100644", "000000"
_KEY_LINE = 64


def forbidden_paths(modes: dict[str, str], only: list[str] | None) -> list[str]:
    """Takes the git mode that each changed path ends up with."""
    if only is not None:
        return [
            path for path, mode in modes.items() if path not in only or mode not in (_PLAIN_FILE, _ABSENT)
        ]
    return [path for path in modes if _is_protected(path)]


def path_rule(only: list[str] | None) -> str:
    """Told to the agent beforehand, and to the maintainer if the agent did it anyway."""
    if only is not None:
        return f"The change may touch only {' and '.join(f'`{path}`' for path in only)}."
    return f"The change may not touch {', '.join(f'`{path}`' for path in PROTECTED)}."


def holds_secret(text: str, secrets: Sequence[str]) -> bool:
    """A key is also known by any line of its body, since a patch or an indent breaks up the whole."""
    lines = [line for secret in secrets for line in secret.splitlines() if len(line) >= _KEY_LINE]
    return redact_known(text, [*secrets, *lines]) != text


def _is_protected(path: str) -> bool:
    # A symlink in place of a parent folder would do as well, and some checkouts ignore letter case.
    folder = f"{path.casefold()}/"
    guarded = (f"{each.casefold().rstrip('/')}/" for each in PROTECTED)
    return any(folder.startswith(each) or each.startswith(folder) for each in guarded)
