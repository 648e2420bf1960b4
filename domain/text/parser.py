"""markdown-it, set to read as GitHub does."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import table


class Parser(MarkdownIt):
    def __init__(self, *, html: bool, without: list[str]) -> None:
        super().__init__("commonmark", {"html": html})
        self.disable(without)
        # GitHub tries a table last, so a fence or quote whose first line holds a `|` stays what it is.
        self.block.ruler.before("lheading", "late_table", table, {"alt": ["paragraph"]})

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """GitHub drops an unsafe address after parsing, so the link is still a link."""
        return True
