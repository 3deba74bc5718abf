"""The listening ports in a Record."""
import ctypes
import shlex
import socket
from pathlib import Path

import pytest

from harness import kill_and_wait, python, until
from watching import Feed

LISTEN = """
import socket, time
def listen(address, port=0, reuse=False):
    s = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, reuse)
    s.bind((address, port))
    s.listen()
    return s
def report(name, *sockets):
    with open(name + ".new", "w") as file:
        print(os.getpid(), *[s.getsockname()[1] for s in sockets], file=file)
    os.rename(name + ".new", name)
def call_self(name):
    open("/proc/self/comm", "w").write(name)
"""


def server(script):
    return python(f"{LISTEN}{script}\ntime.sleep(600)")


def reported(kolu, name):
    """The server's pid, and its ports."""
    until((kolu.home / name).exists)
    return [int(word) for word in (kolu.home / name).read_text().split()]


def numbers(ports):
    return [entry["port"] for entry in ports["list"]] if ports["status"] == "known" else None


def await_ports(kolu, terminal, expected):
    until(lambda: numbers(kolu.record(terminal)["ports"]) == sorted(expected),
          lambda: str(kolu.record(terminal)["ports"]))
    return kolu.record(terminal)["ports"]["list"]


@pytest.mark.core
def test_each_terminal_has_its_own_listeners_with_name_scope_and_family(kolu):
    with socket.create_server(("127.0.0.1", 0)):  # a listener that belongs to no terminal
        quiet = kolu.shell()
        terminal = kolu.program(server("""
call_self("web\\x1b server")
a = listen("127.0.0.1", reuse=True)
twin = listen("127.0.0.1", a.getsockname()[1], reuse=True)
b = listen("127.0.0.2")
client = socket.create_connection(a.getsockname())
datagrams = socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind(("127.0.0.1", 0))
report("ports", a, b)"""))
        _, *ports = reported(kolu, "ports")
        assert await_ports(kolu, terminal, ports) == [
            {"port": port, "name": "web\x1b server", "scope": "loopback", "family": "v4"} for port in sorted(ports)]
        assert await_ports(kolu, quiet, []) == []
        kolu.crash("padi")
        await_ports(kolu, terminal, ports)
        kolu("sleep", quiet)
        assert "ports" not in kolu.record(quiet)


@pytest.mark.parametrize("thread", ["MainThread", "node-MainThread"])
def test_a_program_is_not_called_by_the_name_that_node_gives_its_thread(kolu, thread):
    terminal = kolu.program(server(f"call_self({thread!r})\ns = listen('127.0.0.1')\nreport('ports', s)"))
    pid, port = reported(kolu, "ports")
    program = Path(f"/proc/{pid}/exe").resolve().name
    assert await_ports(kolu, terminal, [port])[0]["name"] == kolu.foreground(terminal) == program


def test_descendants_and_session_members_count_but_a_daemon_does_not(kolu):
    terminal = kolu.shell()
    scripts = {"child": "if os.fork(): time.sleep(600)\nos.setsid()",
               "orphan": "if os.fork(): os._exit(0)",
               "daemon": "parent = os.getpid()\nif os.fork(): os._exit(0)\nos.setsid()\n"
                         "while os.getppid() == parent: time.sleep(0.01)"}
    for name, script in scripts.items():
        (kolu.home / f"{name}.sh").write_text(
            "exec " + shlex.join(server(f"{script}\ns = listen('127.0.0.1')\nreport({name!r}, s)")))
        kolu.type(terminal, f"sh {name}.sh &")
    found = {name: reported(kolu, name) for name in scripts}
    await_ports(kolu, terminal, [found["child"][1], found["orphan"][1]])
    kill_and_wait(found["child"][0])
    await_ports(kolu, terminal, [found["orphan"][1]])


def test_a_feed_reports_a_server_that_binds_and_ends_without_output(kolu):
    feed = Feed(kolu)
    kolu.program(server("""
if os.fork(): time.sleep(600)
print("starting", flush=True)
time.sleep(1.5)
s = listen("127.0.0.1")
report("ports", s)"""))
    pid, port = reported(kolu, "ports")

    def latest():
        return numbers(feed.all(kind="terminal")[-1]["ports"])
    until(lambda: latest() == [port])
    kill_and_wait(pid)
    until(lambda: latest() == [])


def drop_ptrace_capability():
    """Drop CAP_SYS_PTRACE from the bounding set (PR_CAPBSET_DROP). Users other than root lack it already."""
    ctypes.CDLL(None).prctl(24, 19, 0, 0, 0)


def test_a_process_that_cannot_be_read_makes_it_unknown(kolu):
    terminal = kolu.program(server("""
if os.fork(): time.sleep(600)
import ctypes
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # not dumpable
s = listen("127.0.0.1")
report("ports", s)"""), preexec_fn=drop_ptrace_capability)
    other = kolu.shell()
    pid, _ = reported(kolu, "ports")
    try:
        await_ports(kolu, other, [])
        until(lambda: kolu.record(terminal)["ports"] == {"status": "unknown"})
    finally:
        kill_and_wait(pid)
    await_ports(kolu, terminal, [])
