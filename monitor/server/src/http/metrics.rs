//! `GET /metrics`, in Prometheus's text format.

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hypermon_audit::unseen_fields;
use hypermon_outcome::{Status, Truth, Verdict};
use hypermon_specs::ConcernKind;
use prometheus::{GaugeVec, IntCounterVec, Opts, Registry, TextEncoder};

use super::{Refusal, Shared};
use crate::handle::{Handle, Report};
use crate::pager;

/// Each is listed even at zero, since `increase` misses the first step of a series that was absent.
pub(super) const SKIP_KINDS: [ConcernKind; 9] = [
    ConcernKind::Unparsed,
    ConcernKind::NoKey,
    ConcernKind::NoTime,
    ConcernKind::BadRepeat,
    ConcernKind::TooLong,
    ConcernKind::Late,
    ConcernKind::OutOfOrder,
    ConcernKind::NotANumber,
    ConcernKind::Future,
];

pub(super) async fn scrape(State(context): Shared) -> Result<Response, Refusal> {
    let report = context.report().await?;
    let text = render(&report, &context.handle);
    let text = text.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

fn render(report: &Report, handle: &Handle) -> prometheus::Result<String> {
    let (page, meters, feed) = (Page(Registry::new()), &handle.meters, &handle.feed);
    let per_property = |name, help, value: fn(&Verdict) -> u64| {
        page.family(name, help, &["property"], report.verdicts.iter().map(|one| (vec![&*one.property], value(one))))
    };
    per_property("violated", "1 if the property's verdict is false.", |one| (one.verdict == Truth::False).into())?;
    per_property("gave_up", "1 if the property is no longer checked in full.", |one| one.gave_up.is_some().into())?;
    per_property("vacuous", "1 while no two traces have been comparable.", |one| one.vacuous.into())?;
    per_property("concerns", "Reasons to doubt a pass.", |one| one.concerns.len() as u64)?;
    per_property("involved", "Traces, or states of a model, that decide the property.", |one| one.involved)?;
    per_property("findings_total", "Findings.", |one| one.findings)?;
    per_property("traces_total", "Traces that the property has read.", |one| one.traces)?;
    per_property("events_total", "Events that the property has read.", |one| one.events)?;
    per_property("evicted_traces_total", "Traces that are no longer compared with new ones.", |one| one.evicted)?;

    let problems = |name, help, is_counted: fn(Status) -> bool| {
        let spec = &handle.reading().spec;
        let samples = spec.order.iter().map(|property| {
            let own = report.problems.iter().filter(|one| *one.property == **property && is_counted(one.status));
            let severity = spec.severities.get(property).copied().unwrap_or_default();
            (vec![property.as_str(), severity.name()], own.count() as u64)
        });
        page.family(name, help, &["property", "severity"], samples)
    };
    problems("open_problems", "Problems that are open or have regressed.", Status::needs_attention)?;
    problems("acknowledged_problems", "Problems that are known, and not fixed.", |one| one == Status::Acknowledged)?;

    let skips = SKIP_KINDS.iter().map(|&kind| (vec![kind.name()], report.counters.doubted(kind)));
    page.family("skipped_records_total", "Records that were not taken as they came.", &["reason"], skips)?;
    let reading = handle.reading();
    let unseen = unseen_fields(&reading.spec, &report.counters).map(|field| (vec![field.path.as_str()], 1));
    page.family("unseen_field", "1 for a field that the spec needs and no record has had.", &["field"], unseen)?;
    let refused = meters.refused_requests.lock().map(|refused| refused.clone()).unwrap_or_default();
    let refused: Vec<_> = refused.into_iter().map(|(code, count)| (code.to_string(), count)).collect();
    let refused = refused.iter().map(|(code, count)| (vec![code.as_str()], *count));
    page.family("refused_requests_total", "HTTP requests that were refused.", &["code"], refused)?;
    page.family("build_info", "Always 1.", &["version"], [(vec![env!("CARGO_PKG_VERSION")], 1)].into_iter())?;

    for (name, help, value) in [
        ("records_total", "Records that parsed.", report.counters.records),
        ("dropped_messages_total", "Messages that were dropped before parsing.", meters.dropped_messages.get()),
        ("input_gaps_total", "Times that messages were lost before they came.", meters.input_gaps.get()),
        ("healthy", "0 while /healthz names a trouble.", handle.health.trouble().is_none().into()),
        ("open_files", "Followed files that are open.", meters.open_files.get()),
        ("memory_bytes", "An estimate of the memory that retained traces take.", report.memory as u64),
        ("memory_budget_bytes", "The estimate at which traces are evicted.", report.memory_budget as u64),
        ("stored_bytes", "The size of the state file.", report.stored_bytes),
        ("reload_failed", "1 if the last reload left the old spec running.", report.reload_failure.is_some().into()),
        ("undelivered_findings", "Findings that wait for an alert.", feed.newest().saturating_sub(feed.posted.get())),
        ("undelivered_alerts", "Alerts that wait to go out.", meters.has_pager.get() * pager::due(&report.problems)),
        ("alert_failures_total", "Tries to send alerts that failed.", meters.alert_failures.get()),
        ("webhook_failures_total", "Posts to the webhook that failed.", meters.webhook_failures.get()),
        ("webhook_dropped_findings_total", "Findings that the webhook never got.", meters.webhook_dropped.get()),
    ] {
        page.family(name, help, &[], [(Vec::new(), value)].into_iter())?;
    }
    TextEncoder::new().encode_to_string(&page.0.gather())
}

struct Page(Registry);

impl Page {
    /// A counter if its name ends in `_total`, and otherwise a gauge.
    fn family<'a>(
        &self,
        name: &str,
        help: &str,
        labels: &[&str],
        samples: impl Iterator<Item = (Vec<&'a str>, u64)>,
    ) -> prometheus::Result<()> {
        let options = Opts::new(name, help).namespace("hypermon");
        if name.ends_with("_total") {
            let family = IntCounterVec::new(options, labels)?;
            samples.for_each(|(labels, value)| family.with_label_values(&labels).inc_by(value));
            self.0.register(Box::new(family))
        } else {
            let family = GaugeVec::new(options, labels)?;
            samples.for_each(|(labels, value)| family.with_label_values(&labels).set(value as f64));
            self.0.register(Box::new(family))
        }
    }
}
