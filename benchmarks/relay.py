"""A bare SMTP server, light enough not to be what is measured. Subclasses delay or spoil its replies."""

import asyncio
import socket
import threading

import uvloop

REPLIES = {"EHLO": "250-relay\r\n250 PIPELINING", "DATA": "354 go on", "QUIT": "221 bye"}


def address_in(command):
    return command.partition("<")[2].partition(">")[0]


class Session(asyncio.Protocol):
    def __init__(self, relay):
        self.relay, self.buffer, self.replies, self.recipient = relay, b"", b"", ""
        self.in_body = self.stalled = False

    def connection_made(self, transport):
        self.transport = transport
        self.say("220 ready")
        self.flush()

    def data_received(self, data):
        self.buffer += data
        while not self.stalled and (end := b"\r\n.\r\n" if self.in_body else b"\r\n") in self.buffer:
            piece, _, self.buffer = self.buffer.partition(end)
            if self.in_body:
                self.in_body = False
                self.relay.body(self, piece[2:])
            else:
                self.relay.command(self, piece.decode())
        self.flush()

    def say(self, reply):
        self.replies += f"{reply}\r\n".encode()
        if reply.startswith("354"):
            # So that the end of an empty body is found too.
            self.in_body, self.buffer = True, b"\r\n" + self.buffer

    def flush(self):
        replies, self.replies = self.replies, b""
        if replies:
            self.relay.deliver(self, replies)

    def write(self, data):
        if not self.transport.is_closing():
            self.transport.write(data)

    def drop(self):
        """Hangs up after the replies so far."""
        self.write(self.replies)
        self.replies, self.stalled = b"", True
        self.transport.close()


class Relay:
    """Offers PIPELINING. `delay` is the time of a round trip."""

    def __init__(self, delay=0):
        self.delay, self.received = delay, 0
        self.socket = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self.socket.getsockname()[1]
        self.loop = uvloop.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)

    def __enter__(self):
        self.server = self.loop.run_until_complete(
            self.loop.create_server(lambda: Session(self), sock=self.socket)
        )
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.server.close)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()

    def deliver(self, session, replies):
        if self.delay:
            self.loop.call_later(self.delay, session.write, replies)
        else:
            session.write(replies)

    def command(self, session, line):
        if line.startswith("RCPT"):
            session.recipient = address_in(line)
        session.say(REPLIES.get(line[:4].upper(), "250 ok"))

    def body(self, session, raw):
        self.received += 1
        session.say("250 ok")
