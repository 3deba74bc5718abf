"""wait --until match: the result depends on the bytes alone, and a slow pattern holds up nobody."""
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from harness import PATIENCE_S, process_fields, python, stopped, until
from watching import StubAgent
from wire import Wire

PATIENCE_MS = PATIENCE_S * 1000
SLOW = r"(a+)+b"
SLOW_LINE = "a" * 17 + "!b"  # slow, but within PCRE2's match limit
PAUSE = "until [ -e go ]; do sleep .05; done"
# Makes the process undumpable, like sudo, so that /proc does not show its system calls.
HIDDEN = "import ctypes; ctypes.CDLL(None).prctl(4, 0)"
# Like tmux, this program passes its terminal to a reader that is not its descendant.
HANDS_OVER = """import socket
ours, theirs = socket.socketpair()
if not os.fork():
    os.fork() or os.read(0, 1)
    os._exit(0)
os.wait(); tty.setraw(0); os.write(1, b'served: '); ours.recv(1)"""


def connect(kolu):
    return Wire(kolu.status()["padi"]["socket"])


def match(padi, terminal, pattern, timeout_ms=PATIENCE_MS, since=0):
    """Wait for the pattern. Return the matched line, or the wait's result if there was no match."""
    answer = padi.call("wait_outputMatch", id=terminal, pattern=pattern, since=since, timeoutMs=timeout_ms)
    return answer["met"]["matchedLine"] if answer["result"] == "met" else answer["result"]


def cpu_ticks(task):
    return sum(map(int, process_fields(task)[11:13]))


def test_no_edge_of_a_piece_or_of_the_ring_is_the_edge_of_a_line(kolu):
    """The second burst lies across the place where the ring wraps."""
    terminal = kolu.program(python(r"""
for before in 0, 2 ** 21 - 100000:
    print("." * before + "\n" + "errors: 10 in total\n" * 3000 + f"end {before}")
    input()"""))
    with connect(kolu) as padi:
        since = 1
        for end in "end 0", "end 1997152":
            until(lambda: end in kolu.lines(terminal, "--tail", 2))
            for pattern in "^errors: 1$", r"1\b", r"^0|^ in|\bn total", r"errors(?!: 10)", r"\Arr|\Gtot", r"l\r(?!\n)":
                assert match(padi, terminal, pattern, 1, since) == "timeout", pattern
            assert match(padi, terminal, r"total\r\n\Kend", 1, since) == end
            since = kolu.type(terminal, "") + 1_990_000


def test_a_pause_in_a_line_is_not_its_end(kolu):
    """Also in programs that watch their input meanwhile, and across a restart of padi."""
    script = f"printf 'errors: 1'; {PAUSE}; echo 0; exec cat"
    relay = python("import pty; pty.spawn(sys.argv[1:])", "sh", "-c", script)
    terminals = [kolu.program(argv) for argv in (
        ["sh", "-c", script], relay, ["sh", "-c", f"({script}) & read x"],
        python(f"import subprocess; subprocess.run(['sh', '-c', {script!r}], stderr=subprocess.PIPE)"))]
    waiters = [kolu.start("wait", terminal, "--json", "--since", 0, "--until", r"match:^errors: 1$|1\b|^errors: 10$")
               for terminal in terminals]
    for terminal in terminals:
        until(lambda: kolu.lines(terminal) == ["errors: 1"])
    with connect(kolu) as padi:
        for terminal in terminals:
            padi.request("wait_outputMatch", id=terminal, pattern="^errors: 1$", since=0, timeoutMs=400)
        assert [padi.receive()[3]["result"] for _ in terminals] == ["timeout"] * len(terminals)
        assert match(padi, terminals[0], r"\d+") == "errors: 1"
    kolu.crash("padi")
    (kolu.home / "go").touch()
    assert [json.loads(waiter.communicate()[0])["matchedLine"] for waiter in waiters] == ["errors: 10"] * len(waiters)


def test_a_prompt_is_still_one_after_a_suspend(kolu):
    terminal = kolu.program(python("import select; p = select.poll(); p.register(0, 1); os.write(1, b'pin'); p.poll()"))
    kolu.see(terminal, "pin$")
    with stopped(kolu.record(terminal)["pid"]):
        pass
    kolu.see(terminal, "pin$")


def test_a_prompt_is_the_end_of_its_line(kolu):
    kolu.drop_privileges()
    prompts = [
        (["sh", "-c", "printf 'your name'; read x"], r"name$"),
        (["bash", "-c", "read -t 999 -p 'Go on? '"], r"\? $"),
        (["bash", "--norc"], r"[#$] $"),
        (["bash", "-c", "sleep 999 & exec bash --norc"], r"[#$] \z"),
        (python("import readline; input('>>> ')"), r"^>>> $"),
        (python("import getpass; getpass.getpass()"), r"Password: $"),
        (python("import select; e = select.epoll(); e.register(0, 1); os.write(1, b'> '); e.poll()"), r"> $"),
        (python("import select; p = select.poll(); p.register(0, 1); os.write(1, b'pin'); p.poll()"), r"pin\b"),
        (python("import pty; pty.spawn(['sh', '-c', 'printf far:; read x'])"), r"far:$"),
        (["setsid", "--wait", "sh", "-c", "printf 'alone: '; read x"], r"alone: $"),
        (python(HANDS_OVER), r"served: $"),
        (python(f"{HIDDEN}; tty.setraw(0); os.write(1, b'key: '); os.read(0, 1)"), r"key: $"),
        (["printf", "the end"], r"end$"),
    ]
    terminals = [kolu.program(argv) for argv, _ in prompts]
    busy = kolu.program(python(f"{HIDDEN}; import time; os.write(1, b'errors: '); time.sleep(999)"))
    for terminal, (_, pattern) in zip(terminals, prompts):
        kolu.see(terminal, pattern)
    with connect(kolu) as padi:
        assert match(padi, terminals[0], "name$", 1) == "your name"
        assert match(padi, busy, ": ") == "errors: "
        assert match(padi, busy, ": $", 200) == "timeout"
        kolu("send", terminals[2], "echo 1")
        assert match(padi, terminals[2], "echo 1").endswith(" echo 1")
        assert match(padi, terminals[2], "echo 1$", 200) == "timeout"


def test_prompts_are_found_where_tracing_is_forbidden(kolu):
    """kolu runs with a fake /proc/sys/kernel in which Yama forbids tracing."""
    kernel = kolu.folder / "kernel"
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text()
    for name, text in ("yama/ptrace_scope", "1\n"), ("random/boot_id", boot_id):
        (kernel / name).parent.mkdir(parents=True)
        (kernel / name).write_text(text)
    unshare = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /proc/sys/kernel && exec "$@"', kernel]
    if subprocess.call([*unshare, "true"], stderr=subprocess.DEVNULL):
        pytest.skip("needs namespaces")
    kolu.wrap(*unshare)
    kolu.see(kolu.program(["sh", "-c", "printf 'your name'; read x"]), "name$")
    kolu.see(kolu.program(["bash", "--norc"]), "[#$] $")
    for rest in ("import select; select.select([0], [], [])",
                 "import socket; s = socket.create_server(('127.0.0.1', 0)); "
                 "socket.create_connection(s.getsockname()).recv(1)"):
        unsure = kolu.program(python(f"os.write(1, b'errors: 1'); {rest}"))
        kolu.see(unsure, "1")
        with connect(kolu) as padi:
            assert match(padi, unsure, "1$", 200) == "timeout"


def test_an_offset_starts_no_line_and_ends_no_escape(kolu):
    terminal = kolu.program(["printf", r"\033[31m日0\n"])
    with connect(kolu) as padi:
        for since in range(6):
            assert match(padi, terminal, "^日0$", since=since) == "日0"
        for since in range(1, 9):
            assert match(padi, terminal, r"^[^\e日]", since=since) == "gone"
        assert match(padi, terminal, r"\G0", since=8) == "日0"


def test_slow_patterns_run_on_a_few_other_threads_and_stop_with_their_client(kolu):
    slow = kolu.program(python(f"print('{SLOW_LINE}\\n' * 9000 + 'end'); input()"))
    kolu.see(slow, "end")
    pid = kolu.pids()["padi"]
    tasks, loop = Path(f"/proc/{pid}/task"), f"{pid}/task/{pid}"
    threads, before, loop_before = len(os.listdir(tasks)), cpu_ticks(pid), cpu_ticks(loop)
    with connect(kolu) as hog, connect(kolu) as padi:
        for _ in range(20):
            hog.request("wait_outputMatch", id=slow, pattern=SLOW, since=0)
        hog.request("screen_grep", pattern="(?i)" + "[Ā-\U0010ffff]" * 20)
        until(lambda: cpu_ticks(pid) - before >= 50, "half a second of searching")
        assert cpu_ticks(loop) - loop_before < (cpu_ticks(pid) - before) / 4
        assert len(os.listdir(tasks)) - threads <= 8
        # A quick search must not queue behind the slow ones.
        assert match(padi, slow, "^end$") == "end"
        assert cpu_ticks(pid) - before < 1000

    def is_idle():
        ticks = cpu_ticks(pid)
        time.sleep(0.2)
        return cpu_ticks(pid) == ticks and len(os.listdir(tasks)) <= threads + 1
    until(is_idle, "the searches to stop")
    assert cpu_ticks(pid) - before < 1500


def test_output_counts_however_long_its_search_takes(kolu):
    """The search goes on after the timeout, after the ring buffer has wrapped, and after the terminal has ended."""
    terminal = kolu.program(python(f"""
print('{SLOW_LINE}\\n' * 100 + '.' * 40000 + '\\naab')
input()
print('.' * 3_000_000)"""))
    kolu.see(terminal, "aab")
    with connect(kolu) as padi:
        padi.request("wait_outputMatch", id=terminal, pattern=SLOW, since=0, timeoutMs=1)
        padi.request("wait_outputMatch", id=terminal, pattern=SLOW, since=0)
        kolu.type(terminal, "")
        kolu.ending(terminal)
        kolu("kill", terminal)
        assert [padi.receive()[3]["met"]["matchedLine"] for _ in range(2)] == ["aab", "aab"]


def test_a_match_of_kilobytes_of_multibyte_characters_may_arrive_in_pieces(kolu):
    stub = StubAgent(kolu)
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        padi.request("wait_outputMatch", id=stub.id, pattern="<é+>", since=0)
        stub.say("<" + "é" * 4090)
        kolu.see(stub.id, "é{4090}")
        stub.say(">")
        assert padi.receive()[3]["result"] == "met"
