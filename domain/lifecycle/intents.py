"""What a mention on an issue plainly asks for. Anything less plain is left to the issue's labels."""

import re

from domain.commands import mention_pattern, spoken_text
from domain.events import Role

_COURTESY = r"(?:[\s,:]*+(?:please|pls|kindly|now|(?:can|could|would|will) you|go ahead and)\b)*+[\s,:/]*+"
_OBJECTION = (
    r"(?:stop|cancel|abort|halt|pause|wait|hold (?:on|off)|never ?mind|do(?:n.t| not) (?:start|implement))\b"
)
_ASKS = {
    # Triage also answers questions, which a run that writes code has no business with.
    Role.TRIAGE: r"(?:re-?)?triage\b|(?:how|what|why|which|where|when|who|is|are|does|did|should)\b"
    r"(?! about| don)[^?]{0,500}\?",
    # "Create a pull request from the spec" names a spec without asking for one.
    Role.SPEC: r"spec\b|(?:(?:re)?write|create|draft|prepare|make|generate|revise|update|work on)"
    r"(?: (?!(?:by|for|from|in|of|per|to|with|code|it|this|that|what|\w+ing)\b)[\w-]+){0,5}"
    r" spec(?:s|ification)?\b",
    Role.IMPLEMENT: r"implement\b|(?:fix|build) (?:this|it)\b|work on\b|open a (?:pr|pull request)\b",
}


def intent(body: str, handles: tuple[str, ...]) -> Role | None:
    spoken = spoken_text(body)
    return next((role for role, words in _ASKS.items() if _follows_mention(words, spoken, handles)), None)


def objects(body: str, handles: tuple[str, ...]) -> bool:
    return _follows_mention(_OBJECTION, spoken_text(body), handles)


def _follows_mention(words: str, spoken: str, handles: tuple[str, ...]) -> bool:
    return bool(re.search(rf"(?i){mention_pattern(handles)}{_COURTESY}(?:{words})", spoken))
