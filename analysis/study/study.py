"""Runs the study, and writes docs/study.md with its figures.

The exit status is 1 if the results disagree with a finding of the page, which is then not written,
and 3 if the study could not be completed.
"""

import argparse
import sys
from pathlib import Path
from string import Template

from experiments import run_experiments
from figures import draw_figures
from findings import list_disagreements
from full_tables import render_full_tables
from program import ROOT, StudyError, StudyRunner
from sections import compute_placeholders


def run_study(runner: StudyRunner, output_directory: Path) -> list[str]:
    """Returns the disagreements with page.md, and writes the page only if there are none."""
    runner.results_directory.mkdir(parents=True, exist_ok=True)
    results = run_experiments(runner)
    (runner.results_directory / "tables.md").write_bytes(render_full_tables(results).encode())
    template = Path(__file__).with_name("page.md").read_text(encoding="utf-8")
    if disagreements := list_disagreements(results, template):
        return disagreements
    files = {f"plots/study/{name}.svg": svg for name, svg in draw_figures(results, runner).items()}
    files["docs/study.md"] = Template(template).substitute(compute_placeholders(results)).encode()
    for name, content in files.items():
        (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (output_directory / name).write_bytes(content)
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/ftpl", help="the ftpl to run")
    parser.add_argument(
        "--out", type=Path, default=ROOT, help="the parent of docs/, plots/ and build/study/"
    )
    parser.add_argument(
        "--reuse",
        action="store_true",
        help="skip each command whose result is in build/study/, even from another program",
    )
    options = parser.parse_args()
    results_directory = options.out.absolute() / "build/study"
    runner = StudyRunner(options.program.absolute(), results_directory, options.reuse)
    try:
        disagreements = run_study(runner, options.out)
    except (StudyError, OSError) as error:
        print(f"study: {error}", file=sys.stderr)
        return 3
    for message in disagreements:
        print(f"study: {message}", file=sys.stderr)
    if disagreements:
        return 1
    print(f"Wrote {options.out / 'docs/study.md'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
