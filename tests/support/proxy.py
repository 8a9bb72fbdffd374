"""A TCP proxy on loopback that swallows one request and keeps the connection open."""

import select
import socket
import socketserver
import threading


class StallingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port, at):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.target_port, self.at = self.server_address[1], target_port, at
        self.hung_up = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _address):
        with socket.create_connection(("127.0.0.1", self.target_port)) as server:
            while ready := select.select([client, server], [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                if self.at and self.at in data:
                    self.at = None
                    while client.recv(65536):
                        pass
                    self.hung_up.set()
                    return
                (server if ready[0] is client else client).sendall(data)
