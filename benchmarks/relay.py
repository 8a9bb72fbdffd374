"""A bare SMTP server, light enough not to be what is measured. Subclasses delay or spoil its replies."""

import asyncio
import socket
import threading

import uvloop


class Session(asyncio.Protocol):
    def __init__(self, relay):
        self.relay, self.buffer, self.recipient, self.in_body = relay, b"", "", False

    def connection_made(self, transport):
        self.transport = transport
        self.say("220 ready")

    def data_received(self, data):
        self.buffer += data
        while (end := b"\r\n.\r\n" if self.in_body else b"\r\n") in self.buffer:
            piece, _, self.buffer = self.buffer.partition(end)
            if self.in_body:
                self.in_body = False
                self.relay.body(self, piece)
            else:
                self.relay.command(self, piece.decode())

    def say(self, reply):
        self.in_body = reply.startswith("354")
        if not self.transport.is_closing():
            self.transport.write(f"{reply}\r\n".encode())


class Relay:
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

    def reply(self, session, text):
        if self.delay:
            self.loop.call_later(self.delay, session.say, text)
        else:
            session.say(text)

    def command(self, session, line):
        if line.startswith("RCPT"):
            session.recipient = line.partition("<")[2].partition(">")[0]
        self.reply(session, {"DATA": "354 go on", "QUIT": "221 bye"}.get(line[:4].upper(), "250 ok"))

    def body(self, session, raw):
        self.received += 1
        self.reply(session, "250 ok")
