"""The daemon's gRPC and TLS, against the OpenTelemetry SDK. Each daemon listens on loopback."""

import json
import socket
import ssl
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Link

PRICES = """trace by signal, user
let what = name ?? body
property same: forall p, q: G (p.what == q.what -> p.price == q.price)"""
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
TOKEN = [("authorization", "Bearer sesame")]
TLS = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"]


@pytest.fixture(autouse=True)
def credentials(scratch_folder: None, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    Path("token").write_text("sesame")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} {subject}".split(), check=True, capture_output=True)


@pytest.fixture
def watch() -> Iterator[Callable[..., str]]:
    """Starts a daemon, and gives its URL."""
    daemons = []

    def start(spec: str, *flags: str) -> str:
        Path("s.hyper").write_text(spec)
        arguments = [sys.executable, "-m", "hypermon", "watch", "s.hyper", "--listen", "127.0.0.1:0", *flags]
        daemons.append(subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        said = ""
        for line in daemons[-1].stderr:
            if "listening on" in line:
                return line.split()[-1]
            said += line
        pytest.fail(said)

    yield start
    for daemon in daemons:
        daemon.terminate()
        daemon.communicate()
        assert daemon.returncode in (0, 1)


def counts(url: str) -> list[int]:
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=ssl.create_default_context(cafile="cert.pem")))
    with opener.open(Request(f"{url}/v1/verdicts", headers=dict(TOKEN))) as reply:
        [verdict] = json.load(reply)
    return [verdict[key] for key in ["traces", "events", "involved"]]


@pytest.mark.parametrize("flags", [[], TLS], ids=["plain", "tls"])
@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_the_sdk_exports_spans_and_logs(watch, monkeypatch, flags: list[str], compression: str) -> None:
    url = watch(PRICES, "--token-file", "token", *flags)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20sesame")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", "cert.pem")
    if compression == "gzip":
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
    spans, logs = TracerProvider(), LoggerProvider()
    spans.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    # A client that connects and says nothing holds up no other.
    with socket.create_connection(("127.0.0.1", int(url.rsplit(":", 1)[1]))):
        for item in range(100):
            for user in "abc":
                attributes = {"user": user, "price": item + (user == "c" and item == 70)}
                with spans.get_tracer("shop").start_as_current_span(f"buy {item}", attributes=attributes):
                    logs.get_logger("shop").emit(body=f"sold {item}", attributes=attributes)
        spans.shutdown()
        logs.shutdown()
    assert counts(url) == [6, 600, 6]


@pytest.mark.parametrize(
    ("lines", "rule", "expected"),
    [
        ("each events as event", 'p.event.name == "lookup" -> p.event.cache.hit', [2, 4, 1]),
        ("each links as link", 'p.link.cause == "retry" -> p.link.trace_id != p.trace_id', [1, 1, 1]),
    ],
)
def test_events_and_links_are_lists_of_a_span(watch, lines: str, rule: str, expected: list[int]) -> None:
    url = watch(f"{lines}\ntrace by name\nproperty sound: forall p: G ({rule})")
    spans = TracerProvider()
    spans.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=url)))
    tracer = spans.get_tracer("shop")
    with tracer.start_as_current_span("first") as first:
        with tracer.start_as_current_span("second", links=[Link(first.get_span_context(), {"cause": "retry"})]) as span:
            span.add_event("start")
            span.add_event("lookup", {"cache.hit": False})
        first.add_event("start")
        first.add_event("lookup", {"cache.hit": True})
    spans.shutdown()
    assert counts(url) == expected


def test_refusals_have_their_codes_and_skipped_spans_are_reported(watch) -> None:
    url = watch(PRICES, "--token-file", "token", "--max-body", "1kB")
    keyless = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [{"name": "buy"}]}]}])
    with grpc.insecure_channel(url.removeprefix("http://")) as channel:
        reply = channel.unary_unary(EXPORT)(keyless.SerializeToString(), metadata=TOKEN)
        assert ExportTraceServiceResponse.FromString(reply).partial_success.rejected_spans == 1
        for method, body, options, code in [
            (EXPORT, b"", {"metadata": []}, "UNAUTHENTICATED"),
            (EXPORT, b"\xff", {}, "INVALID_ARGUMENT"),
            (EXPORT, bytes(2000), {}, "RESOURCE_EXHAUSTED"),
            (EXPORT, bytes(2000), {"compression": grpc.Compression.Gzip}, "RESOURCE_EXHAUSTED"),
            (EXPORT.replace("trace.v1.Trace", "metrics.v1.Metrics"), b"", {}, "UNIMPLEMENTED"),
        ]:
            with pytest.raises(grpc.RpcError) as refusal:
                channel.unary_unary(method)(body, **({"metadata": TOKEN} | options))
            assert refusal.value.code().name == code, refusal.value.details()


def test_without_a_token_the_host_must_be_loopback_in_http2_too(watch) -> None:
    address = watch(PRICES).removeprefix("http://")
    options = [("grpc.default_authority", "other.example")]
    with grpc.insecure_channel(address, options) as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(EXPORT)(b"")
    assert refusal.value.code().name == "PERMISSION_DENIED"


def test_a_file_that_is_no_certificate_or_no_key_stops_the_start(command) -> None:
    Path("s.hyper").write_text(PRICES)
    for certificate, key, words in [("key.pem", "key.pem", b"no certificate"), ("cert.pem", "token", b"private key")]:
        run = command("watch", "s.hyper", "--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key)
        assert run.returncode == 2 and words in run.stderr
