"""Run every suite on the programs that `make test` has built, and count the results together.

usage: run.py [BUILD FOLDER...]    (to run only those)
"""
from __future__ import annotations

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

SOURCE = Path(__file__).resolve().parents[1]
# The build to test, and the folders of its tests.
SUITES = [
    ("build", ["test/unit", "test/vt", "test/e2e", "test/deploy", "test/remote/quick"]),
    ("build/asan", ["test/unit", "test/vt", "test/e2e"]),
    ("build", ["test/soak", "test/fuzz"]),
]
# Most tests wait for longer than they compute.
WORKERS = min(3 * (os.cpu_count() or 1), 12)


def run(build: str, report: Path, *argv: object) -> Counter[str]:
    """Run a command that writes a JUnit report, and count its tests."""
    report.unlink(missing_ok=True)
    # A run from inside a kolu terminal must not be able to reach the daemons that hold it.
    env = {name: text for name, text in os.environ.items()
           if name in ("KOLU_TEST_PATIENCE_S", "KOLU_CHROMIUM") or not name.startswith(("KOLU_", "KAVAL_", "PADI_"))}
    status = subprocess.call(list(map(str, argv)), cwd=SOURCE, env={**env, "KOLU_BUILD": build})

    counts: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        marks = {child.tag for child in case}
        failed = marks & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in marks else "passed"] += 1
    if status and not counts["failed"]:
        counts["failed"] = 1
    return counts


def run_suite(build: str, folders: list[str]) -> Counter[str]:
    report = SOURCE / build / "report.xml"
    print(f"== {build}: {' '.join(folders)}", flush=True)
    return run(build, report, sys.executable, "-m", "pytest", "-q", "-rsfE", "--tb=short", f"--junitxml={report}",
               "-n", WORKERS, *folders)


def run_all() -> Counter[str]:
    total = sum((run_suite(*suite) for suite in SUITES), Counter())
    print("== build: test/browser", flush=True)
    return total + run("build", SOURCE / "build/junit-browser.xml", "node", "test/browser/run.js")


def main(words: list[str]) -> int:
    total = run_suite(words[0], words[1:]) if words else run_all()
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
