"""The terminal hosts that are measured, behind one interface. Each lives in a folder of its own."""
from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, TypeVar

BUILD = Path(__file__).resolve().parents[2] / "build"
H = TypeVar("H", bound="Host")


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("a host did not get ready")
        time.sleep(0.01)


class Host:
    """Terminals are 120x40, with 10,000 lines of history where there is any."""
    name = ""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="kolu-bench-"))
        self.env = {"HOME": str(self.folder), "XDG_RUNTIME_DIR": str(self.folder), "LANG": "C.UTF-8",
                    "PATH": os.environ["PATH"], "SHELL": "/bin/bash", "TERM": "xterm-256color"}
        self.servers: list[subprocess.Popen[bytes]] = []

    def __enter__(self: H) -> H:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self, *argv: object) -> str:
        return subprocess.run(list(map(str, argv)), env=self.env, cwd=self.folder, check=True, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True).stdout.strip()

    def serve(self, *argv: object) -> None:
        self.servers.append(subprocess.Popen(list(map(str, argv)), env=self.env, cwd=self.folder,
                                             stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))

    def start(self, name: str, argv: list[str]) -> None:
        """A detached terminal."""
        raise NotImplementedError

    def attach(self, name: str) -> list[str]:
        raise NotImplementedError

    def pids(self) -> list[int]:
        return [server.pid for server in self.servers]

    def stop(self) -> None:
        for server in self.servers:
            server.terminate()
            server.wait()

    def of_threads(self, file: str) -> list[str]:
        texts = []
        for task in [task for pid in self.pids() for task in Path(f"/proc/{pid}/task").iterdir()]:
            with suppress(OSError):  # the process has ended
                texts.append((task / file).read_text())
        return texts

    def cpu_seconds(self) -> float:
        """Sum the processes' CPU clocks, which count their ended threads too."""
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in self.pids())

    def wakeups(self) -> int:
        return sum(int(text.split()[2]) for text in self.of_threads("schedstat"))

    def memory_kib(self) -> float:
        """Proportional set size, with every allocated page of a memfd counted once, mapped or not."""
        total, memfds = 0.0, {}
        for pid in self.pids():
            sizes = dict(line.split()[:2] for line in Path(f"/proc/{pid}/smaps_rollup").open())
            total += int(sizes["Pss:"]) - int(sizes["Pss_Shmem:"])
            for fd in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(FileNotFoundError):  # it has been closed
                    if os.readlink(fd).startswith("/memfd:"):
                        memfds[fd.stat().st_ino] = fd.stat().st_blocks / 2
        return total + sum(memfds.values())


class Floor(Host):
    name = "floor"

    def start(self, name: str, argv: list[str]) -> None:
        self.serve(BUILD / "test/pty_floor", *argv)


class Dtach(Host):
    name = "dtach"

    def start(self, name: str, argv: list[str]) -> None:
        self.serve("dtach", "-N", self.folder / name, *argv)
        wait_for((self.folder / name).exists)

    def attach(self, name: str) -> list[str]:
        return ["dtach", "-a", str(self.folder / name), "-r", "none"]


class Tmux(Host):
    name = "tmux"

    def __init__(self) -> None:
        super().__init__()
        (self.folder / "conf").write_text("set -g history-limit 10000\nset -g status off\nset -s exit-empty off\n")
        self.command = [shutil.which("tmux") or "tmux", "-S", str(self.folder / "socket")]
        self.run(*self.command, "-f", self.folder / "conf", "start-server")
        self.pid = int(self.run(*self.command, "display", "-p", "#{pid}"))

    def start(self, name: str, argv: list[str]) -> None:
        self.run(*self.command, "new-session", "-d", "-x", 120, "-y", 40, "-s", name, shlex.join(["exec", *argv]))

    def attach(self, name: str) -> list[str]:
        return [*self.command, "attach", "-t", name]

    def pids(self) -> list[int]:
        return [self.pid]

    def stop(self) -> None:
        self.run(*self.command, "kill-server")


class Zellij(Host):
    """Zellij takes a session's size from a client, so each session has a client whose output is discarded."""
    name = "zellij"

    def __init__(self) -> None:
        super().__init__()
        self.sessions: list[str] = []
        (self.folder / "config.kdl").write_text(
            "show_startup_tips false\nshow_release_notes false\npane_frames false\nsession_serialization false\n")
        self.env["ZELLIJ_CONFIG_FILE"] = str(self.folder / "config.kdl")

    def start(self, name: str, argv: list[str]) -> None:
        layout = self.folder / f"{name}.kdl"
        layout.write_text(f'layout {{ pane command="sh" {{ args "-c" {json.dumps(shlex.join(argv))}; }}; }}\n')
        self.serve(BUILD / "test/pty_floor", "zellij", "--session", name, "--new-session-with-layout", layout)
        self.sessions.append(name)
        wait_for(lambda: len(self.pids()) == len(self.sessions))

    def attach(self, name: str) -> list[str]:
        return ["zellij", "attach", name]

    def pids(self) -> list[int]:
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if f"--server\0{self.folder}/" in (process / "cmdline").read_text(errors="replace"):
                    found.append(int(process.name))
            except OSError:
                pass
        return found

    def stop(self) -> None:
        for name in self.sessions:
            self.run("zellij", "kill-session", name)
        super().stop()


class Kolu(Host):
    name = "kolu"

    def __init__(self) -> None:
        super().__init__()
        self.command = [str(BUILD / "bin/kolu")]
        self.run(*self.command, "ls")

    def start(self, name: str, argv: list[str]) -> None:
        self.run(*self.command, "create", "--toplevel", "--size", "120x40", "--name", name, "--no-shell", "--", *argv)

    def attach(self, name: str) -> list[str]:
        return [*self.command, "attach", name]

    def daemons(self) -> dict[str, dict[str, int | str]]:
        status = json.loads(self.run(*self.command, "status", "--json"))
        return {daemon: status[daemon] for daemon in ("keeper", "kaval", "padi")}

    def pids(self) -> list[int]:
        """Read the pids from the lock file's holders, because asking the daemons would wake them."""
        (lock,) = self.folder.glob(".local/state/kolu/*/lock")
        rows = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        return sorted({int(row[4]) for row in rows if row[5].endswith(f":{lock.stat().st_ino}")})

    def stop(self) -> None:
        self.run(*self.command, "stop", "--kill-terminals")
