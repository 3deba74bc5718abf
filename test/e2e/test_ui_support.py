"""What padi and kaval offer to user interfaces: layout, unread marks, uploads and mirrors."""
import os
from pathlib import Path

import pytest

from harness import until
from watching import StubAgent, call, fields_of
from wire import Refused, Wire


def test_layout_is_replaced_field_by_field_and_outlives_padi(kolu):
    terminal, place = kolu.shell(), {"x": -5, "y": 1.5, "w": 700, "h": 400}
    call(kolu, "terminals_setInterface", id=terminal, canvasLayout=place, themeName="nord")
    call(kolu, "terminals_setInterface", id=terminal, subPanel={"share": 0.3}, seen=True)
    with pytest.raises(Refused, match="exceed"):
        call(kolu, "terminals_setInterface", id=terminal, canvasLayout={"x": "x" * 20000})
    kolu.crash("padi")
    record = kolu.record(terminal)
    assert [record[key] for key in ("canvasLayout", "themeName", "subPanel")] == [place, "nord", {"share": 0.3}]
    assert record["seenAt"] >= record["createdAt"] > 0


def test_a_snapshot_says_since_when_an_agent_has_waited(kolu):
    stub, _ = StubAgent(kolu, "awaiting"), kolu.shell()
    (since,) = [entry["since"] for entry in call(kolu, "agent_inbox")["agents"]]
    events = [event for event in call(kolu, "watch_changes", urgency=True)["events"] if event["kind"] == "urgency"]
    assert fields_of(events, "id", "urgency", "since") == [(stub.id, "awaiting", since)]
    assert set(fields_of(call(kolu, "watch_changes")["events"], "kind")) == {("terminal",)}


def test_an_upload_appears_whole_under_a_sanitized_name(kolu):
    def part(offset, data, **more):
        return Path(call(kolu, "fs_upload", **{"name": "../-a b;$(c)é.png", "token": 7, "size": 6, **more},
                         offset=offset, data=data)["path"])
    path = part(0, b"\0\xff1")
    assert path == kolu.machine / "uploads/7/_._-a_b___c_é.png" and not path.exists()
    for offset, data in (4, b"xx"), (3, b"too long"):
        with pytest.raises(Refused) as refused:
            part(offset, data)
        assert refused.value.kind == "bad-argument"
    kolu.crash("padi")
    assert part(0, b"\0\xff1") == part(3, b"234") == part(3, b"234") == path
    assert path.read_bytes() == b"\0\xff1234" and path.stat().st_mode & 0o777 == 0o600

    os.utime(path, (0, 0))
    assert part(0, b"", token=8, size=0).read_bytes() == b"" and not path.parent.exists()


def test_a_mirror_gets_pictures_of_a_flood_and_then_all_the_history(kolu):
    terminal = kolu.program(["sh", "-c", "trap 'seq 5000; echo over; cat' INT; read line; yes 0123456789"])
    with Wire(kolu.status()["kaval"]["socket"]) as viewer:
        def output_with(wanted):
            while not wanted(output := viewer.receive()[2][0]):
                pass
            return output
        viewer.call("view_attach", id=terminal, cols=80, rows=24, mirror=True)
        kolu.type(terminal, "")
        output_with(lambda output: "offset" not in output)
        kolu("send", terminal, "--key", "C-c")
        assert output_with(lambda output: "offset" in output)["repaint"]
        kolu.see(terminal, "over")
        viewer.request("view_resize", cols=80, rows=25)
        until(lambda: viewer.receive()[0] == 1)
        assert b"\n1234\r" in output_with(lambda output: "offset" in output and output.get("repaint"))["data"]


def test_a_viewer_takes_the_size_from_a_typist_only_when_it_asks(kolu):
    terminal, address = kolu.program(["cat"]), kolu.status()["kaval"]["socket"]
    with Wire(address) as typist, Wire(address) as other:
        typist.call("view_attach", id=terminal, cols=50, rows=10, takeSize=True)
        other.call("view_attach", id=terminal, cols=60, rows=20)
        for take, cols in (False, 50), (True, 70):
            other.request("view_resize", cols=70, rows=20, takeSize=take)
            until(lambda: other.receive()[:2] == [1, other.last_id])
            assert kolu.json("snapshot", terminal)["cols"] == cols
