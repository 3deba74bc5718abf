"""Read the PNGs of `kolu screenshot`, a cell at a time."""
from __future__ import annotations

import struct
import zlib
from itertools import accumulate

CELL_WIDTH, CELL_HEIGHT, MARGIN = 10, 20, 10


def size(data: bytes) -> tuple[int, int]:
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    return struct.unpack(">II", data[16:24])


def unfilter(kind: int, row: bytearray, above: bytearray) -> bytearray:
    if kind == 1:
        for channel in range(3):
            row[channel::3] = bytes(total & 255 for total in accumulate(row[channel::3]))
    elif kind == 2 and not any(row):
        return above
    elif kind > 1:
        for i, up in enumerate(above):
            left, corner = (row[i - 3], above[i - 3]) if i > 2 else (0, 0)
            if kind == 4 and left != corner:
                guess = min(left, up, corner, key=lambda near: abs(left + up - corner - near))
            else:
                guess = (left + up) // 2 if kind == 3 else up
            row[i] = row[i] + guess & 255
    return row


class Picture:
    def __init__(self, data: bytes) -> None:
        self.width, self.height = size(data)
        assert data[24:29] == bytes([8, 2, 0, 0, 0]), "8-bit RGB, not interlaced"
        packed, at = b"", 8
        while at < len(data):
            length, kind = struct.unpack_from(">I4s", data, at)
            packed += data[at + 8:at + 8 + length] if kind == b"IDAT" else b""
            at += length + 12
        raw, stride = zlib.decompress(packed), 3 * self.width + 1
        self.rows, above = [], bytearray(stride - 1)
        for at in range(0, len(raw), stride):
            above = unfilter(raw[at], bytearray(raw[at + 1:at + stride]), above)
            self.rows.append(above)
        self.background = self.pixel(0, 0)

    def pixel(self, x: int, y: int) -> int:
        return int.from_bytes(self.rows[y][3 * x:3 * x + 3], "big")

    def cell(self, col: int, row: int = 0, cols: int = 1) -> dict[tuple[int, int], int]:
        return {(x, y): self.pixel(MARGIN + col * CELL_WIDTH + x, MARGIN + row * CELL_HEIGHT + y)
                for x in range(cols * CELL_WIDTH) for y in range(CELL_HEIGHT)}

    def colours(self, col: int, row: int = 0, cols: int = 1) -> set[int]:
        return set(self.cell(col, row, cols).values())

    def ink(self, col: int, row: int = 0, cols: int = 1) -> frozenset[tuple[int, int]]:
        """Return the positions in the cells whose colour is not the background."""
        return frozenset(at for at, colour in self.cell(col, row, cols).items() if colour != self.background)
