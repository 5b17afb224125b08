"""Messages between the server and its processes: four bytes of length, then JSON."""

from __future__ import annotations

import array
import json
import socket
from typing import Any

Message = dict[str, Any]


def encode(message: Message) -> bytes:
    body = json.dumps(message).encode()
    return len(body).to_bytes(4, "big") + body


def send(channel: socket.socket, message: Message) -> None:
    channel.sendall(encode(message))


def receive(channel: socket.socket) -> Message:
    """The next message, with any descriptors under `fds`. Raises EOFError when there is none."""
    fds = array.array("i")
    head = b""
    if hasattr(channel, "recvmsg"):
        head, extras, _, _ = channel.recvmsg(4, socket.CMSG_SPACE(8 * fds.itemsize))
        fds.frombytes(b"".join(data for _, _, data in extras))
    head += _exactly(channel, 4 - len(head))
    message: Message = json.loads(_exactly(channel, int.from_bytes(head, "big")))
    if fds:
        message["fds"] = list(fds)
    return message


def _exactly(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        part = channel.recv(size - len(data))
        if not part:
            raise EOFError
        data += part
    return bytes(data)
