"""An OTLP/HTTP collector on loopback, which reads what it gets with opentelemetry-proto."""

import base64
import gzip
import json
from contextlib import contextmanager
from dataclasses import dataclass, field

import python_clients  # noqa: F401
from servers import serving

# isort: split
from google.protobuf import json_format
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def plain(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [plain(each) for each in value.array_value.values]
    return getattr(value, kind)


def attributes(message):
    return {each.key: plain(each.value) for each in message.attributes}


def with_base64_ids(entries):
    """OTLP's JSON has ids in hexadecimal, where that of Protocol Buffers has base64."""
    for key in entries.keys() & {"traceId", "spanId", "parentSpanId"}:
        entries[key] = base64.b64encode(bytes.fromhex(entries[key])).decode()
    return entries


@dataclass
class Post:
    path: str
    headers: object
    body: bytes
    status: int

    def decoded(self, message):
        if self.headers["Content-Type"] == "application/json":
            return json_format.ParseDict(
                json.loads(self.body, object_hook=with_base64_ids), message
            )
        assert self.headers["Content-Type"] == "application/x-protobuf"
        message.ParseFromString(self.body)
        size = message.ByteSize()
        message.DiscardUnknownFields()
        assert message.ByteSize() == size, "a field has a wrong number or type"
        return message


@dataclass
class Collector:
    url: str = ""
    posts: list = field(default_factory=list)

    def accepted(self, signal, kind):
        ours = [each for each in self.posts if signal in each.path and each.status == 200]
        return [each.decoded(kind()) for each in ours]

    @property
    def traces(self):
        return [
            each.resource_spans[0] for each in self.accepted("traces", ExportTraceServiceRequest)
        ]

    @property
    def metrics(self):
        """Each export's metrics, by name."""
        exports = self.accepted("metrics", ExportMetricsServiceRequest)
        lists = [each.resource_metrics[0].scope_metrics[0].metrics for each in exports]
        return [{metric.name: metric for metric in each} for each in lists]

    @property
    def everything(self):
        return b"".join(each.body for each in self.posts)

    def spans(self, start=""):
        """Those whose name starts so, in the order in which they began."""
        spans = [span for each in self.traces for span in each.scope_spans[0].spans]
        found = [span for span in spans if span.name.startswith(start)]
        return sorted(found, key=lambda span: span.start_time_unix_nano)

    def tree(self, parent=b""):
        """Each span under that one: its name, or its name and its own tree."""
        below = [(s.name, self.tree(s.span_id)) for s in self.spans() if s.parent_span_id == parent]
        return [(name, children) if children else name for name, children in below]


@contextmanager
def collecting(t, status=lambda _: 200):
    """Points the trial at a new collector. `status` is given each request's number."""
    collector = Collector()

    def answer(request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        if request.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        code = status(len(collector.posts))
        collector.posts.append(Post(request.path, request.headers, body, code))
        return code, {}, b""

    with serving(answer) as (collector.url, _):
        t.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
        yield collector
