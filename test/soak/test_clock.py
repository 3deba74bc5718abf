"""The date jumps, for the daemons, the commands and the agents alike."""
import glob
import time

import pytest

from standins import KINDS, Standins

YEAR_S = 365 * 24 * 3600


class Date:
    """A date that the test can move, through libfaketime. The monotonic clocks are not affected."""

    def __init__(self, kolu):
        self.file = kolu.folder / "date"
        self.jump(0)
        env = {"LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0], "FAKETIME_NO_CACHE": "1",
               "FAKETIME_TIMESTAMP_FILE": str(self.file), "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        kolu.env.update(env)
        self.flags = [word for pair in env.items() for word in ("--env", "=".join(pair))]

    def jump(self, seconds):
        (new := self.file.with_suffix(".new")).write_text(f"{seconds:+}")
        new.rename(self.file)


@pytest.mark.parametrize("seconds", [-YEAR_S, YEAR_S])
def test_a_jump_ends_no_wait_and_prolongs_none(kolu, seconds):
    date = Date(kolu)
    terminal = kolu.shell()
    long_wait = kolu.start("wait", terminal, "--until", "match:later 42", "--since", 0, "--timeout", 600_000)
    short_wait = kolu.start("wait", terminal, "--until", "match:never", "--timeout", 1500)
    kolu("wait", terminal, "--until", "idle:300")
    date.jump(seconds)
    assert short_wait.wait(60) == 2 and long_wait.poll() is None
    kolu.type(terminal, "echo later $((6 * 7))")
    assert long_wait.wait(60) == 0
    kolu("wait", terminal, "--until", "idle:100")
    assert abs(kolu.record(terminal)["lastActivityAt"] / 1000 - seconds - time.time()) < 3600
    kolu.crash("padi")
    kolu.crash("kaval")
    assert kolu.evaluate(terminal, "$((6 * 9))") == "54"
    kolu("sleep", terminal)
    kolu("wake", terminal)
    assert "later 42" in kolu.lines(terminal)


@pytest.mark.parametrize("name", KINDS)
def test_each_ask_gets_its_own_reply_across_jumps(kolu, name):
    # For this long after the date is set back, an ask cannot tell whether OpenCode has taken the previous prompt.
    kolu.env["KOLU_TEST_SUBMIT_CONFIRM_MS"] = "5000"
    date, agents = Date(kolu), Standins(kolu)
    terminal = agents.start(name, create=date.flags)
    for seconds in [0, -3600, -3600, 3600, -YEAR_S]:
        date.jump(seconds)
        prompt = f"prompt {len(agents.prompts())}"
        answer = kolu.json("ask", terminal, prompt)
        assert (answer["reply"], answer["source"]) == (f"You said: {prompt}", "transcript")
