"""Where the server is, and how to reach it safely."""

import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from isotrope.errors import InvalidArgumentError

File = str | os.PathLike[str]

_CHANNEL_OPTIONS = [
    # Some replies cannot be split, such as an exported matrix.
    ("grpc.max_receive_message_length", -1),
    # By default gRPC would not dial again before most of our retries are over.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Despite its name, this is the time allowed for connecting.
    ("grpc.min_reconnect_backoff_ms", 2000),
]


def from_environment(name: str) -> str | None:
    return os.environ.get(f"ISOTROPE_{name}") or None


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Settings:
    """The arguments of Client, after the environment has filled them in."""

    server: str
    api_key: str | None = field(default=None, repr=False)
    tls: bool = False
    ca_file: File | None = None
    cert_file: File | None = None
    key_file: File | None = None
    allow_plaintext_key: bool = False

    def __post_init__(self) -> None:
        if self.server.startswith(("http://", "https://")):
            raise InvalidArgumentError(f"server must be HOST:PORT, not the URL {self.server!r}")
        if bool(self.cert_file) != bool(self.key_file):
            raise InvalidArgumentError("cert_file and key_file must be given together")
        if not self.api_key:
            return
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InvalidArgumentError("the API key has a character that is not printable ASCII")
        if not (self.tls or self.allow_plaintext_key or is_loopback(self.server)):
            raise InvalidArgumentError(
                f"the API key would travel to {self.server} unencrypted; set ISOTROPE_TLS=1 or "
                "tls=True, or allow_plaintext_key=True if something else protects the network"
            )

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.api_key}"),) if self.api_key else ()

    def open_channel(self) -> grpc.Channel:
        options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(self.server)))]
        if not self.tls:
            return grpc.insecure_channel(self.server, options)
        files = (self.ca_file, self.key_file, self.cert_file)
        pems = (Path(file).read_bytes() if file else None for file in files)
        return grpc.secure_channel(self.server, grpc.ssl_channel_credentials(*pems), options)
