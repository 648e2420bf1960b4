"""Faults in a repository's files, located for the person who has to mend them."""

from dataclasses import dataclass
from difflib import get_close_matches

import yaml
from pydantic import ValidationError

from domain.text.compose import code_span, one_line


@dataclass(frozen=True)
class Problem:
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{code_span(self.path)}, line {self.line}: {one_line(self.message)[:500]}"


class BrokenFileError(Exception):
    def __init__(self, path: str, line: int, message: str) -> None:
        self.problem = Problem(path, line, message)
        super().__init__(str(self.problem))


def line_of(root: yaml.Node | None, location: tuple[int | str, ...]) -> int:
    """The line of the deepest key or item on the way to `location` that the document has."""
    line, node = 1, root
    for step in location:
        if isinstance(node, yaml.MappingNode):
            entries = [(key, value) for key, value in node.value if key.value == step]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            entries = [(item, item) for item in node.value[step : step + 1]]
        else:
            entries = []
        if not entries:
            break
        line, node = entries[-1][0].start_mark.line + 1, entries[-1][1]
    return line


def invalid(path: str, root: yaml.Node | None, error: ValidationError) -> BrokenFileError:
    first = error.errors()[0]
    where = code_span(".".join(map(str, first["loc"]))) if first["loc"] else "the file"
    message = {
        "missing": "is missing",
        "model_type": "must be a mapping of keys to values",
        "dict_type": "must be a mapping of keys to values",
    }.get(first["type"], f"is not valid: {first['msg'].removeprefix('Value error, ')}")
    if first["type"] == "literal_error" and isinstance(first["input"], str):
        message += f", not the text {first['input']!r}"
    return BrokenFileError(path, line_of(root, first["loc"]), f"{where} {message}.")


def nearest(word: str, known: list[str]) -> str | None:
    return next(iter(get_close_matches(word.casefold(), known, n=1, cutoff=0.75)), None)
