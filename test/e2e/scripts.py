"""Shell scripts, run as a user would run them: with `kolu` on the PATH."""
from __future__ import annotations

import subprocess
from pathlib import Path

from harness import PATIENCE_S, Kolu

REPOSITORY = "git init -q && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first\n"
CLASSIC = """
id=$(kolu create --toplevel --worktree fix-parser -- claude)
kolu send "$id" "fix the parser"
kolu wait "$id" --until idle:300
kolu send "$id" --key Enter
kolu debrief "$id"
"""


def run_script(kolu: Kolu, script: str, folder: Path) -> str:
    """Run the script, and return its output. Every command in it must succeed."""
    result = subprocess.run(["bash", "-euc", script], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True,
                            env={**kolu.env, "PATH": f"{kolu.bin}:{kolu.env['PATH']}"}, text=True,
                            timeout=3 * PATIENCE_S + 15)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
