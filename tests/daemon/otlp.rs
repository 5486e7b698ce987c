use opentelemetry_proto::tonic::collector::logs::v1::{ExportLogsServiceRequest, ExportLogsServiceResponse};
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTraceServiceRequest, ExportTraceServiceResponse};
use prost::Message;
use serde_json::{Value, json};

use crate::ingest::{GZIP, gzip};
use crate::support::Scratch;

const SPEC: &str = "trace by user\nproperty same: forall p, q: G (p.trace_id == q.trace_id & p.service.name == q.service.name -> p.code == q.code)";
const JSON: (&str, &str) = ("content-type", "application/json; charset=utf-8");
const PROTOBUF: (&str, &str) = ("content-type", "application/x-protobuf");

/// Two records that clash, and one without a trace key.
fn export([resources, scopes, items]: [&str; 3]) -> Value {
    let item = |key, user, code: &str| {
        let attributes =
            json!([{"key": key, "value": {"stringValue": user}}, {"key": "code", "value": {"intValue": code}}]);
        json!({"traceId": "5b8efff798038103d269b633813fc60c", "spanId": "eee19b7ec3c1b174", "attributes": attributes})
    };
    let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]});
    let records = [item("user", "a", "200"), item("user", "b", "9007199254740993"), item("other", "c", "1")];
    json!({resources: [{"resource": resource, scopes: [{items: records}]}]})
}

#[test]
fn both_signals_give_the_same_findings_in_both_encodings() {
    let (logs, spans) =
        (export(["resourceLogs", "scopeLogs", "logRecords"]), export(["resourceSpans", "scopeSpans", "spans"]));
    let packed_logs = serde_json::from_value::<ExportLogsServiceRequest>(logs.clone()).unwrap().encode_to_vec();
    let packed_spans = serde_json::from_value::<ExportTraceServiceRequest>(spans.clone()).unwrap().encode_to_vec();
    type Rejected = fn(&[u8]) -> i64;
    fn in_json(body: &[u8], key: &str) -> i64 {
        serde_json::from_slice::<Value>(body).unwrap()["partialSuccess"][key].as_str().unwrap().parse().unwrap()
    }
    let cases: [(_, &[_], _, Rejected); 4] = [
        ("logs", &[JSON], logs.to_string().into_bytes(), |body| in_json(body, "rejectedLogRecords")),
        ("traces", &[JSON, GZIP], gzip(spans.to_string()), |body| in_json(body, "rejectedSpans")),
        ("logs", &[PROTOBUF, GZIP], gzip(packed_logs), |body| {
            ExportLogsServiceResponse::decode(body).unwrap().partial_success.unwrap().rejected_log_records
        }),
        ("traces", &[PROTOBUF], packed_spans, |body| {
            ExportTraceServiceResponse::decode(body).unwrap().partial_success.unwrap().rejected_spans
        }),
    ];
    let mut findings = Vec::new();
    for (signal, headers, body, rejected) in cases {
        let daemon = Scratch::new(SPEC).watch(&[]);
        let reply = daemon.send(&format!("POST /v1/{signal}"), headers, body);
        assert_eq!((reply.status, rejected(&reply.body)), (200, 1));
        assert!(headers[0].1.starts_with(reply.headers["content-type"].to_str().unwrap()));
        let mut found = daemon.findings();
        found[0]["witness"].as_array_mut().unwrap().iter_mut().for_each(|trace| trace["arrived"] = Value::Null);
        findings.push(Value::from(found).to_string());
    }
    assert!(["9007199254740993", "shop", "5b8efff7"].iter().all(|value| findings[0].contains(value)));
    assert!(findings.iter().all(|found| *found == findings[0]));
}

#[test]
fn answers_follow_the_specification() {
    let daemon = Scratch::new(SPEC).watch(&["--max-body", "1kB"]);
    let send = |header, body: &[u8]| daemon.send("POST /v1/logs", &[header], body);
    let (in_json, in_protobuf) = (send(JSON, b"{}"), send(PROTOBUF, b""));
    assert_eq!(
        (in_json.status, in_json.text(), in_protobuf.status, in_protobuf.text()),
        (200, "{}".into(), 200, "".into())
    );
    assert_eq!(send(("content-type", "text/plain"), b"{}").status, 415);
    let broken = send(JSON, b"{");
    assert_eq!((broken.status, broken.json()["message"].is_string()), (400, true));
    for (body, status) in [(&[0xff; 9][..], 400), (&[0; 2000], 413)] {
        let reply = send(PROTOBUF, body);
        // Field 2 of `google.rpc.Status` is the message.
        assert_eq!((reply.status, reply.body[0]), (status, 2 << 3 | 2));
        assert_eq!(reply.headers["content-type"], PROTOBUF.1);
    }
}

#[test]
fn unset_fields_and_nan_are_null_in_both_encodings() {
    use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, any_value};

    let unset = "p.severity_number ?? p.severity ?? p.scope.name ?? p.scope.version ?? p.trace_id ?? p.body";
    let daemon = Scratch::new(&format!("trace by $row\nproperty set: forall p: ({unset}) != null")).watch(&[]);
    let export = |record| json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]});
    let in_json = export(json!({"body": {"doubleValue": "NaN"}, "traceId": "0".repeat(32)}));
    let mut message: ExportLogsServiceRequest = serde_json::from_value(export(json!({}))).unwrap();
    let scope = &mut message.resource_logs[0].scope_logs[0];
    scope.scope = Some(InstrumentationScope::default());
    scope.log_records[0].trace_id = vec![0; 16];
    scope.log_records[0].body = Some(AnyValue { value: Some(any_value::Value::DoubleValue(f64::NAN)) });
    assert_eq!(daemon.send("POST /v1/logs", &[JSON], in_json.to_string()).status, 200);
    assert_eq!(daemon.send("POST /v1/logs", &[PROTOBUF], message.encode_to_vec()).status, 200);
    assert_eq!(daemon.verdict()["involved"], 2);

    let wrong = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [{}]}]}, {"scopeLogs": {"logRecords": [{}]}}]});
    let reply = daemon.send("POST /v1/logs", &[JSON], wrong.to_string());
    assert_eq!((reply.status, reply.text().contains("an array in `scopeLogs`")), (400, true));
    assert_eq!(daemon.verdict()["events"], 2);
}
