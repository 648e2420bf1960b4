"""What a reader would get from a body, judged from its HTML and not by the gate's own patterns."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": True}).enable("table")
_FROM_MARKDOWN = {
    *("p", "a", "em", "strong", "code", "pre", "br", "hr", "blockquote", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_MENTION = re.compile(r"(?<![A-Za-z0-9])@[A-Za-z0-9]")


class Rendered(HTMLParser):
    def __init__(self, body):
        super().__init__()
        self.text, self.code, self.links, self.tags, self.hidden, self.mentions = "", [], [], [], [], []
        self._in_code = False
        environment = {}
        self.feed(_MARKDOWN.render(body, environment))
        self.hidden += environment.get("references", ())
        self.foreign_tags = [tag for tag in self.tags if tag not in _FROM_MARKDOWN]
        self.has_open_fence = not _MARKDOWN.render(f"{body}\n\nend").endswith("<p>end</p>\n")
        self.text = self.text.replace("\N{ZERO WIDTH SPACE}", "").strip()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._in_code = tag == "code"
        if tag == "a":
            self.links.append(dict(attrs).get("href"))

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        self.text += data
        if self._in_code:
            self.code.append(data)
        else:
            self.mentions += _MENTION.findall(data)

    def handle_comment(self, data):
        self.hidden.append(data)

    handle_decl = handle_pi = unknown_decl = handle_comment
