"""A host of the test's own: a real sshd on loopback, with its own keys, config and home."""
from __future__ import annotations

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterator

SSHD = "/usr/sbin/sshd"


def new_key(path: Path) -> str:
    """Make a key pair, and return the public key."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


class Sshd:
    """Accepts on a port that the kernel chose, and gives each connection to an `sshd -i`.

    With `cuttable`, the bytes pass through here. While `flowing` is clear they wait, as they do in
    a network that has gone silent, and they are delivered when it is set again.
    """

    def __init__(self, folder: Path, env: dict[str, str], cuttable: bool = False) -> None:
        self.folder, self.cuttable = folder, cuttable
        folder.mkdir(parents=True)
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # sshd insists on this empty folder
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self.listener.getsockname()[1]
        self.connections: list[tuple[socket.socket, subprocess.Popen[bytes]]] = []
        self.flowing = threading.Event()
        self.flowing.set()
        self.stalls: dict[socket.socket, threading.Event] = {}
        self.stuck = False

        self.known_hosts, self.config = folder / "known_hosts", folder / "ssh_config"
        self.authorized_keys, self.server_config = folder / "authorized_keys", folder / "sshd_config"
        self.known_hosts.write_text(f"test-host {new_key(folder / 'host_key')}")
        self.authorized_keys.write_text(new_key(folder / "user_key"))
        # The account's real shell only starts the script `enter`. With this HOME it reads no real start-up file.
        self.server_config.write_text(f"""\
HostKey {folder}/host_key
AuthorizedKeysFile {self.authorized_keys}
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv HOME={folder} ZDOTDIR={folder}
ForceCommand exec /bin/sh {folder}/enter
""")
        self.config.write_text(f"""\
Host *
    HostName 127.0.0.1
    Port {self.port}
    User {getpass.getuser()}
    HostKeyAlias test-host
    UserKnownHostsFile {self.known_hosts}
    GlobalKnownHostsFile /dev/null
    IdentityFile {folder}/user_key
    IdentitiesOnly yes
    KexAlgorithms curve25519-sha256
""")
        self.command = f"{shutil.which('ssh')} -F {self.config}"
        self.log_in_with(env)
        self.acceptor = threading.Thread(target=self._accept, daemon=True)
        self.acceptor.start()

    def log_in_with(self, env: dict[str, str], through: tuple[object, ...] = ()) -> None:
        """Sessions get this environment, and run their command as sshd does: by $SHELL -c, at home."""
        words = [*map(str, through), "env", "-i", *(f"{name}={text}" for name, text in env.items())]
        fresh = self.folder / f"enter.{threading.get_ident()}"
        fresh.write_text(
            f"cd {shlex.quote(env.get('HOME', '/'))} 2>/dev/null\n"
            f'exec {shlex.join(words)} SSH_CLIENT="$SSH_CLIENT" ${{SSH_AUTH_SOCK:+"SSH_AUTH_SOCK=$SSH_AUTH_SOCK"}} '
            f'{shlex.quote(env.get("SHELL", "/bin/sh"))} -c "$SSH_ORIGINAL_COMMAND"\n', errors="surrogateescape")
        fresh.replace(self.folder / "enter")

    def configure(self, host: str, *lines: str) -> None:
        """Add ssh settings for a host, which override the defaults."""
        self.config.write_text("\n    ".join([f"Host {host}", *lines]) + "\n" + self.config.read_text())

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client = served = self.listener.accept()[0]
                if self.cuttable:
                    ours, served = socket.socketpair()
                    for ends in ((client, ours), (ours, client)):
                        threading.Thread(target=self._carry, args=ends, daemon=True).start()
                server = subprocess.Popen([SSHD, "-i", "-f", self.server_config, "-E", self.folder / "log"],
                                          stdin=served, stdout=served, env={}, start_new_session=True)
                self.connections.append((client, server))
                if self.cuttable:
                    served.close()

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.flowing.wait()
                if stall := self.stalls.get(source):
                    self.stuck = True
                    stall.wait()
                # As in a network, what the other end has already sent still arrives.
                with suppress(OSError):
                    sink.sendall(data)
        self.flowing.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    @contextmanager
    def stalled(self) -> Iterator[Callable[[], bool]]:
        """Hold back what the open connections send until the block ends. Yields a function that says whether any data
        is held."""
        over = threading.Event()
        self.stalls = {client: over for client, _ in self.connections}
        try:
            yield lambda: self.stuck
        finally:
            over.set()

    def hang_up(self) -> None:
        """Close every connection, which also ends ssh's control master."""
        for client, _ in list(self.connections):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.flowing.set()
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        self.listener.close()
        self.hang_up()
        for client, server in self.connections:
            server.kill()
            server.wait()
            client.close()
