"""Run every suite of `make test`, and count the results together.

usage: run.py [BUILD PYTEST-ARGUMENT...]    (to run only those tests, on that build)
"""
from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

SOURCE = Path(__file__).resolve().parents[1]
# Each suite is a build and pytest's arguments. The sanitized build runs all of test/vt and test/e2e, so the plain
# build repeats only the tests that are marked for it (see conftest.py).
SUITES = [
    ("build/asan", ["test/unit", "test/vt", "test/e2e"]),
    ("build", ["-m", "core or also_plain or not e2e", "test/deploy", "test/unit", "test/e2e", "test/remote/quick"]),
    ("build", ["test/soak", "test/fuzz"]),
]
# Most tests wait for longer than they compute.
WORKERS = min(3 * (os.cpu_count() or 1), 12)


def run(build: str, report: Path, *argv: object) -> Counter[str]:
    """Run a command that writes a JUnit report, and count its tests."""
    report.unlink(missing_ok=True)
    # A run from inside a kolu terminal must not be able to reach the daemons that hold it.
    kept = ("KOLU_TEST_PATIENCE_S", "KOLU_TEST_ASKS", "KOLU_TEST_PROMPTS", "KOLU_TEST_SEED", "KOLU_CHROMIUM")
    env = {name: text for name, text in os.environ.items()
           if name in kept or not name.startswith(("KOLU_", "KAVAL_", "PADI_"))}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each worker would compile every test file again
    status = subprocess.call(list(map(str, argv)), cwd=SOURCE, env={**env, "KOLU_BUILD": build})

    counts: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        marks = {child.tag for child in case}
        failed = marks & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in marks else "passed"] += 1
    if status and not counts["failed"]:
        counts["failed"] = 1
    return counts


def run_suite(build: str, arguments: list[str]) -> Counter[str]:
    report = SOURCE / build / "report.xml"
    print(f"== {build}: {shlex.join(arguments)}", flush=True)
    return run(build, report, sys.executable, "-m", "pytest", "-q", "-rsfE", "--tb=short", f"--junitxml={report}",
               "-n", WORKERS, *arguments)


def make_variants() -> subprocess.CompletedProcess[str]:
    make = f"nice make --no-print-directory -s -j{os.cpu_count()}"
    return subprocess.run(f"{make} VARIANT=asan test-programs && {make} VARIANT=fuzz fuzzers", shell=True, cwd=SOURCE,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def run_all() -> Counter[str]:
    # The browser tests run one at a time, which leaves room for the compiler.
    with ThreadPoolExecutor(1) as pool:
        making = pool.submit(make_variants)
        print("== build: test/browser", flush=True)
        total = run("build", SOURCE / "build/junit-browser.xml", "node", "test/browser/run.js")
    made = making.result()
    print(f"== make: the asan and fuzz variants\n{made.stdout}", end="", flush=True)
    if made.returncode:
        return total + Counter(failed=1)
    return sum((run_suite(*suite) for suite in SUITES), total)


def main(words: list[str]) -> int:
    total = run_suite(words[0], words[1:]) if words else run_all()
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
