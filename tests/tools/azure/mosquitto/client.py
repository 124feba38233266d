"""The little of an MQTT 5 client that a recording needs.

Debian's paho-mqtt acknowledges each delivery by itself, so it cannot hold a window open.
"""

import socket
import struct
from dataclasses import dataclass
from typing import Optional

CONNECT, CONNACK, PUBLISH, PUBACK = 0x10, 0x20, 0x30, 0x40
SUBSCRIBE, SUBACK, UNSUBSCRIBE, UNSUBACK = 0x82, 0x90, 0xA2, 0xB0
PINGREQ, PINGRESP, DISCONNECT = 0xC0, 0xD0, 0xE0
MESSAGE_EXPIRY, SESSION_EXPIRY, RECEIVE_MAXIMUM = b"\x02", b"\x11", b"\x21"
REQUEST_ID = struct.pack(">H", 1)  # One request is open at a time.


@dataclass
class Delivery:
    topic: str
    payload: bytes
    qos: int
    dup: bool
    packet_id: int


def _sized(body: bytes) -> bytes:
    """Puts the body's length, as a variable byte integer, in front of it."""
    length, prefix = len(body), bytearray()
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes(prefix) + bytes([length]) + body


def _text(text: str) -> bytes:
    encoded = text.encode()
    return struct.pack(">H", len(encoded)) + encoded


def _seconds(identifier: bytes, seconds: Optional[int]) -> bytes:
    return b"" if seconds is None else identifier + struct.pack(">I", seconds)


def _parse_delivery(flags: int, body: bytes) -> Delivery:
    qos = flags >> 1 & 3
    at = 2 + int.from_bytes(body[:2], "big")
    topic = body[2:at].decode()
    packet_id = int.from_bytes(body[at:at + 2], "big") if qos else 0
    at += 2 if qos else 0
    at += 1 + body[at]  # The properties here never need a second length byte.
    return Delivery(topic, body[at:], qos, bool(flags & 8), packet_id)


class Client:
    """One connection to a broker on this machine. It acknowledges only when told to."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=20)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = self._socket.makefile("rb")
        self._arrived: list[Delivery] = []

    def connect(self, client_id: str, clean_start: bool, session_expiry: Optional[int] = None,
                receive_maximum: int = 65535) -> bool:
        """Returns Session Present."""
        properties = _seconds(SESSION_EXPIRY, session_expiry)
        properties += RECEIVE_MAXIMUM + struct.pack(">H", receive_maximum)
        header = _text("MQTT") + struct.pack(">BBH", 5, 2 if clean_start else 0, 600)
        self._send(CONNECT, header + _sized(properties) + _text(client_id))
        flags, reason = self._await(CONNACK)[:2]
        if reason != 0:
            raise ConnectionError(f"the broker refused {client_id} with {reason:#x}")
        return bool(flags & 1)

    def subscribe(self, topic_filter: str, qos: int) -> int:
        self._send(SUBSCRIBE, REQUEST_ID + _sized(b"") + _text(topic_filter) + bytes([qos]))
        return self._await(SUBACK)[-1]

    def unsubscribe(self, topic_filter: str) -> int:
        self._send(UNSUBSCRIBE, REQUEST_ID + _sized(b"") + _text(topic_filter))
        return self._await(UNSUBACK)[-1]

    def publish(self, topic: str, payload: bytes, qos: int, expiry: Optional[int]) -> Optional[int]:
        """Returns the PUBACK's reason code, or None at QoS 0."""
        header = _text(topic) + (REQUEST_ID if qos else b"")
        self._send(PUBLISH | qos << 1, header + _sized(_seconds(MESSAGE_EXPIRY, expiry)) + payload)
        if qos == 0:
            return None
        answer = self._await(PUBACK)
        return answer[2] if len(answer) > 2 else 0

    def acknowledge(self, packet_id: int) -> None:
        self._send(PUBACK, struct.pack(">H", packet_id))

    def collect(self) -> list[Delivery]:
        """What has arrived once the broker has handled everything sent so far."""
        # It writes a subscriber's messages after it reads, so one round trip can overtake them.
        for _ in range(2):
            self._send(PINGREQ, b"")
            self._await(PINGRESP)
        arrived, self._arrived = self._arrived, []
        return arrived

    def disconnect(self, session_expiry: Optional[int] = None) -> None:
        self._send(DISCONNECT, b"\x00" + _sized(_seconds(SESSION_EXPIRY, session_expiry)))
        self.await_close()

    def await_close(self) -> None:
        """Fails unless the broker closes the connection."""
        self._stream.read()
        self._stream.close()
        self._socket.close()

    def _send(self, kind: int, body: bytes) -> None:
        self._socket.sendall(bytes([kind]) + _sized(body))

    def _read(self, count: int) -> bytes:
        data = self._stream.read(count)
        if len(data) != count:
            raise ConnectionError("the broker closed the connection")
        return data

    def _read_length(self) -> int:
        byte = self._read(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | self._read_length() << 7

    def _await(self, kind: int) -> bytes:
        while True:
            first = self._read(1)[0]
            body = self._read(self._read_length())
            if first == kind:
                return body
            if first & 0xF0 != PUBLISH:
                raise ConnectionError(f"expected packet {kind:#x}, got {first:#x} {body.hex()}")
            self._arrived.append(_parse_delivery(first, body))
