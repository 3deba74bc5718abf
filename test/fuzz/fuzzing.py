"""Run the libFuzzer targets. usage: fuzzing.py SECONDS [NAME...]    (`make fuzz` calls this)

Each runs for that long, one on each core at a time.

Corpora and any input that fails are kept in build/fuzz/corpus.
"""
from __future__ import annotations

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build/fuzz"
TARGETS = sorted(source.stem for source in HERE.glob("*_fuzz.c"))


def fuzz(target: str, folder: Path, *limits: str) -> subprocess.CompletedProcess[str]:
    """A target NAME_*_fuzz uses NAME.dict, and starts from the lines of TARGET.seeds, if there are such."""
    dictionary = HERE / f"{target.split('_')[0]}.dict"
    corpus = folder / target
    corpus.mkdir(parents=True, exist_ok=True)
    for seeds in HERE.glob(f"{target}.seeds"):
        for number, line in enumerate(seeds.read_bytes().splitlines()):
            if not line.startswith(b"#"):
                (corpus / f"seed-{number}").write_bytes(line.decode("unicode_escape").encode("latin-1"))
    return subprocess.run([BUILD / "test" / target, corpus, "-timeout=25", "-verbosity=0",
                           "-print_final_stats=1", f"-artifact_prefix={corpus}-", *limits,
                           *[f"-dict={dictionary}"] * dictionary.exists()],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def main(seconds: str, *names: str) -> int:
    targets = [f"{name}_fuzz" for name in names] or TARGETS
    if not set(targets) <= set(TARGETS):
        sys.exit(f"the fuzzers are: {' '.join(target[:-len('_fuzz')] for target in TARGETS)}")
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda target: fuzz(target, BUILD / "corpus", f"-max_total_time={int(seconds)}"), targets)
        for target, run in zip(targets, runs):
            print(f"== {target}\n{run.stdout}", end="", flush=True)
            failed += run.returncode != 0
    print(f"{len(targets) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
