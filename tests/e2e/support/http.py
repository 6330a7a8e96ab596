"""A thin client of the HTTP port."""

import contextlib
import dataclasses
import http.client
import json

from prometheus_client.parser import text_string_to_metric_families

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

    def connect(self):
        options = {"timeout": PATIENCE_SECONDS} | ({"context": self._tls} if self._tls else {})
        kind = http.client.HTTPSConnection if self._tls else http.client.HTTPConnection
        return contextlib.closing(kind(self._address, **options))

    def request(self, verb, path, body=None, headers=None):
        with self.connect() as connection:
            # A server that refuses a long body replies without reading it to the end.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(verb, path, body, self._headers | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, method, body, headers=None):
        """`body` is sent as it is, unless it is a dict."""
        body = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Content-Type": "application/json"} | (headers or {})
        body = body.encode() if isinstance(body, str) else body
        return self.request("POST", f"/v1/{method}", body, headers)

    def metric(self, name, **labels):
        """The sum of the series that have these labels, or None if there are none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def __getattr__(self, method):
        def call(**fields):
            reply = self.post(method, fields)
            assert reply.status == 200, reply.text
            return reply.json

        return call
