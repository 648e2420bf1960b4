import json

from domain.repository.config import DEFAULT_CONFIG
from domain.repository.files import RepositoryFiles
from domain.repository.owners import parse_owners
from tests.domain.builders import table

CONFIG, TAXONOMY = ".github/oz/config.yml", ".github/issue-triage/config.json"
STAKEHOLDERS, CODEOWNERS = ".github/STAKEHOLDERS", ".github/CODEOWNERS"
CLEAN = {
    CONFIG: "version: 1\ntriage:\n  bot_author_allowlist:\n    - '@Other[bot]'\nreview:\n  blocking: true\n",
    TAXONOMY: '{\n  "labels": {\n    "bug": {"color": "#D73A4A", "description": "Défaut"}\n  }\n}\n',
    STAKEHOLDERS: "* @owner\nsrc/ @maintainer @org/team\n",
    ".gitattributes": "gen/** linguist-generated\n",
    "REVIEW.md": "---\nname: review\n---\nBe kind.\n",
}


@table(
    "saved",
    {
        "clean": lambda text: text,
        "byte order mark": lambda text: f"\ufeff{text}",
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
        "trailing spaces": lambda text: text.replace("\n", "  \n"),
        "no last newline": str.rstrip,
    },
)
def test_files_mean_the_same_however_they_were_saved(saved):
    files = RepositoryFiles({path: saved(text) for path, text in CLEAN.items()})
    assert (files.problems, files.config_problem) == ([], None)
    assert (files.config.review.blocking, files.config.triage.bot_author_allowlist) == (True, ["other[bot]"])
    assert files.taxonomy.labels["bug"].color == "D73A4A"
    assert (files.owners.of("a"), files.owners.of("src/a")) == (["owner"], ["maintainer", "org/team"])
    assert files.generated_test()("gen/a.py")
    assert files.guidance(["REVIEW.md"]) == "# From REVIEW.md\n\nBe kind."


def test_a_repository_needs_no_files():
    files = RepositoryFiles({})
    assert (files.config, files.problem_report(), files.owners.of("a")) == (DEFAULT_CONFIG, "", [])


@table(
    ("text", "line", "cause"),
    {
        "empty": ("", 1, "`version` is missing"),
        "only comments": ("# later\n", 1, "`version` is missing"),
        "another version": ("# ours\nversion: 2", 2, "`version`"),
        "a quoted version": ("version: '1'", 1, "be 1, not the text '1'"),
        "a list": ("- a", 1, "must be a mapping"),
        "a tab": ("version: 1\nreview:\n\tblocking: true", 3, "'\\t'"),
        "an open quote": ("version: 1\nreview:\n  blocking: 'yes\n", 4, "from line 3"),
        "an unquoted at sign": ("version: 1\ntriage:\n  bot_author_allowlist:\n  - @bot", 4, "'@'"),
        "a misspelt key": ("version: 1\nreview:\n  blockng: true", 3, "Did you mean `blocking`"),
        "a key in other case": ("version: 1\nreview:\n  Blocking: true", 3, "Did you mean `blocking`"),
        "a key twice": ("version: 1\nreview: {}\nreview: {}", 3, "`review` appears twice"),
        "a wrong type": ("version: 1\r\n\r\nreview:\r\n  blocking: maybe", 4, "`review.blocking`"),
        "out of range": ("version: 1\nreview:\n  daily_limit: 0", 3, "`review.daily_limit`"),
        "a list item": ("version: 1\nself_improvement:\n  reviewers:\n  - a\n  - '@b'", 5, "at sign"),
        "a control character": ("version: 1\n\nreview: \x1b", 3, "character"),
        "not text": (None, 1, "not UTF-8"),
    },
)
def test_a_broken_config_names_its_file_line_and_cause(text, line, cause):
    problem = str(RepositoryFiles({CONFIG: text}).config_problem)
    assert problem.startswith(f"`{CONFIG}`, line {line}: ")
    assert cause in problem


def test_comments_blank_sections_and_other_tools_keys_are_fine():
    text = "# ours\nversion: 1 # still\ntriage:\nreview:\n  blocking: Yes\n  daily_limit:\nlinter: {a: 1}"
    files = RepositoryFiles({CONFIG: text})
    assert (files.config_problem, files.problems) == (None, [])
    assert (files.config.review.blocking, files.config.review.daily_limit) == (True, 5)


def test_a_misspelt_section_is_reported_but_stops_nothing():
    files = RepositoryFiles({CONFIG: "version: 1\nReviews:\n  blocking: true"})
    assert files.config_problem is None
    assert "line 2: `Reviews` is not a known key. Did you mean `review`?" in files.problem_report()


def taxonomy(entry):
    return f'{{\n\t"labels": {{\n\t\t"ok": {{"note": 1}},\n\t\t{entry}\n\t}}\n}}'


@table(
    ("path", "text", "line", "cause"),
    {
        "empty JSON": (TAXONOMY, "", 1, "not JSON"),
        "a comment in JSON": (TAXONOMY, taxonomy("// more"), 4, "not JSON"),
        "no labels": (TAXONOMY, '{"Labels": {}}', 1, "`labels` is missing"),
        "a list of labels": (TAXONOMY, '{\n"labels": ["bug"]}', 2, "must be a mapping"),
        "a bad colour": (TAXONOMY, taxonomy('"bug": {"color": "red"}'), 4, "six hex digits"),
        "a bare colour": (TAXONOMY, taxonomy('"bug": "D73A4A"'), 4, "must be a mapping"),
        "a misspelt key": (TAXONOMY, taxonomy('"bug": {"Colour": "D73A4A"}'), 4, "write `color`"),
        "a long name": (TAXONOMY, taxonomy(f'"{"x" * 51}": {{}}'), 4, "at most 50"),
        "endless nesting": (TAXONOMY, "[" * 100_000, 1, "cannot be read"),
        "an owner without its sign": (STAKEHOLDERS, "# a\fb\n\nsrc/ owner", 3, "`owner` is not an owner"),
        "an owner without a pattern": (STAKEHOLDERS, "@owner", 1, "starts with a pattern"),
        "negation": (CODEOWNERS, "* @owner\r\n!docs/ @writer", 2, "negated"),
        "a guide that is not text": ("REVIEW.md", None, 1, "not UTF-8"),
    },
)
def test_any_other_broken_file_is_reported_and_stops_nothing(path, text, line, cause):
    files = RepositoryFiles({path: text})
    [problem] = files.problems
    assert (problem.path, problem.line, files.config_problem) == (path, line, None)
    assert cause in files.problem_report()


@table(
    ("file", "rules", "path", "owners"),
    {
        "the last rule wins": (CODEOWNERS, "src/ @one\n*.py @two", "src/a.py", ["two"]),
        "comments": (CODEOWNERS, "# * @one\n* @two # @three", "a", ["two"]),
        "commas and mail addresses": (CODEOWNERS, "*\t@one, @two,a@example.com", "a", ["one", "two"]),
        "an escaped space": (CODEOWNERS, r"my\ docs/ @one", "my docs/a", ["one"]),
        "brackets": (CODEOWNERS, "app/[id]/ @one", "app/[id]/page.tsx", ["one"]),
        "an open bracket": (STAKEHOLDERS, "a[ @one", "a[", ["one"]),
        "case matters": (CODEOWNERS, "Docs/ @one", "docs/a", []),
        "an ownerless rule clears": (CODEOWNERS, "* @one\ndocs/", "docs/a", []),
        "an ownerless stakeholder rule is skipped": (STAKEHOLDERS, "* @one\ndocs/", "docs/a", ["one"]),
        "a mistyped rule clears nothing": (CODEOWNERS, "* @one\ndocs/ two", "docs/a", ["one"]),
        "a star stays in its folder": (CODEOWNERS, "src/*.py @one", "src/a/b.py", []),
        "a stakeholder's star crosses folders": (STAKEHOLDERS, "/src/*.py @one", "src/a/b.py", ["one"]),
        "a stakeholder's character class": (STAKEHOLDERS, "*.[ch] @one", "src/a.h", ["one"]),
    },
)
def test_who_owns_a_path(file, rules, path, owners):
    assert RepositoryFiles({file: rules}).owners.of(path) == owners


def test_stakeholders_come_before_codeowners():
    assert RepositoryFiles({CODEOWNERS: "* @one", STAKEHOLDERS: "* @two"}).owners.of("a") == ["two"]


def test_every_published_codeowners_verdict_agrees(corpora):
    cases = json.loads((corpora / "codeowners" / "patterns.json").read_text())
    verdicts = [(case["pattern"], path, owned) for case in cases for path, owned in case["paths"].items()]
    assert len(verdicts) == 153
    assert verdicts == [
        (pattern, path, bool(parse_owners(CODEOWNERS, f"{pattern} @owner").of(path)))
        for pattern, path, _ in verdicts
    ]


@table(
    ("attributes", "path", "expected"),
    {
        "a lock file": ("", "web/yarn.lock", True),
        "minified": ("", "a.min.js", True),
        "a lookalike": ("", "my-yarn.lock", False),
        "marked": ("*.snap text Linguist-Generated=true", "a/b.snap", True),
        "commented out": ("#*.snap linguist-generated", "#b.snap", False),
        "unmarked": ("go.sum -linguist-generated", "go.sum", False),
        "a later rule": ("gen/** linguist-generated\ngen/a.py !linguist-generated", "gen/a.py", False),
    },
)
def test_which_files_are_generated(attributes, path, expected):
    assert RepositoryFiles({".gitattributes": attributes}).generated_test()(path) == expected
