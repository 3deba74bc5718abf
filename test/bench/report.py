"""Print a measure's figures as Markdown."""
from __future__ import annotations

from typing import Iterable


def table(title: str, head: Iterable[str], rows: dict[str, Iterable[str]]) -> None:
    head = [title, *head]
    print("", f"| {' | '.join(head)} |", "|-" * len(head) + "|", sep="\n")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
