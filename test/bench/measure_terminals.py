"""What kaval and the plain verbs cost, beside the other terminal hosts."""
from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from statistics import median, quantiles
from typing import Callable

from hosts import BUILD, Dtach, Floor, Host, Kolu, Tmux, Zellij, wait_for
from report import table

WORKLOADS = ("ascii", "sgr", "unicode", "repaint")
IDLE_S = 10
LOGGED_S = 1.5  # until padi has written the last output to the log
# What another terminal runs meanwhile. Each round of the last asks for 65,535 characters in two columns.
NOISES = {"idle": [], "another terminal runs `yes`": ["yes"],
          "another repeats between side margins": ["yes", "\033[?69h\033[2;3s\033[1;2Hx\033[65535b"]}
PEERS: list[type[Host]] = [Tmux, Dtach] + [Zellij] * bool(shutil.which("zellij"))


def workload(name: str) -> str:
    folder = BUILD / "workloads"
    if not (folder / "repaint.vt").exists():
        subprocess.check_call([sys.executable, BUILD.parent / "test/bench/workloads.py", folder, "32M"])
    return str(folder / f"{name}.vt")


def flood_once(kind: type[Host], file: str) -> tuple[float, float]:
    with kind() as host:
        report = host.folder / "report"
        os.mkfifo(report)
        host.start("flood", [str(BUILD / "test/flood"), file, str(report)])
        time.sleep(0.2)
        before = host.cpu_seconds()
        wall = float(report.read_text())
        if kind is Kolu:
            time.sleep(LOGGED_S)
        return wall, host.cpu_seconds() - before


def flood() -> None:
    """dtach answers no query, so it cannot take part."""
    kinds = [Floor, Kolu] + [peer for peer in PEERS if peer is not Dtach]
    results = {}
    for name in WORKLOADS:
        runs: dict[type[Host], list[tuple[float, float]]] = {kind: [] for kind in kinds}
        for turn in range(9):
            for kind in kinds if turn % 3 == 0 else (Floor, Kolu):
                runs[kind].append(flood_once(kind, workload(name)))
        results[name] = {kind: [median(column) for column in zip(*runs[kind])] for kind in kinds}
    table("32 MB through a detached terminal, wall s / CPU s", WORKLOADS, {
        **{kind.name: ["{:.2f} / {:.2f}".format(*r[kind]) for r in results.values()] for kind in kinds},
        "kolu's wall ÷ the floor's": [f"{r[Kolu][0] / r[Floor][0]:.2f}" for r in results.values()],
        "kolu's CPU ÷ tmux's": [f"{r[Kolu][1] / r[Tmux][1]:.2f}" for r in results.values()],
        "the floor's CPU ÷ tmux's": [f"{r[Floor][1] / r[Tmux][1]:.2f}" for r in results.values()]})


def parser() -> None:
    results = []
    for name in WORKLOADS:
        runs = [dict(pair.split("=") for pair in subprocess.check_output(
            [BUILD / "test/parser_bench", workload(name)], text=True).split()) for _ in range(3)]
        results.append({key: median(float(run[key]) for run in runs) for key in runs[0]})
    table("Parser and grid alone, MB per CPU second", WORKLOADS, {
        **{key: [f"{r[key]:.0f}" for r in results] for key in results[0]},
        "kolu ÷ the faster": [f"{r['kolu'] / max(r['libvterm'], r['libtsm']):.1f}" for r in results]})


def echo_samples(kind: type[Host], noise: list[str]) -> list[float]:
    with kind() as host:
        host.start("echo", ["sh", "-c", "stty raw -echo; exec cat"])
        if noise:
            host.start("noise", noise)
        return list(map(float, host.run(BUILD / "test/echo_rtt", 200, *host.attach("echo")).split()))


def echo() -> None:
    kinds, results = [Kolu, *PEERS], []
    for noise in NOISES.values():
        samples: dict[type[Host], list[float]] = {kind: [] for kind in kinds}
        for kind in kinds * 5:
            samples[kind] += echo_samples(kind, noise)
        results.append({kind: (median(us), quantiles(us, n=100)[98]) for kind, us in samples.items()})
    table("Key echo through attach, p50 / p99 µs", NOISES, {
        **{kind.name: ["{:.0f} / {:.0f}".format(*r[kind]) for r in results] for kind in kinds},
        **{f"kolu ÷ {peer.name}": [f"{r[Kolu][0] / r[peer][0]:.2f} / {r[Kolu][1] / r[peer][1]:.2f}" for r in results]
           for peer in (Dtach, Tmux)}})


def command_ms(host: Host, argv: list[str]) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(argv[0], argv, host.env, file_actions=silence), 0)
    if status:
        raise RuntimeError(f"{argv} failed")
    return (time.perf_counter() - began) * 1000


def commands() -> None:
    panes = "#{pane_id} #{pane_current_command} #{pane_current_path}"
    with Kolu() as kolu, Tmux() as tmux:
        for host in (kolu, tmux):
            host.start("busy", ["sh", "-c", f"head -200 {workload('sgr')}; exec cat"])

        def compare(ours: list[str], theirs: list[str], pause_s: float = 0) -> list[float]:
            def timed(host: Kolu | Tmux, words: list[str]) -> float:
                time.sleep(pause_s)
                return command_ms(host, host.command + words)
            return [median(ms) for ms in zip(*((timed(kolu, ours), timed(tmux, theirs)) for _ in range(199)))]
        results = {
            "`snapshot --viewport`": compare(["snapshot", "busy", "--viewport"], ["capture-pane", "-p", "-t", "busy"]),
            "`send`": compare(["send", "busy", "x"], ["send-keys", "-t", "busy", "-l", "x"]),
            # The pause lets the last shell finish starting.
            "`create`": compare(["create", "--toplevel"], ["new-session", "-d"], 0.02),
            "`ls` of 200": compare(["ls"], ["list-panes", "-a", "-F", panes]),
            "`ls`, beside `list-sessions`": compare(["ls"], ["list-sessions"])}
        empty = median(command_ms(kolu, ["/bin/true"]) for _ in range(199))
    table(f"One command, ms (`/bin/true`: {empty:.2f})", results, {
        "kolu": [f"{r[0]:.2f}" for r in results.values()], "tmux": [f"{r[1]:.2f}" for r in results.values()],
        "kolu ÷ tmux": [f"{r[0] / r[1]:.2f}" for r in results.values()]})


def memory() -> None:
    def settled(hosts: list[Host]) -> list[float]:
        time.sleep(IDLE_S)
        return [host.memory_kib() for host in hosts]

    with ExitStack() as stack:
        full, idle = ([stack.enter_context(kind()) for kind in (Kolu, Tmux)] for _ in range(2))
        for host in full:
            for n in range(20):
                host.start(f"t{n}", ["sh", "-c", f"head -10040 {workload('sgr')}; touch done{n}; exec cat"])
                wait_for((host.folder / f"done{n}").exists)
        for host in idle:
            host.start("first", ["bash"])
        *with_history, kolu_base, tmux_base = settled(full + idle)
        for n in range(100):
            for host in idle:
                host.start(f"t{n}", ["bash"])
        each = [(kib - base) / 100 for kib, base in zip(settled(idle), (kolu_base, tmux_base))]
        before = [host.wakeups() for host in idle]
        time.sleep(IDLE_S)
        wakeups = [host.wakeups() - count for host, count in zip(idle, before)]
    table(f"After {IDLE_S} s idle", ["20 terminals of 10,000 coloured lines, MiB", "each idle shell, KiB",
                                     f"wakeups in {IDLE_S} s"], {
        **{name: [f"{with_history[i] / 1024:.1f}", f"{each[i]:.1f}", str(wakeups[i])]
           for i, name in enumerate(("kolu", "tmux"))},
        "kolu ÷ tmux": [f"{with_history[0] / with_history[1]:.2f}", f"{each[0] / each[1]:.2f}", ""]})


def longest_silence_ms(path: str, disturb: Callable[[], object]) -> float:
    """The longest time for which kaval answers no call, while something is done to it."""
    answers, done = [time.perf_counter()], threading.Event()

    def ask() -> None:
        while True:
            last = done.is_set()
            with socket.socket(socket.AF_UNIX) as kaval:
                try:
                    kaval.connect(path)
                    kaval.sendall(b"\x94\x00\x01\xa5hello\x90")
                    if kaval.recv(9999):
                        answers.append(time.perf_counter())
                        if last:
                            return
                except OSError:
                    pass
            time.sleep(0.0005)
    asker = threading.Thread(target=ask)
    asker.start()
    disturb()
    time.sleep(0.2)
    done.set()
    asker.join()
    return max(after - before for before, after in zip(answers, answers[1:])) * 1000


def scale_to(count: int) -> list[float]:
    with Kolu() as kolu:
        kolu.start("first", ["cat"])
        time.sleep(IDLE_S)
        base = kolu.memory_kib()
        create = [*kolu.command, "create", "--toplevel", "--no-shell", "--", "sh", "-c", "echo hello; exec cat"]
        for _ in range(count):
            command_ms(kolu, create)
        time.sleep(IDLE_S)
        each_kib = (kolu.memory_kib() - base) / count
        path = str(kolu.daemons()["kaval"]["socket"])

        def crash() -> None:
            os.kill(int(kolu.daemons()["kaval"]["pid"]), signal.SIGKILL)
        costs = [median(command_ms(kolu, [*kolu.command, "send", "first", "x"]) for _ in range(100)),
                 median(command_ms(kolu, [*kolu.command, "ls"]) for _ in range(50)) * 1000 / count,
                 *(median(longest_silence_ms(path, disturb) for _ in range(5))
                   for disturb in (lambda: kolu.run(*kolu.command, "upgrade", "--force"), crash))]
        time.sleep(IDLE_S)
        return [each_kib, median(command_ms(kolu, create) for _ in range(50)), *costs]


def scale() -> None:
    few, many = scale_to(100), scale_to(1000)
    table("Terminals", ["KiB each", "`create`, ms", "`send`, ms", "`ls`, µs each", "pause of an upgrade, ms",
                        "pause of a crash, ms"], {
        "100": [f"{x:.1f}" for x in few], "1,000": [f"{x:.1f}" for x in many],
        "ratio": [f"{b / a:.2f}" for a, b in zip(few, many)]})


MEASURES = (flood, parser, echo, commands, memory, scale)
