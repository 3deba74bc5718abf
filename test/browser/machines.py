"""The private machines of the browser tests, made by the helpers of test/e2e.

harness.js writes a request a line, [VERB, ARGUMENT...], and reads {"result"} or {"error"}.
"""
from __future__ import annotations

import json
import os
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Kolu, kill_and_wait  # noqa: E402
from models import Models  # noqa: E402
from sshd import Sshd  # noqa: E402
from standins import Standins  # noqa: E402
from web import code_of, enrol  # noqa: E402

machines: dict[str, Kolu] = {}
servers: dict[str, Sshd] = {}
reservations: dict[str, socket.socket] = {}


def reserve_port(folder: str) -> int:
    """Bind a port without listening. `kolu web` can listen on it, and the kernel gives it to no other program."""
    holder = reservations[folder] = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("0.0.0.0", 0))
    return holder.getsockname()[1]


def make(folder: str) -> dict[str, Any]:
    kolu = machines[folder] = Kolu(Path(folder))
    Standins(kolu)
    # The system's profile replaces PATH.
    (kolu.home / ".bash_profile").write_text(f"PATH={kolu.env['PATH']}\n. ~/.bashrc\n")
    return {"env": kolu.env, "home": str(kolu.home), "port": reserve_port(folder)}


def serve_ssh(folder: str, bundles: str) -> str:
    """Start an sshd for the machine, and return an ssh command that reaches it under any host name."""
    kolu = machines[folder]
    (kolu.home / ".local/share").mkdir(parents=True)
    (kolu.home / ".local/share/kolu").symlink_to(bundles)
    servers[folder] = Sshd(kolu.folder / "sshd", kolu.env)
    return servers[folder].command


def enrol_and_code(folder: str) -> str:
    """Returns a code that logs in."""
    return code_of(enrol(machines[folder])[0], 1)


def advise(folder: str, answers: dict[str, str]) -> None:
    Models(machines[folder]).answers.update(answers)


def hang_up(folder: str) -> None:
    servers[folder].hang_up()


def crash(folder: str, daemon: str) -> None:
    kolu = machines[folder]
    if daemon != "all":
        return kolu.crash(daemon)
    doomed = [*kolu.pids().values(),
              *(record["pid"] for record in kolu.records().values() if record["state"] == "active")]
    for pid in doomed:
        os.kill(pid, signal.SIGSTOP)
    kill_and_wait(*doomed)


def close(folder: str) -> None:
    if folder in servers:
        servers.pop(folder).close()
    reservations.pop(folder).close()
    machines.pop(folder).close()


def main() -> None:
    try:
        for line in sys.stdin:
            verb, *args = json.loads(line)
            try:
                answer = {"result": globals()[verb](*args)}
            except Exception:
                answer = {"error": traceback.format_exc()}
            print(json.dumps(answer), flush=True)
    finally:
        for folder in list(machines):
            close(folder)


main()
