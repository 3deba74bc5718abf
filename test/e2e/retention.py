"""The files of a conversation that its agent deletes with age, and kolu's copy of them."""
from __future__ import annotations

import os
import re
import time
from datetime import datetime, timedelta
from pathlib import Path

from harness import Kolu

AGE = timedelta(days=40)


def transcripts(folder: Path, session: str) -> list[Path]:
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names
            if name == f"{session}.jsonl" or re.fullmatch(rf"session-.*-{session[:8]}\.jsonl", name)]


def copy_folder(kolu: Kolu, terminal: str) -> Path:
    return kolu.machine / "turns" / terminal / "conversation"


def copied(kolu: Kolu, terminal: str, session: str) -> str:
    """The text of kolu's copy of the transcript; empty unless there is a whole one."""
    folder = copy_folder(kolu, terminal)
    index = folder / "index.json"
    try:
        return "".join(map(Path.read_text, transcripts(folder, session))) if session in index.read_text() else ""
    except (FileNotFoundError, NotADirectoryError):
        return ""


def age(*paths: Path) -> None:
    """Set back the times in each file, and its mtime."""
    for path in paths:
        path.write_text(re.sub(r'(?<=")\d{4}-\d\d-\d\d(?=T)',
                               lambda day: (datetime.fromisoformat(day[0]) - AGE).date().isoformat(), path.read_text()))
        os.utime(path, (time.time() - AGE.total_seconds(),) * 2)
