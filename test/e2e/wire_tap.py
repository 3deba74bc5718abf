"""A proxy in front of padi, to see what a client asks and to change what it is told."""
import socket
import threading
from contextlib import suppress

import msgpack


class Tap:
    """A socket that leads to padi. It keeps each verb's last arguments, and lets `edit` change each result."""

    def __init__(self, kolu):
        kolu.pids()
        self.padi, self.path = kolu.status()["padi"]["socket"], str(kolu.runtime / "tap")
        self.asked, self.edit = {}, lambda result: None
        self.server = socket.socket(socket.AF_UNIX)
        self.server.bind(self.path)
        self.server.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with self.server, suppress(OSError):
            while True:
                client, padi = self.server.accept()[0], socket.socket(socket.AF_UNIX)
                padi.connect_ex(self.padi)  # fails while padi restarts, and the client is then disconnected
                for ends in (client, padi), (padi, client):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        with suppress(OSError), source.makefile("rb", 0) as stream:
            for message in msgpack.Unpacker(stream):
                if message[0] == 0:
                    self.asked[message[2]] = message[3][0]
                elif message[-1]:
                    self.edit(message[-1])
                sink.sendall(msgpack.packb(message))
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
