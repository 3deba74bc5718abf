"""Hosts that cannot be reached or trusted, and the list of hosts."""
import json
import re
import select
import shlex
import signal
import socket
import sys
from pathlib import Path

import pytest

from harness import PATIENCE_S, UNDER_TSAN, alive, until
from remote import box  # noqa: F401
from sshd import new_key
from watching import StubAgent


@pytest.fixture
def closed_port():
    """A port that is bound here without listening, so that connections to it are refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def hosts(kolu, *args):
    return kolu("host", *args, host=None)


def test_a_name_is_never_an_option_or_a_command(kolu):
    kolu.env["KOLU_SSH"] = "touch ssh-ran; false"
    for name in ("-oProxyCommand=id", "me@-oX", "a b", "a;b", "$(id)", "`id`", "a|b", "a\nb", "a'b", "a*", "me@",
                 "@box", "../x", "a\x1b[2J", "x" * 300):
        assert re.search("dash|is no host", kolu.refusal(f"--host={name}", "ls", host=None))
        assert re.search("dash|is no host", kolu.refusal("host", "add", "--", name, host=None))
    assert "at most one" in kolu.refusal("ls", "--state-root", "x")
    assert not (kolu.home / "ssh-ran").exists() and hosts(kolu, "ls") == "no hosts.\n"


def test_each_cause_is_named(kolu, closed_port, silent_port):
    sshd = kolu.sshd
    new_key(kolu.folder / "stranger")
    (kolu.folder / "changed").write_text("test-host " + (kolu.folder / "stranger.pub").read_text())
    sshd.configure("refused", f"Port {closed_port}")
    sshd.configure("silent", f"Port {silent_port}", "ConnectTimeout 1")
    sshd.configure("unknown", "HostName no..such..name")  # the resolver rejects this name without a DNS query
    sshd.configure("unverified", f"UserKnownHostsFile {kolu.folder}/none")
    sshd.configure("changed", f"UserKnownHostsFile {kolu.folder}/changed")
    sshd.configure("locked", "PubkeyAuthentication no", "LogLevel QUIET")
    for host, cause in {"refused": "the connection was refused", "silent": "it does not answer",
                        "unknown": "unknown host", "unverified": "its host key has not been verified",
                        "changed": "its host key has changed", "locked": "the login needs a password"}.items():
        assert kolu.refusal("ls", host=host).startswith(f"kolu: {host}: {cause}")
    assert not (kolu.folder / "none").exists() and not kolu.bundles.exists()
    assert kolu.run("surface", "terminals_list", host="refused", status=3).stdout == ""
    assert kolu.run("mcp", host="refused", status=1).stdout == ""
    if not UNDER_TSAN:  # whose vfork is a fork, so the child cannot report that its exec failed
        assert "Install OpenSSH" in kolu.refusal("ls", env={"KOLU_SSH": "no-such-ssh"})

    (kolu.remote.home / ".bashrc").write_text("echo 'This account is closed.' >&2; exit 3\n")
    assert re.search("status 3 .*This account is closed", kolu.refusal("ls"))


def test_a_person_is_asked_about_a_new_key_and_a_password(kolu, window):
    kolu.sshd.configure("box", f"UserKnownHostsFile {kolu.folder}/learned")
    declining = window("--host", "box", "status")
    declining.see("continue connecting")
    declining.type(b"no\r")
    assert declining.finish() == 1 and not (kolu.folder / "learned").exists()
    accepting = window("--host", "box", "status")
    accepting.see("continue connecting")
    accepting.type(b"yes\r")
    assert accepting.finish() == 0

    config = kolu.sshd.server_config
    config.write_text(config.read_text().replace("PasswordAuthentication no", "PasswordAuthentication yes"))
    kolu.sshd.configure("guarded", "PubkeyAuthentication no", "User nobody-of-that-name")
    assert "needs a password" in kolu.refusal("ls", host="guarded")
    asked = window("--host", "guarded", "ls")
    asked.see("password:")
    asked.type(b"\x03")
    assert asked.finish() == 130


def test_the_list_keeps_what_a_person_wrote(kolu, closed_port):
    kolu.sshd.configure("*", f"Port {closed_port}")
    real = kolu.home / "dotfiles-hosts"
    real.write_bytes(b"\xef\xbb\xbfone  # the first\r\n\r\n# spare\r\ntwo\r\none\r\nnot a name")
    real.chmod(0o640)
    (kolu.home / "dotfiles-hosts.new").touch()
    (kolu.home / ".config/kolu").mkdir(parents=True)
    (kolu.home / ".config/kolu/hosts").symlink_to(real)
    adders = [kolu.start("host", "add", f"me@h{i}", host=None) for i in range(5)]
    for adder in adders:
        assert re.search("— added .*\nkolu: .*refused", adder.communicate(timeout=PATIENCE_S)[1])
    assert "already" in kolu.run("host", "add", "two", host=None).stderr
    listed = json.loads(hosts(kolu, "ls", "--json"))
    assert [h["host"] for h in listed[:3]] == ["one", "two", "not a name"] and len(listed) == 8
    assert [h["reason"]["kind"] for h in listed[1:3]] == ["host-down", "usage"]

    for name in ("one", "not a name", *(f"me@h{i}" for i in range(5))):
        hosts(kolu, "rm", name)
    assert real.read_bytes() == b"\r\n# spare\r\ntwo\r\n"
    assert "not listed" in kolu.refusal("host", "rm", "one", host=None)
    assert real.stat().st_mode & 0o777 == 0o640 and (kolu.home / "dotfiles-hosts.new").exists()
    for content, cause in ((b"# kolu-hosts 2\n", "newer kolu"), ("one\n".encode("utf-16"), "save it as UTF-8")):
        real.write_bytes(content)
        assert re.search(f"dotfiles-hosts.*{cause}", kolu.refusal("host", "add", "three", host=None))
        assert real.read_bytes() == content
    real.write_text("# kolu-hosts of mine\n")
    assert hosts(kolu, "ls") == "no hosts.\n"


def test_ls_counts_agents_and_waits_for_no_host(kolu, closed_port):
    (kolu.home / ".config/kolu").mkdir(parents=True)
    (kolu.home / ".config/kolu/hosts").write_text("box\n")
    assert json.loads(hosts(kolu, "ls", "--json"))[0]["state"] == "bare" and not kolu.bundles.exists()
    hosts(kolu, "rm", "box")
    hosts(kolu, "add", "box")
    assert re.search(r"box +up +0 +0 +0\n", hosts(kolu, "ls")) and kolu.remote.status()["padi"] is None

    stubs = [StubAgent(kolu.remote, state) for state in ("working", "working", "awaiting", "waiting")]
    kolu.remote.crash("padi")
    kolu.bin = kolu.other_build()
    with socket.create_server(("127.0.0.1", 0)) as slow:
        kolu.sshd.configure("slow", f"Port {slow.getsockname()[1]}", "ConnectTimeout 600")
        kolu.sshd.configure("gone", f"Port {closed_port}")
        (kolu.home / ".config/kolu/hosts").write_text("slow\ngone\nbox\n")
        listing = kolu.start("host", "ls", host=None, bufsize=0)
        shown = ""
        while shown.count("\n") < 3:
            assert select.select([listing.stdout], [], [], PATIENCE_S)[0]
            shown += listing.stdout.buffer.read(4096).decode()
        assert re.search(r"^box +up +4 ", shown, re.MULTILINE)
        assert re.search(r"^gone +down +the connection was refused", shown, re.MULTILINE)
        assert listing.poll() is None
    assert re.match("slow +down", listing.communicate(timeout=PATIENCE_S)[0]) and listing.returncode == 0
    assert len(kolu.bundle_names()) == 1

    for name in ("slow", "gone"):
        hosts(kolu, "rm", name)
    until(lambda: re.search(r"box +up +4 +2 +1 ", hosts(kolu, "ls")))
    hosts(kolu, "rm", "box")
    assert all(alive(kolu.remote.record(stub.id)["pid"]) for stub in stubs)


def lying(kolu, *args):
    return {"KOLU_SSH": shlex.join([sys.executable, str(Path(__file__).with_name("lying_ssh.py")), *map(str, args)])}


def test_what_a_host_says_cannot_steer_the_terminal(kolu):
    stub = StubAgent(kolu.remote, "awaiting", "--name", "t", "--intent", "why")
    stub.say("words\r\n" * 40)
    kolu.remote.see(stub.id, "words")
    env = lying(kolu, "poison", kolu.remote.status()["padi"]["socket"], kolu.home / "their-root")
    for words in (["ls"], ["create", "--toplevel"], ["snapshot", "t"], ["snapshot", "t", "--ansi"], ["history", "t"],
                  ["wait", "t", "--until", "idle:1", "--snapshot", 3], ["inbox"], ["explain", "t"],
                  ["kill", "nothing"], ["status"], ["ask", "t", "hello"], ["grep", "words"],
                  ["ls", "--json"], ["debrief", "t", "--quiet", 1], ["surface", "terminals_list"]):
        result = kolu.run(*words, env=env, status=None)
        said = result.stdout + result.stderr
        assert "POISON" in said and not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", said), (words, said)
    assert not (kolu.home / "their-root").exists()


@pytest.mark.parametrize("answer, cause", [
    (b"\n@kolu-1 absent Linux ../../x\n", "Install kolu there"), (b"\n@kolu-1 nonsense\n", "does not speak like"),
    (b"\n@kolu-1 " + b"x" * 9000, "does not speak like"), (b"\n@kolu-1 error x \x1b[2J\n", "box: [2J"),
    (b"\n@kolu-1 open\n\xdd\xff\xff\xff\xff", "does not speak like"), (b"\n@kolu-1 open\n\x93\x02\xa1x\x90", "box")],
    ids=range(6))
def test_nonsense_is_refused(kolu, answer, cause):
    assert cause in kolu.refusal("create", "--toplevel", env=lying(kolu, "say", answer.hex()))


def test_a_parent_that_ignores_its_children_does_not_hide_how_ssh_ended(kolu):
    said = kolu.refusal("ls", env={"KOLU_SSH": "sh -c 'exit 7'"},
                        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "ended with status 7" in said
