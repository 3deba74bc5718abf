"""Bad clients, bad arguments and exhausted resources cost only whoever brought them."""
import array
import os
import re
import resource
import socket
import subprocess
import threading
from contextlib import suppress

import msgpack
import pytest

from harness import SOURCE, until
from wire import Refused, Wire

FRAMES = {
    "text": b"GET / HTTP/1.1\r\n\r\n",
    "reserved byte": b"\x94\x00\x01\xc1",
    "not a call": msgpack.packb([7, 1, "hello", []]),
    "a response": msgpack.packb([1, 1, None, {}]),
    "method is a number": msgpack.packb([0, 1, 5, []]),
    "huge list": b"\xdd\x7f\xff\xff\xff",
    "huge string": b"\x94\x00\x01\xdb\x00\x80\x00\x01",
    "deep": b"\x94\x00\x01\xa5hello" + b"\x91" * 100,
}


@pytest.mark.core
@pytest.mark.parametrize("daemon", ["padi", "kaval"])
def test_a_bad_frame_costs_its_sender_the_connection(kolu, daemon):
    terminal = kolu.shell()
    before = kolu.status()
    with Wire(before[daemon]["socket"]) as bystander, Wire(before[daemon]["socket"]) as unfinished:
        unfinished.socket.sendall(b"\x94\x00\x01\xa5hel")
        for name, frame in FRAMES.items():
            with Wire(before[daemon]["socket"]) as bad:
                bad.socket.sendall(frame)
                assert bad.receive() is None, name
        assert bystander.call("hello")["daemon"] == daemon
    assert kolu.evaluate(terminal, "fine") == "fine" and kolu.status() == before


@pytest.mark.parametrize("daemon", ["padi", "kaval", "keeper"])
@pytest.mark.parametrize("count", [1, 200])
def test_unexpected_descriptors_are_closed_with_the_connection(kolu, daemon, count):
    kolu("ls")
    before = kolu.status()
    reader, writer = os.pipe()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET if daemon == "keeper" else socket.SOCK_STREAM) as bad:
        bad.connect(before[daemon]["socket"])
        bad.sendmsg([msgpack.packb([0, 1, "hello", [{}]])],
                    [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [writer] * count))])
        os.close(writer)
        assert os.read(reader, 1) == b""
        assert b"daemon" not in b"".join(iter(lambda: bad.recv(9999), b""))
    os.close(reader)
    assert kolu.status() == before


def test_a_client_that_never_reads_is_dropped_and_delays_nobody(kolu):
    terminal = kolu.program(["sh", "-c", "seq 20000; cat"])
    kolu.see(terminal, "20000")
    pids = kolu.pids()
    request = msgpack.packb([0, 1, "screen_snapshot", [{"id": terminal}]])
    with Wire(kolu.status()["padi"]["socket"]) as unread:
        unread.socket.setblocking(False)

        def is_dropped():
            assert kolu.lines(terminal, "--tail", 1) == ["20000"]
            try:
                unread.socket.sendall(request * 100)
            except BlockingIOError:
                return False
            except OSError:
                return True
        until(is_dropped)
    assert kolu.pids() == pids


@pytest.mark.core
def test_wrong_arguments_get_a_typed_error_and_the_connection_lives(kolu):
    terminal = kolu.program(["cat"])
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        for method, args, kind in [
            ("no_such_verb", {}, "unknown-verb"),
            ("pty_spawn", {}, "unknown-verb"),
            ("terminals_get", {}, "bad-argument"),
            ("terminals_get", {"id": 5}, "bad-argument"),
            ("terminals_get", {"id": "a\0"}, "bad-argument"),
            ("terminals_get", {"id": " "}, "blank-field"),
            ("terminals_resize", {"id": terminal, "cols": 2 ** 63, "rows": 5}, "bad-argument"),
            ("lifecycle_create", {"placement": {"kind": "toplevel"}, "argv": [1]}, "bad-argument"),
            ("lifecycle_create", {"placement": {"kind": "toplevel"}, "cwd": "here"}, "relative-cwd"),
            ("lifecycle_create", {"placement": {"kind": "child-of"}}, "unknown-terminal"),
            ("lifecycle_sendInput", {"id": terminal}, "no-input"),
            ("lifecycle_sendInput", {"id": terminal, "text": "a", "keys": ["Up"]}, "text-and-key"),
            ("lifecycle_sendInput", {"id": terminal, "text": "a" * (5 << 20)}, "too-large"),
        ]:
            with pytest.raises(Refused) as refused:
                padi.call(method, **args)
            assert refused.value.kind == kind, (method, args)
        assert padi.call("terminals_get", id=terminal, aKeyFromTheFuture=[1])["id"] == terminal
        padi.call("hello", readOnly=True)
        with pytest.raises(Refused, match="may not"):
            padi.call("lifecycle_kill", id=terminal)
        assert padi.call("hello", wire=99)["wire"] == 1
        with pytest.raises(Refused, match="may not"):
            padi.call("terminals_get", id=terminal)


def test_a_daemon_of_another_wire_version_is_named_and_can_still_be_listed(kolu):
    results = {"hello": {"daemon": "padi", "wire": 99, "build": "future"}, "terminals_list": {"terminals": []},
               "lifecycle_create": {}}
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(kolu.runtime / "future"))
        server.listen()

        def serve():
            for _ in range(2):
                with server.accept()[0] as client, client.makefile("rb", 0) as requests, suppress(OSError):
                    for _, number, method, _ in msgpack.Unpacker(requests):
                        client.sendall(msgpack.packb([1, number, None, results[method]]))
        threading.Thread(target=serve, daemon=True).start()
        complaint = kolu.refusal("create", "--toplevel", "--socket", kolu.runtime / "future")
        assert re.search("future.*version 99.*speaks 1.*kolu upgrade", complaint)
        assert kolu("ls", "--socket", kolu.runtime / "future") == "no terminals.\n"


@pytest.mark.parametrize("line, cause", [
    ("frobnicate", "unknown verb"),
    ("ls --frob", "unknown flag"),
    ("ls extra", "unexpected argument"),
    ("ls --json=1", "takes no value"),
    ("ls --socket a --state-root b", "at most one"),
    ("ls --state-root=", "blank"),
    ("create", "exactly one"),
    ("create --toplevel --parent a", "exactly one"),
    ("create --toplevel --cwd", "needs a value"),
    ("create --toplevel --intent=", "blank"),
    ("create --toplevel --no-shell", "needs a command"),
    ("create --toplevel --size 80", "COLSxROWS"),
    ("create --toplevel --size 0x0", "from 2 to 1000"),
    ("create --toplevel --size 80x99999999999999999999", "from 1 to 500"),
    ("resize a 1001x5", "from 2 to 1000"),
    ("kill", "usage: kolu kill ID"),
    ("wait a", "needs --until"),
    ("wait a --until soon", "--until takes"),
    ("wait a --until idle:1s", "whole number"),
    ("wait a --until idle:0", "whole number"),
    ("wait a --until idle:2147483648", "whole number"),
    ("wait a --until match:", "1 to 4096"),
    ("wait a --until match:(", "invalid pattern"),
    ("wait a --until match:a*", "empty string"),
    ("wait a --until exit --since 3", "goes with"),
    ("wait a --until exit --timeout -1", "takes digits"),
    ("wait a --until exit --timeout 5w", "ms, s, m, h or d"),
    ("snapshot a --tail 0", "whole number"),
    ("snapshot a --tail 1 --tail 2", "twice"),
    ("history a --lines 1.5", "whole number"),
    ("attach a --escape ab", "one character, or none"),
])
def test_arguments_are_checked_before_anything_starts(kolu, line, cause):
    assert cause in kolu.refusal(*line.split())
    assert not kolu.root.exists()


@pytest.mark.core
def test_every_verb_has_help_with_an_example_and_a_place_in_the_manual(kolu):
    bare = kolu.run(status=1)
    assert bare.stdout == "" and bare.stderr == kolu("--help") == kolu("-h")
    verbs = re.findall(r"^  ([a-z][-a-z]+)  ", bare.stderr, re.MULTILINE)
    assert {"run", "send", "stop"} < set(verbs)
    manual = "".join(page.read_text() for page in SOURCE.glob("docs/*.md")).replace("`kolu ", "`")
    for verb in verbs:
        text = kolu(verb, "--help")
        assert re.search(rf"Example:\n.*kolu {verb}", text)
        for word in [f"`{verb}", *re.findall(r"^  (--[-\w]+)", text, re.MULTILINE)]:
            assert word in manual, word
    assert not kolu.root.exists()


def test_running_out_of_descriptors_refuses_new_terminals_and_keeps_the_old(kolu):
    kolu("ls", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
    made = [kolu.shell() for _ in range(12)]
    assert "limit of 100 open files" in kolu.refusal("create", "--toplevel")
    path = kolu.status()["kaval"]["socket"]
    flood = [Wire(path) for _ in range(100)]
    assert flood[-1].receive() is None
    kolu.type(made[0], "exit 3")
    assert kolu.ending(made[0]) == {"code": 3}
    for each in flood:
        each.socket.close()
    kolu.crash("kaval")
    kolu.crash("keeper")
    assert list(kolu.records()) == sorted(made) and kolu.evaluate(made[-1], "kept") == "kept"


def in_private_mounts(kolu, script):
    """Run a shell script that may mount things, which nobody else sees."""
    unshare = ["unshare", "--mount"] + ["--map-root-user"] * (os.geteuid() != 0)
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    result = subprocess.run([*unshare, "sh", "-c", f"{script}\nkolu stop --kill-terminals 2>/dev/null"],
                            env={**kolu.env, "PATH": f"{kolu.bin}:{kolu.env['PATH']}"}, text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return [line for line in result.stdout.splitlines() if not line.startswith("—")]


def test_a_full_disk_is_named_and_harms_no_terminal(kolu):
    kolu.root.mkdir()
    first, old, second, unexpected, *rest = in_private_mounts(kolu, """
        mount -t tmpfs -o size=1m tmpfs "$KOLU_PADI_STATE_DIR"
        fill() { cat /dev/zero >>"$KOLU_PADI_STATE_DIR/filler" 2>/dev/null; }
        fill; kolu create --toplevel; rm "$KOLU_PADI_STATE_DIR/filler"
        kolu create --toplevel --name old --no-shell -- sh -c 'read x; echo last words; exit 3'
        kolu rename old old
        # padi may free a temporary file after a fill, and the database may have room left in its own files.
        for made in $(seq 50); do fill; said=$(kolu create --toplevel 2>&1) || break; done
        echo "$said"; echo $(($(kolu ls --all 2>/dev/null | grep -c active) - made))
        kolu send old --key Enter; kolu wait old --until exit; kolu snapshot old --tail 1
        rm "$KOLU_PADI_STATE_DIR/filler"; kolu create --toplevel >/dev/null && echo recovered""")
    assert "No space left" in first and "No space left" in second
    assert (len(old), unexpected, rest) == (36, "0", ["last words", "recovered"])


def test_running_out_of_ptys_is_named(kolu):
    *made, refusal, listed = in_private_mounts(kolu, """
        mount -t devpts -o newinstance,ptmxmode=666,max=2 devpts /dev/pts
        mount --bind /dev/pts/ptmx /dev/ptmx
        for i in 1 2 3; do kolu create --toplevel --no-shell cat; done
        kolu ls --all | grep -vc ^ID""")
    assert (len(made), listed) == (2, "2") and "no PTYs are left" in refusal
