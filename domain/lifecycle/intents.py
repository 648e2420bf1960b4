"""What a mention on an issue plainly asks for. Anything less plain is left to the issue's labels."""

import re

from domain.commands import spoken_text
from domain.events import Role

_COURTESY = r"(?:[\s,:]*+(?:please|pls|kindly|now|(?:can|could|would|will) you|go ahead and)\b)*+[\s,:/]*+"
_ASKS = {
    Role.TRIAGE: r"(?:re-?)?triage\b",
    Role.SPEC: r"spec\b|(?:write|create|draft|prepare|make|generate)\b[^.?!\n]{0,30}\bspec(?:s|ification)?\b",
    Role.IMPLEMENT: r"implement\b|(?:fix|build) (?:this|it)\b|work on\b|open a (?:pr|pull request)\b",
}


def intent(body: str, handles: tuple[str, ...]) -> Role | None:
    spoken, mention = spoken_text(body), rf"@(?:{'|'.join(map(re.escape, handles))})(?:\[bot\])?"
    asked = (
        role for role, words in _ASKS.items() if re.search(rf"(?i){mention}{_COURTESY}(?:{words})", spoken)
    )
    return next(asked, None)
