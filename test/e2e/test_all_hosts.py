"""Every listed host at once, through a real sshd: in a window, and with --all-hosts."""
import json
import re
import socket

import pytest

from harness import UNREACHED_MS, Kolu, until
from recorders import received, recorder
from sshd import Sshd
from standins import Standins


@pytest.fixture
def box(kolu):
    """kolu as run on the listed host `box`. The host `dead` accepts connections, and never answers."""
    remote = Kolu(kolu.folder / "remote")
    remote.agents = Standins(remote)
    remote.sshd = Sshd(kolu.folder / "sshd", remote.env)
    kolu.env["KOLU_SSH"] = remote.sshd.command
    kolu("host", "add", "box")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        remote.sshd.configure("dead", f"Port {silent.getsockname()[1]}", f"ConnectTimeout {UNREACHED_MS}")
        yield remote
    remote.sshd.close()
    remote.close()


def list_hosts(kolu, *names):
    (kolu.home / ".config/kolu/hosts").write_text("\n".join(names))


def asking(box, name):
    terminal = box.agents.start(create=("--name", name))
    box.agents.submit(terminal, "mock:tool")
    box.agents.reach(terminal, "awaiting_user")
    return terminal


def test_the_view_has_who_needs_you_anywhere_and_one_hosts_terminals_while_a_dead_host_delays_nothing(kolu, box, xterm):
    list_hosts(kolu, "dead", "box")
    recorder(kolu, "same"), recorder(box, "same"), asking(box, "far")
    window = xterm("attach", "same", size=(100, 30), name="foot")
    window.command("s")
    window.see(r" dead …  box \(1\)")
    window.see(r"far +box +needs you")
    assert len(re.findall(r"^. same ", "\n".join(window.screen()), re.MULTILINE)) == 1
    window.type(b"a")
    window.see("^─ box: far")
    window.see("Do you want to proceed")
    window.type(b"y")
    window.see("box: far: answered")
    until(lambda: b"box: far finished" in window.output)

    window.type(b"\t")
    window.see("Connecting to dead")
    window.type(b"xy\t/same\r")
    window.see("^this is same\n+ box: same$")
    window.type(b"there\x1cl")
    window.type(b"here\x1cd")
    assert window.finish() == 0 and window.is_as_found()
    assert (received(box, "same", b"e"), received(kolu, "same", b"e")) == (b"there", b"here")
    assert len(box.records()) == 2


def test_a_goes_to_another_host_and_names_it_and_attach_inside_can_too(kolu, box, xterm):
    kolu.shell("--name", "home"), asking(box, "far")
    window = xterm("attach", "home")
    window.type(b"\x1c")
    window.see("1 other needs you")
    window.type(b"a")
    window.see("Do you want to proceed(.|\n)*^ box: far$")
    window.command("l")
    window.see("^ready")
    window.type(f"KOLU_SSH='{box.sshd.command}' kolu --host box attach far\r".encode())
    window.see("Do you want to proceed(.|\n)*^ box: far$")
    until(lambda: [record["viewers"] for record in kolu.records().values()] == [0])


def test_a_host_that_goes_down_is_shown_so_can_be_left_and_comes_back(kolu, box, xterm):
    recorder(kolu, "near"), recorder(box, "far")
    window = xterm("--host", "box", "attach", "far", size=(100, 30))
    window.see("this is far")
    config = box.sshd.config.read_text()
    box.sshd.configure("box", "ProxyCommand false")
    box.sshd.hang_up()
    window.see("reconnecting")
    window.type(b"lost\x1cs")
    window.see("the last 4 bytes that you typed may not have reached box: far")
    window.see(" box ✗ ")
    window.type(b"\t")
    window.see("^› near")
    window.type(b"\rok")
    assert received(kolu, "near", b"ok") == b"ok"
    box.sshd.config.write_text(config)
    window.command("s\t")
    window.see("^› far")
    window.type(b"\r.")
    assert received(box, "far", b".") == b"."


def test_a_host_whose_daemons_were_stopped_is_started_only_by_enter(kolu, box, xterm):
    kolu("--host", "box", "ls")
    box("stop")
    recorder(kolu, "near")
    window = xterm("attach", size=(100, 30))
    window.see("^› near")
    window.type(b"\t")
    window.see("No terminals on box")
    assert not box.status()["padi"]
    window.type(b"\r")
    until(lambda: box.status()["padi"])


def test_ls_inbox_and_watch(kolu, box, xterm):
    kolu.env["KOLU_TEST_ALL_HOSTS_MS"] = UNREACHED_MS
    box.sshd.configure("down", "ProxyCommand false")
    list_hosts(kolu, "box", "down")
    near, far = recorder(kolu, "near"), asking(box, "far")
    listing = kolu.run("ls", "--all-hosts", "--json")
    assert {record["id"]: record["host"] for record in json.loads(listing.stdout)} == {near: "local", far: "box"}
    assert listing.stderr.startswith("kolu: left out down: ")
    assert {line.split()[-1] for line in kolu("ls", "--all-hosts").splitlines()} == {"HOST", "local", "box"}
    assert [(each["host"], each["id"]) for each in kolu.json("inbox", "--all-hosts")] == [("box", far)]
    assert re.search(rf"^box +{far[:8]} +far", kolu("inbox", "--all-hosts"), re.MULTILINE)
    assert "not both" in kolu.refusal("ls", "--all-hosts", "--host", "box")

    watch = kolu.start("watch", "--all-hosts", "--json")
    seen = set()

    def await_event(*wanted):
        while wanted not in seen:
            event = json.loads(watch.stdout.readline())
            seen.add((event["host"], event.get("name")))
    await_event("box", "far"), await_event("local", "near")
    box.sshd.hang_up()
    box("rename", far, "renamed")
    await_event("box", "renamed")

    list_hosts(kolu, "dead", "box")
    people = xterm("ls", "--all-hosts")
    people.see("^near +running"), people.see("^box\nNAME.*\nrenamed +needs you")
    late = kolu.run("ls", "--all-hosts", "--timeout", "1ms")
    assert near[:8] in late.stdout and "left out dead: no answer yet" in late.stderr
