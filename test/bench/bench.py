"""Measure kolu beside its peers, and print Markdown tables of figures and ratios.

usage: bench.py [MEASURE...]    (default: all of them; `make bench ONLY="flood echo"`)

Figures move with the machine's load, so the hosts take turns, and only ratios from one run count.
"""
import sys
from importlib import import_module
from pathlib import Path

MEASURES = {measure.__name__: measure for module in sorted(Path(__file__).parent.glob("measure_*.py"))
            for measure in import_module(module.stem).MEASURES}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(MEASURES):
        sys.exit(f"the measures are: {' '.join(MEASURES)}")
    for wanted in sys.argv[1:] or MEASURES:
        MEASURES[wanted]()
