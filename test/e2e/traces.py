"""Searching every byte that kolu has stored."""
from __future__ import annotations

import re
from contextlib import suppress

from harness import Kolu, paths_under


def traces(kolu: Kolu, pattern: str) -> dict[str, set[str]]:
    """Search the names and contents of the files in the state root and the runtime folder. Return the matches by
    file."""
    found = {}
    for path in [*paths_under(kolu.root), *paths_under(kolu.runtime)]:
        name = str(path.relative_to(kolu.machine if kolu.machine in path.parents else path.parent))
        with suppress(FileNotFoundError):
            content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
            if matches := re.findall(pattern, f"{name} {content.decode('latin-1')}"):
                found[name] = set(matches)
    return found
