"""Files that tools write and nobody reviews line by line."""

import re
from collections.abc import Callable

from domain.repository.owners import path_matcher

_WELL_KNOWN = re.compile(
    r"""(?:^|/)(?:
        package-lock\.json | npm-shrinkwrap\.json | pnpm-lock\.yaml | packages\.lock\.json | go\.sum
      | Package\.resolved | (?:yarn|bun|deno|Cargo|Gemfile|Pipfile|poetry|pdm|uv|pixi|composer)\.lock
      | (?:Podfile|pubspec|flake|mix)\.lock
      | [^/]*\.(?:min\.js|min\.css|js\.map|css\.map|pb\.go) | [^/]*_pb2(?:_grpc)?\.pyi?
    )\Z""",
    re.VERBOSE,
)
_MARKS = {
    "linguist-generated": True,
    "linguist-generated=true": True,
    "linguist-generated=false": False,
    "-linguist-generated": False,
    "!linguist-generated": False,
}


def generated_test(gitattributes: str) -> Callable[[str], bool]:
    """`linguist-generated` decides where it is set, as it does in GitHub's own diff view."""
    rules = [
        (path_matcher(words[0]), _MARKS[word])
        for words in map(str.split, gitattributes.splitlines())
        if words and not words[0].startswith("#")
        for word in map(str.lower, words[1:])
        if word in _MARKS
    ]

    def is_generated(path: str) -> bool:
        marked = (generated for matcher, generated in reversed(rules) if matcher.search(path))
        return next(marked, bool(_WELL_KNOWN.search(path)))

    return is_generated
