"""`kolu log`: a terminal's raw output, from its start."""
import json
import random
import subprocess
import time

import pytest

from harness import PATIENCE_S, python, until
from logs import log_of, numbers, printed, segments

END = b"all printed\r\n"


@pytest.mark.core
def test_every_byte_comes_back_in_any_state_under_the_same_offsets(kolu):
    # No escapes and no queries, whose answers would be echoed.
    data = random.Random(1).randbytes(3_000_000).translate(bytes.maketrans(b"\n\x1b\x05", b"abc"))
    (kolu.home / "data").write_bytes(data)
    terminal = printed(kolu, "cat data; printf '\\r\\n'")
    expected = data + b"\r\r\n" + END
    assert log_of(kolu, terminal) == (expected, "")
    kolu("sleep", terminal)
    assert log_of(kolu, terminal) == (expected, "")
    assert subprocess.check_output(["zstdcat", *segments(kolu, terminal, "output")]) == expected

    kolu("wake", terminal)
    kolu.see(terminal, "ready", len(expected))
    since = kolu.type(terminal, "echo $((6 * 7)); exit")
    kolu.ending(terminal)
    whole, remarks = log_of(kolu, terminal)
    assert whole.startswith(expected) and len(whole) == kolu.record(terminal)["offset"] and not remarks
    assert b"42\r\n" in whole[since:]
    for offset in (1, 1_234_567, since, len(whole)):
        assert log_of(kolu, terminal, "--since", offset) == (whole[offset:], "")
    assert "past the end" in kolu.refusal("log", terminal, "--since", len(whole) + 1)


def test_following_goes_on_through_restarts_and_ends_with_the_terminal(kolu):
    terminal = kolu.program(["sh", "-c", "stty -echo; echo ready; while read n; do seq $n; done; exit 4"])
    with open(kolu.home / "followed", "wb") as file:
        follower = kolu.start("log", terminal, "-f", stdout=file)
    expected = "ready\r\n"
    for count, daemon in ((3, "padi"), (400_000, "kaval"), (5, "padi")):
        until(lambda: (kolu.home / "followed").read_bytes() == expected.encode(), "the output to be followed")
        kolu.type(terminal, str(count))
        kolu.crash(daemon)
        expected += numbers(count, "\r\n")
    kolu("send", terminal, "--key", "C-d")
    assert follower.communicate(timeout=PATIENCE_S)[1] == "" and follower.returncode == 0
    assert (kolu.home / "followed").read_bytes() == expected.encode()


def test_following_ends_when_the_terminal_is_killed_or_the_reader_leaves(kolu):
    terminal = printed(kolu, "true")
    killed, unread = (kolu.start("log", terminal, "--follow") for _ in range(2))
    assert killed.stdout.readline() == unread.stdout.readline() == "all printed\n"
    unread.stdout.close()
    assert unread.wait(PATIENCE_S) == 0
    kolu("kill", terminal)
    assert killed.communicate(timeout=PATIENCE_S) == ("", "") and killed.returncode == 0


def test_a_reader_gets_the_last_output_of_a_killed_terminal_and_is_told_what_it_missed(kolu):
    terminal = printed(kolu, "seq 900000")
    readers = [kolu.start("log", terminal, *flags) for flags in ([], ["--follow"])]
    for reader in readers:
        assert reader.stdout.readline() == "1\n"
    kolu("kill", terminal)
    for reader in readers:
        output, remarks = reader.communicate(timeout=PATIENCE_S)
        assert "is missing between" in remarks and output.endswith("900000\nall printed\n") and reader.returncode == 0


def test_a_terminal_does_not_follow_itself(kolu):
    terminal = kolu.shell("--name", "self")
    kolu.see(terminal, "without end", kolu.type(terminal, f"{kolu.bin}/kolu log self -f"))


def test_plain_text_has_no_escapes_and_a_line_for_each_state_of_a_progress_bar(kolu):
    terminal = printed(kolu, r"printf '\033[31mred\033[m\r\n\n\r10%%\r\033[K20%%\033]0;title\007\n'")
    assert log_of(kolu, terminal, "--plain") == (b"red\n\n10%\n20%\nall printed\n", "")


def test_a_terminal_gets_only_text_and_colours(kolu, window):
    terminal = printed(kolu, r"printf '\033]52;c;eA==\007\033]0;title\007\033[31mred\033[m\033[?1049h\033[?1049l\n'")
    shown = window("log", terminal)
    assert shown.finish() == 0
    assert shown.output.replace(b"\r", b"") == b"\x1b[31mred\x1b[m\nall printed\n\x1b[m"


def test_json_is_a_feed_of_whole_characters_with_their_offsets(kolu):
    (kolu.home / "text").write_text("a" + "世" * 800_000)
    terminal = printed(kolu, "cat text; echo")
    pieces = [json.loads(line) for line in kolu("log", terminal, "--json").splitlines()]
    assert len(pieces) > 1 and "".join(piece["text"] for piece in pieces) == "a" + "世" * 800_000 + "\r\nall printed\r\n"
    assert [piece["offset"] for piece in pieces] == [0] + [piece["next"] for piece in pieces[:-1]]
    assert "only one" in kolu.refusal("log", terminal, "--json", "--cast")


STEPS = r"""
import time
for step in (b"one \xe4\xb8", b"\x96 two", b" \xff three"):
    os.write(1, step)
    while not os.path.exists("go"):
        time.sleep(0.01)
    os.unlink("go")
    time.sleep(0.3)
"""


def test_asciinema_plays_a_cast_with_its_times_and_resizes(kolu):
    began = time.time()
    terminal = kolu.program(python(STEPS), "--size", "60x10")
    for word, size in (("one", None), ("two", "90x30"), ("three", None)):
        kolu.see(terminal, word)
        if size:
            kolu("resize", terminal, size)
        (kolu.home / "go").touch()
    kolu.ending(terminal)
    took = time.time() - began
    live = kolu("log", terminal, "--cast")
    until((kolu.machine / "screens" / terminal).exists)
    kolu("stop")
    assert kolu("log", terminal, "--cast") == live

    header, *events = map(json.loads, live.splitlines())
    assert (header["version"], header["width"], header["height"]) == (2, 60, 10)
    assert int(began) <= header["timestamp"] <= began + took
    assert [event[1:] for event in events] == [["o", "one "], ["o", "世 two"], ["r", "90x30"], ["o", " \ufffd three"]]
    one, two, _, three = (event[0] for event in events)
    assert 0.25 < two - one and 0.25 < three - two and three < took

    (kolu.home / "cast").write_text(live)
    played = subprocess.run(["script", "-qec", "asciinema play --speed 50 cast", "/dev/null"], env=kolu.env,
                            cwd=kolu.home, stdin=subprocess.PIPE, capture_output=True, check=True, text=True)
    assert played.stdout == "one 世 two \ufffd three"
