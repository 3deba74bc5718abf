"""A private kolu: the real programs, with a state root, a home and a runtime folder of their own."""
from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator, TypeVar

SOURCE = Path(__file__).resolve().parents[2]
BUILD = (SOURCE / os.environ.get("KOLU_BUILD", "build")).resolve()
PROGRAMS = sorted(program.name for program in BUILD.glob("bin/*"))
DAEMONS = ("keeper", "kaval", "padi")
DAEMON_PROGRAMS = ("padi", "kaval", "kaval-keeper")
DAEMON_PROCESSES = ("kaval", "padi", "pty-keeper")
# A test that depends on SANITIZED or MANY must be marked also_plain, or `make test` never runs it in full.
SANITIZED = BUILD.name in ("asan", "tsan")
MANY = 40 if SANITIZED else 200  # a sanitized process costs several times as much
# ThreadSanitizer adds a thread, which wakes on a timer, to any process that starts one.
UNDER_TSAN = BUILD.name == "tsan"
PATIENCE_S = int(os.environ.get("KOLU_TEST_PATIENCE_S", 60))
# For a KOLU_TEST_*_MS limit that a test must not race against.
UNREACHED_MS = str(PATIENCE_S * 1000)
PROMPT = "ready$"

T = TypeVar("T")


def until(condition: Callable[[], T], what: str | Callable[[], str] = "a condition",
          patience_s: float = PATIENCE_S) -> T:
    """Wait for a true value, and return it."""
    deadline, pause = time.monotonic() + patience_s, 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return result


def paths_under(folder: Path) -> list[Path]:
    """Unlike Path.rglob, this passes over a folder that is removed meanwhile."""
    return [Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files]


def process_fields(pid: int) -> list[str]:
    """/proc/PID/stat from the state on; empty if there is no such process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def alive(pid: int) -> bool:
    """A zombie with other threads counts as alive, as those threads may still hold its files and locks."""
    fields = process_fields(pid)
    return bool(fields) and (fields[0] != "Z" or int(fields[17]) > 1)


def is_stopped(pid: int) -> bool:
    return process_fields(pid)[:1] == ["T"]


@contextmanager
def stopped(*pids: int) -> Iterator[None]:
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        until(lambda: all(map(is_stopped, pids)), "the processes to stop")
        yield
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):  # a daemon may have been replaced
                os.kill(pid, signal.SIGCONT)


def awaits_answer(pid: int) -> bool:
    """Whether a client is blocked on the answer to a wait. That is its only poll without a deadline."""
    return "0x7fffffff" in Path(f"/proc/{pid}/syscall").read_text().split()[1:5]


def kill_and_wait(*pids: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    until(lambda: not any(map(alive, pids)), "the killed processes to end")


def kill_together(*pids: int) -> None:
    """Stop all the processes and then kill them, so that none can react to another's death."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)
    # A parent in vfork whose child is stopped stays in state D, and is as good as stopped.
    until(lambda: all(process_fields(pid)[:1] in (["T"], ["D"]) or not alive(pid) for pid in pids),
          "the processes to stop")
    kill_and_wait(*pids)


def python(script: str, *args: object) -> list[str]:
    """The command that runs a script, with the commonest modules imported."""
    return [sys.executable, "-I", "-S", "-c", f"import os, sys, tty\n{script}", *map(str, args)]


class Kolu:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home, self.root, self.bin = folder / "home", folder / "root", BUILD / "bin"
        # A socket's path must be short, so this folder is not under the test's own.
        self.runtime = Path(tempfile.mkdtemp(prefix="kolu-test-"))
        self.home.mkdir(parents=True)
        (self.home / ".bashrc").write_text(f"PS1='{PROMPT} '\n")
        self.expects_crashes = False
        self.children: list[subprocess.Popen[Any]] = []
        self.env = {
            "HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin", "SHELL": "/bin/bash",
            "LANG": "C.UTF-8", "TERM": "xterm-256color", "XDG_RUNTIME_DIR": str(self.runtime),
            "KOLU_PADI_STATE_DIR": str(self.root),
            "ASAN_OPTIONS": f"log_path={folder}/sanitizer",
            "TSAN_OPTIONS": f"log_path={folder}/sanitizer:atexit_sleep_ms=0:report_thread_leaks=0:die_after_fork=0",
            "UBSAN_OPTIONS": f"log_path={folder}/sanitizer:print_stacktrace=1",
        }

    def start(self, *args: object, env: dict[str, str] | None = None,
              **options: Any) -> subprocess.Popen[str]:
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "cwd": self.home, **options}
        child = subprocess.Popen([self.bin / "kolu", *map(str, args)], encoding="utf-8",
                                 errors="surrogateescape", env={**self.env, **(env or {})},
                                 **options)
        self.children = [c for c in self.children if c.returncode is None] + [child]
        return child

    def run(self, *args: object, status: int | None = 0, input: str | None = None,
            **options: Any) -> subprocess.CompletedProcess[str]:
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.start(*args, **options)
        out, err = child.communicate(input, timeout=2 * PATIENCE_S)
        assert status in (None, child.returncode), f"{args}: status {child.returncode}: {out}{err}"
        return subprocess.CompletedProcess(args, child.returncode, out, err)

    def __call__(self, *args: object, **options: Any) -> str:
        return self.run(*args, **options).stdout

    def json(self, verb: str, *args: object, **options: Any) -> Any:
        return json.loads(self(verb, "--json", *args, **options))

    def refusal(self, *args: object, **options: Any) -> str:
        """Run a command that must fail, and return its one line of error."""
        result = self.run(*args, status=1, **options)
        assert result.stdout == ""
        assert re.fullmatch(r"kolu: .*\n", result.stderr), result.stderr
        return result.stderr

    def configure(self, text: str) -> None:
        """Replace the config file."""
        folder = self.home / ".config/kolu"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "new").write_text(text)
        (folder / "new").rename(folder / "config.ini")

    def create(self, *args: object, **options: Any) -> str:
        return self("create", "--toplevel", *args, **options).strip()

    def shell(self, *args: object, **options: Any) -> str:
        """Create a terminal with bash, and wait for its prompt."""
        terminal = self.create(*args, **options)
        self.see(terminal, re.escape(PROMPT))
        return terminal

    def program(self, argv: list[str], *args: object, **options: Any) -> str:
        return self.create(*args, "--no-shell", "--", *argv, **options)

    def see(self, terminal: str, pattern: str, since: int = 0) -> str:
        """Wait for output, and return its line."""
        result = self.json("wait", terminal, "--until", f"match:{pattern}", "--since", since,
                           "--timeout", PATIENCE_S * 1000, status=None)
        assert result["result"] == "met", f"{result}\n{self('snapshot', terminal, status=None)}"
        return result["matchedLine"]

    def type(self, terminal: str, line: str) -> int:
        """Type a line and Enter. Returns the output offset before it."""
        return self.json("send", terminal, "--no-paste", "--", line + "\r")["offset"]

    def evaluate(self, terminal: str, word: str) -> str:
        """What a word expands to in the terminal's shell."""
        since = self.type(terminal, f"printf '%s%s\\n' = {word}")
        return self.see(terminal, r"^=.*\r", since)[1:]

    def lines(self, terminal: str, *args: object) -> list[str]:
        """The snapshot, without the blank rows at its end."""
        return self("snapshot", terminal, *args).rstrip("\n").split("\n")

    def ending(self, terminal: str) -> dict[str, Any]:
        return self.json("wait", terminal, "--until", "exit", "--timeout", PATIENCE_S * 1000)["exit"]

    def records(self) -> dict[str, Any]:
        return {record["id"]: record for record in self.json("ls", "--all")}

    def record(self, terminal: str) -> dict[str, Any]:
        return self.records()[terminal]

    def foreground(self, terminal: str) -> str | None:
        return (self.record(terminal).get("foreground") or {}).get("name")

    def status(self, *args: Any, **options: Any) -> dict[str, Any]:
        """Return `kolu status`, repeating it if a running daemon missed that command's two-second timeout.

        The log is left out so that two results can be compared: it is written a moment after the output.
        """
        for _ in range(10):
            status = self.json("status", *args, **options)
            status.pop("log", None)
            if all(not status[d] or status[d]["build"] or is_stopped(status[d]["pid"]) for d in DAEMONS):
                break
        return status

    def pids(self) -> dict[str, int]:
        """Start the daemons if need be, wait until all three answer, and return their pids."""
        def serving() -> dict[str, int] | None:
            status = self.status()
            if not status["padi"]:
                self("ls")
            if all(status[d] and status[d]["build"] for d in DAEMONS):
                return {d: status[d]["pid"] for d in DAEMONS}
            return None
        return until(serving, "the daemons")

    def crash(self, daemon: str) -> None:
        kill_and_wait(self.pids()[daemon])

    @contextmanager
    def without_padi(self) -> Iterator[None]:
        """Kill padi, and keep the keeper from restarting it until the block ends."""
        pids = self.pids()
        with stopped(pids["keeper"]):
            kill_and_wait(pids["padi"])
            yield

    def crash_all(self) -> None:
        kill_together(*self.pids().values())

    def cut_power(self) -> None:
        while left := self.own_processes():
            kill_together(*left)

    def signal_by_pattern(self, pattern: str, signo: int, spared: tuple[str, ...] = ()) -> list[int]:
        """Signal those of this test's processes that `pkill` or `pkill -f` would match, and return their pids."""
        matched = []
        for pid, name in self.own_processes().items():
            with suppress(OSError):
                command_line = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
                if name not in spared and re.search(pattern, f"{name} {command_line}", re.IGNORECASE):
                    matched.append(pid)
        for pid in matched:
            with suppress(ProcessLookupError):
                os.kill(pid, signo)
        return matched

    @property
    def machine(self) -> Path:
        (folder,) = self.root.iterdir()
        return folder

    def other_build(self, name: str = "other") -> Path:
        """A copy of the programs that differs in the hash of its sources."""
        ours = re.findall(r"build (\w+)", self("--version"))[0].encode()
        theirs = name.encode().hex().ljust(len(ours), "0")[:len(ours)].encode()
        folder = self.folder / name
        folder.mkdir()
        for program in PROGRAMS:
            (folder / program).write_bytes((self.bin / program).read_bytes().replace(ours, theirs))
            (folder / program).chmod(0o755)
        return folder

    def wrap(self, *command: object) -> None:
        """From now on, run kolu through that command."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "kolu").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [*command, self.bin / "kolu"]))} "$@"\n')
        (folder / "kolu").chmod(0o755)
        self.bin = folder

    def drop_privileges(self) -> None:
        """Where the tests run as root, hold kolu to the rules of an ordinary user."""
        if os.geteuid() == 0:
            self.wrap("setpriv", "--bounding-set=-all", "--inh-caps=-all")

    def own_processes(self) -> dict[int, str]:
        """Every process that descends from this test, known by its HOME."""
        found, home = {}, f"HOME={self.home}".encode()
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb", buffering=0) as environ:
                if home in environ.read().split(b"\0"):
                    found[int(pid)] = Path(f"/proc/{pid}/comm").read_text().strip()
        return found

    def close(self) -> None:
        """Stop everything. Fail if a daemon stays or has crashed, or if a sanitizer has written a report."""
        for child in self.children:
            child.kill()
            child.communicate()
        self.bin = BUILD / "bin"
        try:
            self("stop", "--kill-terminals")
            until(lambda: not set(self.own_processes().values()) & {*PROGRAMS, *DAEMON_PROCESSES}, "the daemons' end")
        finally:
            while left := self.own_processes():
                kill_and_wait(*left)
            shutil.rmtree(self.runtime, ignore_errors=True)
        for report in self.folder.glob("sanitizer*"):
            # The leak checker writes this line if a daemon is killed while it exits.
            text = re.sub(r"==\d+==Unable to get registers from thread \d+\.\n", "", report.read_text())
            assert not text, text
        for log in self.root.glob("*/*.log"):
            text = log.read_text(errors="replace")
            assert self.expects_crashes or not re.search(r"runtime error|signal (6|7|11)\b", text), text
