"""Exports generated spans and log records to the OTLP endpoint that the environment names."""

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

spans = TracerProvider()
spans.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))

for item in range(100):
    for user in ["a", "b", "c"]:
        overcharged = user == "c" and item == 70
        attributes = {"user": user, "price": item + 0.5 + overcharged}
        with spans.get_tracer("shop").start_as_current_span(f"buy {item}", attributes=attributes):
            logs.get_logger("shop").emit(body=f"sold {item}", attributes=attributes)

spans.shutdown()
logs.shutdown()
