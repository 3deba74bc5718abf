"""Checking that processes are idle: asleep, with no timer about to wake them."""
import platform
import re
import time
from pathlib import Path

import pytest

from harness import UNDER_TSAN, until

# An idle process may have slower timers than this, such as the watchdog's 45 s and the minute before a backup.
HORIZON_S = 30
# By system call number, which argument is the timeout. The first table has those in milliseconds (epoll_wait,
# epoll_pwait and poll), and the second those behind a pointer (ppoll, pselect6, epoll_pwait2, futex, clock_nanosleep).
TIMEOUT_ARGUMENTS = {
    "x86_64": ({232: 3, 281: 3, 7: 2}, {271: 2, 270: 4, 441: 3, 202: 3, 230: 2}),
    "aarch64": ({22: 3}, {73: 2, 72: 4, 441: 3, 98: 3, 115: 2}),
}


def threads_of(pids):
    return [thread for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir()]


def near_timers(pids):
    """Describe each thread that runs or sleeps with a near timeout, and each timerfd that is due soon."""
    in_ms, by_pointer = TIMEOUT_ARGUMENTS[platform.machine()]
    for thread in threads_of(pids):
        number, *words = (thread / "syscall").read_text().split()
        arguments = [int(word, 16) for word in words]
        if number == "running":
            yield f"{thread} runs"
        elif int(number) in in_ms and (ms := arguments[in_ms[int(number)]] & 0xffffffff) < HORIZON_S * 1000:
            yield f"{thread} sleeps for {ms} ms"
        elif int(number) in by_pointer and arguments[by_pointer[int(number)]]:
            yield f"{thread} sleeps with a timeout in system call {number}"
    for info in (info for pid in pids for info in Path(f"/proc/{pid}/fdinfo").iterdir()):
        if timer := re.search(r"it_value: \((\d+), (\d+)\)\nit_interval: \((\d+), (\d+)\)", info.read_text()):
            left_s, period_s = (int(timer[n]) + int(timer[n + 1]) / 1e9 for n in (1, 3))
            if 0 < (period_s or left_s) < HORIZON_S:
                yield f"{info} is a timer of {period_s or left_s} s"


def until_none_wakes(pids):
    """Wait until none of the processes has a near timer, or wakes for any other cause within a second.

    The timers are read from /proc, because watching for a few seconds would miss any slower one.
    """
    if UNDER_TSAN:
        pytest.skip("the sanitizer's own thread wakes")
    if platform.machine() not in TIMEOUT_ARGUMENTS:
        pytest.skip("the system call numbers of this architecture are not listed")
    causes = []

    def context_switches():
        return [re.findall(r"ctxt_switches:.*", (thread / "status").read_text()) for thread in threads_of(pids)]

    def is_idle():
        try:
            before = context_switches()
            causes[:] = near_timers(pids)
            if not causes:
                time.sleep(1)  # the length of the observation
                causes[:] = [] if context_switches() == before else ["one was woken"]
        except (FileNotFoundError, ProcessLookupError) as error:  # a thread or a descriptor has just gone
            causes[:] = [str(error)]
        return not causes
    until(is_idle, lambda: f"the processes to be idle: {causes}")
