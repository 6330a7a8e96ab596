"""Runs a real PostgreSQL, and clusters of nodes on it."""

import contextlib
import itertools
import os
import random
import socket
import subprocess
from pathlib import Path

from support.programs import Server

_SCRIPT = Path(__file__).parents[2] / "postgres" / "cluster"
_database_numbers = itertools.count()


def _script(*args):
    return subprocess.check_output([_SCRIPT, *map(str, args)], text=True).strip()


class Postgres:
    """A server on loopback, or a streaming standby of another."""

    def __init__(self, standby_of=None):
        command = ["standby", standby_of.folder] if standby_of else ["create"]
        self.folder = _script(*command, os.getpid()).splitlines()[-1]
        self.host = _script("uri", self.folder).split("@")[1].split("/")[0]

    def uri(self, database="postgres", *standbys):
        hosts = ",".join(server.host for server in (self, *standbys))
        return f"postgresql://isotrope@{hosts}/{database}"

    def new_database(self):
        name = f"test{next(_database_numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.uri(name)

    def sql(self, statement, database="postgres"):
        return self.run("psql", "-XAtq", "-vON_ERROR_STOP=1", "-d", database, "-c", statement)

    def run(self, *command):
        return _script("run", self.folder, *command)

    def crash(self):
        _script("stop", self.folder, "immediate")

    def start(self):
        _script("start", self.folder)

    def remove(self):
        _script("remove", self.folder)


def free_addresses(count):
    """Below the ports of outgoing connections, one of which could take it during a restart."""
    addresses = []
    for port in random.SystemRandom().sample(range(10_000, 20_000), 1000):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            addresses.append(f"127.0.0.1:{port}")
        if len(addresses) == count:
            return addresses
    raise RuntimeError("no free ports")


class Cluster:
    """`nodes[shard * replicas + replica]`, each with a fixed address. It can pass for a Server."""

    def __init__(self, uri, folder, shards, replicas=1, *flags):
        self.uri = uri
        addresses = free_addresses(shards * replicas)
        peers = ",".join(map("+".join, itertools.batched(addresses, replicas)))
        self.nodes = []
        try:
            for i, address in enumerate(addresses):
                place = ["--store", uri, "--shard", f"{i // replicas}/{shards}", "--peers", peers]
                self.nodes.append(Server(folder / f"node{i}", *place, *flags, listen=address))
        except BaseException:
            self.kill()
            raise
        self.address = addresses[0]
        self.every_node = "ipv4:" + ",".join(addresses)

    def stop(self):
        return max(abs(node.stop()) for node in self.nodes)

    def kill(self):
        for node in self.nodes:
            node.kill()
