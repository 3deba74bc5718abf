"""Run the libFuzzer targets. usage: fuzzing.py SECONDS    (for each; `make fuzz` calls this)

Corpora and any input that fails are kept in build/fuzz/corpus.
"""
from __future__ import annotations

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build/fuzz"
TARGETS = sorted(source.stem for source in HERE.glob("*_fuzz.c"))


def fuzz(target: str, folder: Path, *limits: str) -> int:
    """A target NAME_*_fuzz uses NAME.dict, if there is one."""
    dictionary = HERE / f"{target.split('_')[0]}.dict"
    corpus = folder / target
    corpus.mkdir(parents=True, exist_ok=True)
    return subprocess.call([BUILD / "test" / target, corpus, "-timeout=25", "-verbosity=0",
                            "-print_final_stats=1", f"-artifact_prefix={corpus}-", *limits,
                            *[f"-dict={dictionary}"] * dictionary.exists()])


def main() -> int:
    failed = []
    for target in TARGETS:
        print(f"== {target}", flush=True)
        if fuzz(target, BUILD / "corpus", f"-max_total_time={int(sys.argv[1])}"):
            failed.append(target)
    print(f"{len(TARGETS) - len(failed)} passed, {len(failed)} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
