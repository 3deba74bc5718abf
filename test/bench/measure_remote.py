"""What --host adds to ssh, through a real sshd on loopback."""
from __future__ import annotations

import json
import shlex
import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Callable

from hosts import BUILD, Host
from report import table

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from sshd import Sshd  # noqa: E402

KOLU = BUILD / "bin/kolu"
HOSTS = 50


def milliseconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def remote_host(stack: ExitStack, name: str, data: Path) -> Sshd:
    """Start a host with its own daemons and one terminal. Hosts that have the same data folder share a bundle."""
    remote = stack.enter_context(Host())
    remote.env["XDG_DATA_HOME"] = str(data)
    remote.run(KOLU, "create", "--toplevel", "--name", name)
    stack.callback(remote.run, KOLU, "stop", "--kill-terminals")
    sshd = Sshd(remote.folder / "sshd", remote.env)
    stack.callback(sshd.close)
    return sshd


def remote() -> None:
    with ExitStack() as stack:
        near = stack.enter_context(Host())
        sshd = remote_host(stack, "one", near.folder / "data")
        near.env["KOLU_SSH"] = sshd.command
        ssh = [*shlex.split(sshd.command), "-oControlMaster=auto", f"-oControlPath={near.folder}/shared",
               "-oControlPersist=600", "box", "true"]
        near.run(*ssh)
        first = milliseconds(lambda: near.run(KOLU, "--host", "box", "ls"))
        turns = [(milliseconds(lambda: near.run(*ssh)), milliseconds(lambda: near.run(KOLU, "--host", "box", "ls")))
                 for _ in range(200)]
        floor, ours = (statistics.median(times) for times in zip(*turns))
    table("On a shared connection", ["Median of 200", "Ratio"], {
        "`ssh box true`": [f"{floor:.1f} ms", "1"],
        "`kolu --host box ls`": [f"{ours:.1f} ms", f"{ours / floor:.2f}"],
        "the first one, which connects and copies kolu (once)": [f"{first:.0f} ms", ""]})


def host_ls() -> None:
    with ExitStack() as stack:
        near = stack.enter_context(Host())
        servers = {f"box{i}": remote_host(stack, f"t{i}", near.folder / "data") for i in range(HOSTS)}
        (near.folder / "ssh_config").write_text("".join(
            sshd.config.read_text().replace("Host *", f"Host {name}") for name, sshd in servers.items()))
        near.env["KOLU_SSH"] = f"ssh -F {near.folder}/ssh_config"
        near.run(KOLU, "host", "add", "box0")
        (near.folder / ".config/kolu/hosts").write_text("\n".join(servers))

        def survey() -> None:
            answers = json.loads(near.run(KOLU, "host", "ls", "--json"))
            assert [answer.get("terminals") for answer in answers] == [1] * HOSTS, answers
        cold = milliseconds(survey)
        warm = statistics.median(milliseconds(survey) for _ in range(9))
    table(f"`host ls` over {HOSTS} hosts, which share this machine's cores", ["Time"], {
        "connecting (once)": [f"{cold:.0f} ms"], "connected (median of 9)": [f"{warm:.0f} ms"]})


MEASURES = (remote, host_ls)
