"""Fills a prompt's template."""

import re
from collections.abc import Mapping, Sequence

_PLACEHOLDER = re.compile(r"\{\{([^{}]+)\}\}")


def render(
    template: str, variables: Mapping[str, str], context: Sequence[str], knowledge: Sequence[str]
) -> str:
    """In one pass, so that no value is searched for placeholders. Unknown names stay as written."""
    known = "\n\n---\n\n".join(body.strip() for body in knowledge if body.strip())
    sections = {
        "CONTEXT_SECTION": "\n\n".join(text.strip() for text in (*context, known) if text.strip()),
        "KNOWLEDGE_SECTION": known,
    }
    values = {**variables, **{name: text or variables.get(name, "") for name, text in sections.items()}}
    prompt = _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)
    if known and sections.keys().isdisjoint(_PLACEHOLDER.findall(template)):
        return f"{prompt.rstrip()}\n\n## Knowledge\n\n{known}\n"
    return prompt
