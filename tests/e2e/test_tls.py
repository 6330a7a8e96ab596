"""TLS and mutual TLS on both ports, and the refusal to listen widely without them."""

import os
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

from support.http import Http
from support.programs import PATIENCE_SECONDS, Cli, add_key, refusal


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """NAME.pem and NAME.key. The server's comes with the intermediate that signed it."""
    folder = tmp_path_factory.mktemp("pems")

    def issue(name, issuer=None, extension="basicConstraints=critical,CA:TRUE"):
        arguments = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN={name}"
        arguments += f" -keyout {name}.key -out {name}.pem -addext {extension}"
        arguments += " -addext keyUsage=digitalSignature,keyCertSign"
        arguments += f" -CA {issuer}.pem -CAkey {issuer}.key" if issuer else ""
        command = [Path(sys.prefix) / "bin/openssl", *arguments.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    issue("root")
    issue("stranger")
    issue("intermediate", "root")
    issue("server", "intermediate", "subjectAltName=IP:127.0.0.1")
    issue("client", "root", "extendedKeyUsage=clientAuth")
    with (folder / "server.pem").open("a") as chain:
        chain.write((folder / "intermediate.pem").read_text())
    return folder


def tls_flags(pems):
    return "--tls-cert", pems / "server.pem", "--tls-key", pems / "server.key"


def context_of(pems, identity=None):
    context = ssl.create_default_context(cafile=pems / "root.pem")
    if identity:
        context.load_cert_chain(pems / f"{identity}.pem", pems / f"{identity}.key")
    return context


def test_both_ports_serve_tls_and_nothing_else(start_server, pems, tmp_path):
    key = add_key(tmp_path / "keys", "ada", "admin")
    server = start_server(*tls_flags(pems), "--keys", tmp_path / "keys", "--http", "127.0.0.1:0")
    cli, rows = Cli(server), tmp_path / "rows.jsonl"
    rows.write_text('{"id": "a", "vector": [1, 2]}')
    env = os.environ | {"ISOTROPE_API_KEY": key}
    cli("load", "docs", rows, env=env | {"ISOTROPE_CA_FILE": str(pems / "root.pem")})
    assert Http(server.http_address, key, context_of(pems)).Count(collection="docs")["count"] == "1"

    system = {"ISOTROPE_TLS": "1", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(pems / "root.pem")}
    assert cli.json("info", "docs", env=env | system)[0]["count"] == 1
    assert "certificate verify failed" in cli.run("--tls", "info", "docs", env=env).stderr
    assert "ISOTROPE_CA_FILE" in cli.run("info", "docs", env=env).stderr
    with pytest.raises(ConnectionError):
        Http(server.http_address).get("/healthz")


def test_mutual_tls_admits_only_the_authoritys_clients(start_server, pems):
    flags = *tls_flags(pems), "--tls-client-ca", pems / "root.pem", "--http", "127.0.0.1:0"
    server = start_server(*flags)

    def cli_as(identity):
        files = "--cert-file", pems / f"{identity}.pem", "--key-file", pems / f"{identity}.key"
        trust = "--ca-file", pems / "root.pem"
        return Cli(server).run("info", "none", *trust, *(files if identity else ())).stderr

    assert "no collection" in cli_as("client")
    assert Http(server.http_address, tls=context_of(pems, "client")).get("/readyz").status == 200
    for identity in None, "stranger":
        assert "unavailable" in cli_as(identity)
        with pytest.raises((ssl.SSLError, ConnectionError)):
            Http(server.http_address, tls=context_of(pems, identity)).get("/readyz")

    host, port = server.http_address.split(":")
    context, session = context_of(pems, "client"), None
    for _ in range(2):  # The second resumes the first one's session, as a browser does.
        plain = socket.create_connection((host, int(port)), PATIENCE_SECONDS)
        with context.wrap_socket(plain, server_hostname=host, session=session) as connection:
            connection.sendall(b"GET /readyz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(12) == b"HTTP/1.1 200"
            session = connection.session


def test_unusable_files_are_named(pems, tmp_path, cli):
    cert = "--tls-cert", pems / "server.pem"
    assert "--tls-key" in refusal(tmp_path, *cert)
    assert "--tls-cert" in refusal(tmp_path, "--tls-client-ca", pems / "root.pem")
    assert "client.key" in refusal(tmp_path, *cert, "--tls-key", pems / "client.key")
    assert "No such file" in refusal(tmp_path, *cert, "--tls-key", pems / "lost.key")
    assert "root.key" in refusal(tmp_path, *tls_flags(pems), "--tls-client-ca", pems / "root.key")
    assert "root.key holds no" in cli.run("info", "a", "--ca-file", pems / "root.key").stderr
    assert "KEY_FILE" in cli.run("info", "a", "--cert-file", pems / "client.pem").stderr


def test_listening_beyond_loopback_needs_keys_and_tls_or_the_operators_word(pems, tmp_path):
    # The keys file is missing, so a start that passes the guard stops there, with nothing bound.
    keys = "--keys", tmp_path / "missing"
    for flags in [keys, (*keys, "--insecure=false")]:
        assert "--insecure" in refusal(tmp_path, *flags, listen="0.0.0.0:0")
        assert "--insecure" in refusal(tmp_path, *flags, "--http", "[::]:0")
    without_keys = "--tls-cert", tmp_path / "missing", "--tls-key", tmp_path / "missing"
    assert "--insecure" in refusal(tmp_path, *without_keys, listen="0.0.0.0:0")
    for flags in [(*keys, "--insecure"), (*keys, *tls_flags(pems))]:
        assert "missing: No such file" in refusal(tmp_path, *flags, listen="0.0.0.0:0")
