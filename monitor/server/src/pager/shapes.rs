//! An alert, in the shape that its receiver takes.

use hypermon_outcome::words::counted;
use hypermon_outcome::{Problem, Status};
use hypermon_specs::{Spec, printable};
use serde_json::{Value, json};

/// Slack refuses a section of more than 3,000 characters.
const LONGEST_SENTENCE: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Json,
    Slack,
    Alertmanager,
}

pub(super) struct Alert<'a> {
    problem: &'a Problem,
    /// The comment above the property.
    description: Option<&'a str>,
    link: Option<String>,
}

impl<'a> Alert<'a> {
    pub fn new(problem: &'a Problem, spec: &'a Spec, public_url: Option<&str>) -> Self {
        let declared = spec.declarations().into_iter().find(|declared| *declared.name == *problem.property);
        Self {
            problem,
            description: declared.and_then(|declared| declared.description),
            link: public_url.map(|url| format!("{url}/#problem={}", problem.id)),
        }
    }

    /// Chat services show it with its markup, so it holds nothing from the logs.
    fn headline(&self) -> String {
        let Problem { severity, property, id, status, .. } = self.problem;
        let news = if *status == Status::Regressed { "is violated again" } else { "is violated" };
        format!("[{}] hypermon: {property} {news} (problem {id})", severity.name())
    }

    fn sentence(&self) -> String {
        let Problem { property, summary, findings, .. } = self.problem;
        let summary = printable(&summary[..summary.floor_char_boundary(LONGEST_SENTENCE)]);
        format!("{property}: {summary} ({})", counted(*findings, "finding"))
    }

    /// Alertmanager takes none by itself, but all together.
    pub fn body(&self, shape: Shape) -> Option<String> {
        let body = match shape {
            Shape::Json => json!({
                "text": format!("{} {}", self.headline(), self.link.as_deref().unwrap_or_default()).trim_end(),
                "sentence": self.sentence(),
                "severity": self.problem.severity,
                "description": self.description,
                "link": self.link,
                "problem": self.problem,
            }),
            Shape::Slack => self.for_slack(),
            Shape::Alertmanager => return None,
        };
        Some(body.to_string())
    }

    fn for_slack(&self) -> Value {
        let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let headline = escape(&self.headline());
        let title =
            self.link.as_ref().map_or_else(|| headline.clone(), |link| format!("<{}|{headline}>", escape(link)));
        let mut blocks = vec![json!({"type": "section", "text": {"type": "mrkdwn", "text": title}})];
        for text in [self.sentence().as_str()].into_iter().chain(self.description.filter(|text| !text.is_empty())) {
            let text = &text[..text.floor_char_boundary(LONGEST_SENTENCE + 500)];
            blocks.push(json!({"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}}));
        }
        json!({"text": title, "blocks": blocks})
    }

    fn for_alertmanager(&self) -> Value {
        let Problem { id, property, severity, episode, .. } = self.problem;
        let mut alert = json!({
            "labels": {
                "alertname": "HypermonProblem",
                "property": property,
                "problem": id,
                "episode": episode.to_string(),
                "severity": severity,
            },
            "annotations": {"summary": self.sentence()},
        });
        if let Some(description) = self.description {
            alert["annotations"]["description"] = description.into();
        }
        if let Some(link) = &self.link {
            alert["generatorURL"] = link.as_str().into();
        }
        alert
    }
}

pub(super) fn alertmanager_body(firing: &[Alert<'_>], ended: &[Alert<'_>]) -> String {
    let mut alerts: Vec<Value> = firing.iter().map(Alert::for_alertmanager).collect();
    for mut alert in ended.iter().map(Alert::for_alertmanager) {
        alert["endsAt"] = jiff::Timestamp::now().to_string().into();
        alerts.push(alert);
    }
    Value::from(alerts).to_string()
}
