"""A real ext4 file system for the state root, which a test can fill, freeze and cut the power of."""
import fcntl
import os
import struct
import subprocess
from contextlib import contextmanager

import pytest

EXT4_IOC_SHUTDOWN = 0x8004587D
EXT4_GOING_FLAGS_NOLOGFLUSH = 2


class OwnFileSystem:
    """Enter it before the daemons start. It needs root, and skips the test without."""

    def __init__(self, kolu, size):
        self.kolu, self.size = kolu, size
        self.image, self.folder = kolu.folder / "image", kolu.folder / "disk"

    def __enter__(self):
        self.folder.mkdir()
        if subprocess.call(f"truncate -s {self.size} {self.image} && mkfs.ext4 -q -m0 {self.image} && "
                           f"mount {self.image} {self.folder}", shell=True, stderr=subprocess.DEVNULL):
            pytest.skip("cannot mount a file system")
        self.usual_root, self.kolu.root = self.kolu.root, self.folder / "root"
        self.kolu.env["KOLU_PADI_STATE_DIR"] = str(self.kolu.root)
        return self

    def __exit__(self, *exception):
        self.kolu.run("stop", "--kill-terminals", status=None)
        subprocess.run(["umount", "--lazy", self.folder], check=True)
        self.image.unlink()
        self.kolu.root = self.usual_root
        self.kolu.env["KOLU_PADI_STATE_DIR"] = str(self.kolu.root)

    @contextmanager
    def frozen(self):
        """Whoever writes to it meanwhile hangs."""
        subprocess.run(["fsfreeze", "--freeze", self.folder], check=True)
        try:
            yield
        finally:
            subprocess.run(["fsfreeze", "--unfreeze", self.folder], check=True)

    def cut_power(self):
        """Lose all that has not been synced, and every process. The journal is replayed, as at a boot."""
        fd = os.open(self.folder, os.O_RDONLY)
        fcntl.ioctl(fd, EXT4_IOC_SHUTDOWN, struct.pack("I", EXT4_GOING_FLAGS_NOLOGFLUSH))
        os.close(fd)
        self.kolu.cut_power()
        # A mount namespace that another test has made meanwhile may keep the old mount, so a copy is mounted.
        subprocess.run(f"umount --lazy {self.folder} && cp --sparse=always {self.image} {self.image}.new && "
                       f"mv {self.image}.new {self.image} && mount {self.image} {self.folder}", shell=True, check=True)

    def free_fraction(self):
        space = os.statvfs(self.folder)
        return space.f_bavail / space.f_blocks
