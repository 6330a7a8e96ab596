"""A thin client of the HTTP port."""

import dataclasses
import http.client
import json

from support.programs import PATIENCE_SECONDS


@dataclasses.dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Http:
    """`http.Count(collection="a")` posts to /v1/Count, and returns the JSON of a 200."""

    def __init__(self, address, key=None, tls=None):
        self._address = address
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._tls = tls

    def request(self, verb, path, body=None, headers=None):
        options = {"timeout": PATIENCE_SECONDS} | ({"context": self._tls} if self._tls else {})
        kind = http.client.HTTPSConnection if self._tls else http.client.HTTPConnection
        connection = kind(self._address, **options)
        try:
            connection.request(verb, path, body, self._headers | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, method, body, headers=None):
        """`body` is sent as it is, unless it is a dict."""
        body = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Content-Type": "application/json"} | (headers or {})
        body = body.encode() if isinstance(body, str) else body
        return self.request("POST", f"/v1/{method}", body, headers)

    def __getattr__(self, method):
        def call(**fields):
            reply = self.post(method, fields)
            assert reply.status == 200, reply.text
            return reply.json

        return call
