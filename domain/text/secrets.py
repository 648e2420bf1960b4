"""Credentials never leave in an agent's words."""

import re
from collections.abc import Iterable

REDACTED = "[redacted]"
# A shorter value would match ordinary words.
_SHORTEST_SECRET = 8
_CREDENTIAL = re.compile(
    r"""
      -----BEGIN[ A-Z]{0,40}PRIVATE\ KEY[ A-Z]{0,10}-----
        (?:(?:[\s>]|\\[nr]){0,40}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,200}+){0,8}+
        (?:(?:[\s>"',+]|\\[nr]){0,40}[A-Za-z0-9+/=]{16,}+)++
        (?:(?:[\s>"',A-Za-z0-9+/=]|\\[nr]){0,120}+-----END[ A-Z]{0,60}-----)?
    | (?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:
        gh[pousr]_[\w.-]{20,}+
      | github_pat_\w{20,}+
      | (?:sk|wk)-(?=[\w.-]{0,60}[A-Z\d])[\w.-]{20,}+
      | [sr]k_live_\w{16,}+
      | lin_api_\w{20,}+
      | (?:npm_|hf_)[A-Za-z0-9]{30,}+
      | (?:glpat|xox[abeprs]|pypi(?=-Ag))-[\w-]{16,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b
      | AIza[\w-]{35}
      | (?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}+
    )
    # A password in an address, unless it is a placeholder, or a port with a query behind it.
    | (?<=://)[^\s/:@]{0,100}+:(?![{<]|\$[{(A-Z]|\d++[?\#])[^\s/@]{6,}+(?=@)
    """,
    re.VERBOSE | re.ASCII,
)


def redact(text: str) -> str:
    """Remove whatever looks like a credential."""
    return _CREDENTIAL.sub(REDACTED, text)


def redact_known(text: str, secrets: Iterable[str]) -> str:
    """Remove the deployment's own secrets, whatever they look like."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, REDACTED)
    return text
