"""Runs or compiles the examples of the README and of docs/, and checks their links."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import numpy as np
import pytest

import ftpl

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Commands that end with status 1, by a substring. All others must end with 0.
VIOLATING_COMMANDS = [
    "--claim printed-",
    "--shift G",
    "witness.toml",
    "counterexample.toml",
]

# The headers that the C++ examples assume.
CPP_PRELUDE = "#include <ftpl/ftpl.h>\n#include <iostream>\n"

EXAMPLE = re.compile(
    r"^```(?P<language>\w*)\n(?P<block>(?s:.*?))^```$"
    r"|^    (?P<line>ftpl .*)"
    # In running text, only a command that names its input is complete.
    r"|`(?P<inline>ftpl \w+ (?:\S+\.toml|--claim [a-z'])[^`]*)`",
    re.MULTILINE,
)


def extract_examples(page):
    """Yields (language, text) in page order. `./run COMMAND FILE` counts as an `ftpl` command."""
    for found in EXAMPLE.finditer(page.read_text()):
        if found["language"] in ("toml", "python", "cpp", "output"):
            yield found["language"], found["block"]
        elif found["language"] == "sh":
            for line in found["block"].splitlines():
                if re.match(r"ftpl |\./run \w+ \S+\.toml", line):
                    yield "command", line
        elif found["language"] is None:
            yield "command", found["line"] or found["inline"]


def run_program(*arguments):
    program = Path(sysconfig.get_path("scripts"), "ftpl")
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)


def run_command(line):
    """Returns the standard output of the command `line`, and checks its exit status."""
    process = run_program(*shlex.split(line, comments=True)[1:])
    assert process.returncode == any(part in line for part in VIOLATING_COMMANDS), (
        line,
        process.stderr,
    )
    assert process.stdout.strip(), line
    return process.stdout


def check_output(expected, actual):
    """Each line of `expected` must be a line of `actual`, up to the width of the columns."""
    actual_rows = [line.split() for line in actual.splitlines()]
    for line in expected.splitlines():
        assert line.split() in actual_rows, actual


def run_toml(text):
    sections = tomllib.loads(text)
    if not sections.keys() & {"domain", "losses", "game"}:  # a part of a problem
        text = "domain.points = [0, 1]\nlosses.table = [[0, 1]]\n" + text
        text = text if "noise" in sections else "noise.eta = 0.5\n" + text
    file_name_match = re.match(r"# (\S+\.toml)\n", text)
    file = Path(file_name_match[1] if file_name_match else "example.toml")
    file.write_text(text)
    if "game" in sections:
        assert ftpl.game(file, horizon=100).game.rounds == 100
    else:
        claim_names = {claim.name for claim in ftpl.check(file, round=1).claims}
        assert claim_names > sections.get("claims", {}).keys()


def run_python(text, namespace, capsys):
    exec(text, namespace)
    printed = capsys.readouterr().out.splitlines()
    statements = re.findall(r"^print\(.*", text, re.MULTILINE)
    assert len(printed) == len(statements), f"expected one line per print call in:\n{text}"
    for line, statement in zip(printed, statements, strict=True):
        assert line.strip() not in ("", "None"), statement
        if expected := re.search(r"# (\d+\.(\d+))", statement):
            assert f"{float(line):.{len(expected[2])}f}" == expected[1]


@pytest.fixture
def example_directory(tmp_path, monkeypatch, two_points):
    """The checkout's problems, and the input files that the examples assume."""
    for directory in ("analysis", "tests/cases"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).exponential(50, (30, 2))
    np.save("noise.npy", noise)
    np.savetxt("noise.csv", noise, delimiter=",")
    Path("saved.json").write_text(ftpl.check(two_points).to_json())


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(extract_examples(p))], ids=lambda p: p.name
)
def test_examples(page, example_directory, capsys):
    namespace = {}
    last_output = ""
    for language, text in extract_examples(page):
        if language == "toml":
            run_toml(text)
        elif language == "python":
            run_python(text, namespace, capsys)
        elif language == "command":
            last_output = run_command(text)
        elif language == "output":
            check_output(text, last_output)


@pytest.mark.parametrize(
    "text",
    ["print(end='')", "print()", "print(None)", "print(0.25)  # 0.50", "print(1)\nprint(end='')"],
)
def test_missing_or_wrong_output_fails_an_example(text, capsys):
    with pytest.raises(AssertionError):
        run_python(text, {}, capsys)


# The source file and the row type of each table, by how its rows begin.
ROW_TABLES = {
    "{.name": ("claims/catalogue.cpp", "Claim"),
    '{"': ("oracle/ties/tie_rule_spec.cpp", "NamedTieRule"),
    "{LearnerKind": ("learning/learner_table.cpp", "LearnerDefinition"),
}


def wrap_cpp_example(index, page, text):
    """Returns a definition that contains `text`: statements, or a row of a table."""
    line_number = page.read_text().partition(text)[0].count("\n") + 1
    includes = "".join(re.findall(r"^#include.*\n", text, re.MULTILINE))
    body = f'#line {line_number} "{page}"\n' + re.sub(r"^#include.*", "", text, flags=re.MULTILINE)
    if not text.startswith("{"):
        return f"{includes}void run_example_{index}() {{\n{body}}}\n"
    # A row may call the file-local functions of the table's source file.
    path, row_type = next(table for start, table in ROW_TABLES.items() if text.startswith(start))
    rows = f"const {row_type} kExample{index}[] = {{\n{body.replace('kMine', 'kFtl')}}};"
    scope = "namespace ftpl { namespace premise {} using namespace premise;"
    return f'#include "{path}"\n{scope} {rows} }}\n'


def test_cpp_examples_compile():
    examples = [
        (page, text)
        for page in PAGES
        for language, text in extract_examples(page)
        if language == "cpp"
    ]
    definitions = [wrap_cpp_example(index, *example) for index, example in enumerate(examples)]
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    process = subprocess.run(
        [*compiler, "-std=c++23", "-fsyntax-only", "-Iinclude", "-Isrc", "-x", "c++", "-"],
        cwd=ROOT,
        input=CPP_PRELUDE + "".join(definitions),
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr


def test_examples_are_found():
    found = [example for page in PAGES for example in extract_examples(page)]
    assert {language for language, _ in found} == {"toml", "python", "cpp", "command", "output"}
    for part in VIOLATING_COMMANDS:
        assert any(part in text for language, text in found if language == "command"), part


def get_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in get_anchors(target), (path, anchor)
    for path in re.findall(r"`((?:src|tests|analysis|plots)/[\w./-]*)`", text):
        assert (ROOT / path).exists()


def test_readme_links_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


def test_every_option_is_documented():
    commands = re.findall(r"^  ftpl (\w+)", run_program("--help").stdout, re.MULTILINE)
    assert "check" in commands
    help_text = "".join(run_program(command, "--help").stdout for command in commands)
    manual = "".join(page.read_text() for page in PAGES)
    option = re.compile(r"--[a-z][\w-]*")
    assert set(option.findall(help_text)) - set(option.findall(manual)) == set()
