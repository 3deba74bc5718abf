"""A disk that fails or is slow, for padi alone (test/tools/preload/disk_faults.c)."""
import ctypes
import mmap
import os
import signal
from contextlib import contextmanager

import pytest

from harness import BUILD, UNDER_TSAN, is_stopped, kill_and_wait, until

FOREVER = 1 << 62


def preload(kolu, library):
    """Preload a library into the daemons, which must not have started yet."""
    if UNDER_TSAN:
        pytest.skip("the sanitizer must be the first library")
    kolu.env["LD_PRELOAD"] = str(BUILD / f"test/{library}.so")
    kolu.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"


class Control(ctypes.Structure):
    _fields_ = [*((name, ctypes.c_int64) for name in "error first last delay_ms counted failed delayed".split()),
                ("root", ctypes.c_char * 4096), ("first_failure", ctypes.c_char * 256)]


class Disk:
    """Controls the faults of padi's disk. Create it before the daemons start."""

    def __init__(self, kolu):
        preload(kolu, "disk_faults")
        self.kolu = kolu
        path = kolu.folder / "disk-faults"
        path.write_bytes(bytes(ctypes.sizeof(Control)))
        with path.open("r+b") as file:
            self.control = Control.from_buffer(mmap.mmap(file.fileno(), 0))
        self.control.root = bytes(kolu.root.resolve())
        kolu.env["KOLU_TEST_DISK_FAULTS"] = str(path)

    def fail(self, error, first=1, last=FOREVER):
        """Fail the operations with those numbers, counting from now."""
        self.control.counted = self.control.failed = 0
        self.control.first, self.control.last, self.control.error = first, last, error

    def repair(self):
        self.control.error = 0

    def repair_and_crash(self, padi=None):
        """End the faults and kill padi, before it can retry anything."""
        padi = padi or self.kolu.pids()["padi"]
        os.kill(padi, signal.SIGSTOP)
        until(lambda: is_stopped(padi), "padi to stop")
        self.repair()
        kill_and_wait(padi)

    @contextmanager
    def failing(self, error):
        self.fail(error)
        try:
            yield
            assert self.control.failed
        finally:
            self.repair()

    @contextmanager
    def slow(self, delay_ms):
        """Delay each operation that changes the disk by delay_ms, or until the block ends."""
        self.control.delayed, self.control.delay_ms = 0, delay_ms
        try:
            yield
        finally:
            self.control.delay_ms = 0
