"""Keeps the manual's examples to the servers that their test started.

Python imports this at start-up in every process that has this folder on its PYTHONPATH.
"""

import os
import socket

PORTS = "EXAMPLE_PORTS"  # on 127.0.0.1, separated by spaces


def confine(replace):
    """`replace` is `setattr`, or one that can be undone."""

    def check(host, port):
        if host != "127.0.0.1" or str(port) not in os.environ[PORTS].split():
            raise PermissionError(f"An example may not reach {host}:{port}. Mark it `not run`.")

    def guarded(connect):
        def method(self, address):
            if self.family != socket.AF_UNIX:
                check(*address[:2])
            return connect(self, address)

        return method

    def getaddrinfo(host, port, *rest, **options):
        if host != "127.0.0.1":
            check(host, port)
        return resolve(host, port, *rest, **options)

    resolve = socket.getaddrinfo
    replace(socket, "getaddrinfo", getaddrinfo)
    for name in ("connect", "connect_ex"):
        replace(socket.socket, name, guarded(getattr(socket.socket, name)))


if __name__ == "sitecustomize":
    confine(setattr)
