//! The field that holds each request's path: its routes, and the ids that can be cut from it.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::Value;
use rayon::prelude::*;
use regex::Regex;

use super::hints::Hint;
use super::routes::{FEWEST_RECORDS, Path, Segment, Template, Templates};
use super::scope::{Partition, Scope, call};
use super::shape::Traits;
use crate::lists::listed;
use crate::table::{Code, Column, FieldId, Piece, Table, ratio};

const MOST_ROUTES: usize = 2_000;
const MOST_IDS: usize = 300;
const MOST_ID_CELLS: usize = 24_000_000;

/// `GET https://example.org/a/b?c=d HTTP/1.1`, in which only the path is needed.
struct Target<'a> {
    method: &'a str,
    host: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Target<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        let Value::Text(text) = value else { return None };
        let is_method = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let (method, rest) = text.split_once(' ').filter(|(word, _)| is_method(word)).unwrap_or(("", text));
        let rest = rest.split([' ', '#']).next()?;
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let start = match ["http://", "https://"].into_iter().find(|scheme| address.starts_with(scheme)) {
            Some(scheme) => scheme.len() + address[scheme.len()..].find('/')?,
            None => 0,
        };
        let (host, path) = address.split_at(start);
        path.starts_with('/').then_some(Self { method, host, path, query })
    }
}

/// The field that says most exactly what was asked for.
pub(super) fn path_field(table: &Table, traits: &[Traits]) -> Option<FieldId> {
    let merit = |field: FieldId| {
        let column = &table.columns[field];
        let paths = column.share(|value| Target::of(value).is_some());
        let bare = column.share(|value| Target::of(value).is_some_and(|target| target.method.is_empty()));
        let filled = ratio(column.filled(), table.records());
        let is_fit = paths > 0.6 && filled > 0.02 && traits[field].hint != Some(Hint::Referrer);
        is_fit.then(|| paths * filled * (1.0 + 0.1 * bare) * (10.0 + (column.distinct() as f64).ln()))
    };
    let merits = table.fields().filter_map(|field| Some((field, merit(field)?)));
    merits.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(field, _)| field)
}

pub(super) struct Paths {
    /// Of the column's values.
    pub routes: Partition,
    pub ids: Vec<Column>,
    /// If the paths begin with one.
    pub method: Option<Column>,
}

/// A piece to cut from some of the paths.
struct Cut {
    name: String,
    pattern: String,
    conditions: Vec<String>,
    paths: Vec<Code>,
    records: usize,
}

/// Writes templates as patterns that match exactly their paths.
struct Patterns<'a> {
    column: &'a Column,
    /// What may stand before the path.
    lead: String,
}

impl Paths {
    pub fn of(field: FieldId, column: &Column, people: &HashSet<&str>, notes: &mut Vec<String>) -> Self {
        let targets = || column.entries().filter_map(|(code, value, count)| Some((code, Target::of(value)?, count)));
        let mut paths = Vec::new();
        let mut parameters: HashMap<&str, Vec<Code>> = HashMap::new();
        let mut has_method = false;
        let mut has_host = false;
        for (code, target, count) in targets() {
            paths.push(Path { code, rest: target.path, records: count as u32 });
            has_method |= !target.method.is_empty();
            has_host |= !target.host.is_empty();
            for (key, _) in target.query.split('&').filter_map(|pair| pair.split_once('=')) {
                parameters.entry(key).or_default().push(code);
            }
        }
        let method = if has_method { "(?:[A-Z]+ )?" } else { "" };
        let host = if has_host { "(?:https?://[^/?# ]*)?" } else { "" };
        let patterns = Patterns { column, lead: format!("^{method}{host}") };
        let templates = Templates::learn(paths, people);

        let mut cuts: Vec<Cut> = templates.ids.into_iter().flat_map(|template| patterns.ids(template)).collect();
        cuts.extend(parameters.into_iter().map(|(key, paths)| patterns.parameter(key, paths)));
        cuts.retain(|cut| cut.records >= FEWEST_RECORDS && cut.paths.len() > 1);
        cuts.sort_by_cached_key(|cut| (Reverse(cut.records), cut.name.clone()));
        let most = MOST_IDS.min(MOST_ID_CELLS / column.codes.len());
        if cuts.len() > most {
            let rest: Vec<String> = cuts.drain(most..).map(|cut| cut.name).collect();
            notes.push(format!("Only the {most} busiest ids in paths were searched, and not {}.", listed(&rest)));
        }
        let method = has_method.then(|| {
            let paths = Code::all(column.values.len()).collect();
            Cut { name: "method".into(), pattern: "^([A-Z]+) ".into(), conditions: Vec::new(), paths, records: 0 }
        });
        Self {
            routes: patterns.routes(templates.routes),
            ids: cuts.into_par_iter().filter_map(|cut| cut.apply(field, column)).collect(),
            method: method.and_then(|cut| cut.apply(field, column)),
        }
    }
}

impl Cut {
    /// By the very pattern that the spec will hold. `None` if that is too large to compile.
    fn apply(self, from: FieldId, column: &Column) -> Option<Column> {
        let regex = Regex::new(&self.pattern).ok()?;
        let mut groups = regex.capture_locations();
        let pieces = self.paths.iter().filter_map(|&code| {
            let text = column.values[code].as_text()?;
            regex.captures_read(&mut groups, &text)?;
            let (start, end) = groups.get(1)?;
            Some((code, Value::parse(&text[start..end])))
        });
        let piece = Piece { from, expression: call("capture", column, &self.pattern), conditions: self.conditions };
        Some(column.cut(self.name, piece, pieces))
    }
}

impl Patterns<'_> {
    const ID: &'static str = "[^/?# ]+";
    const SEGMENT_END: &'static str = "(?:[/?# ]|$)";

    fn routes(&self, mut templates: Vec<Template>) -> Partition {
        templates.sort_by_key(|template| Reverse(template.records));
        let mut routes = Partition { scopes: Vec::new(), places: vec![None; self.column.values.len()] };
        for (template, place) in templates.iter().take(MOST_ROUTES).zip(0..) {
            let whole = format!("{}{}(?:[?# ]|$)", self.lead, Self::body(&template.segments));
            let mut conditions = vec![call("matches", self.column, &whole)];
            conditions.extend(self.exclusions(&template.segments));
            routes.scopes.push(Scope { name: name(&template.segments), conditions });
            for &code in &template.paths {
                routes.places[code] = Some(place);
            }
        }
        routes
    }

    /// The template's last id and, if there are others before it, all of them together: each tenant may count from 1.
    fn ids(&self, template: Template) -> Vec<Cut> {
        let Template { segments, paths, records } = template;
        let before = &segments[..segments.len() - 1];
        let conditions = self.exclusions(&segments);
        let cut = |name, pattern| Cut { name, pattern, conditions: conditions.clone(), paths: paths.clone(), records };
        let last = format!("{}{}/({})", self.lead, Self::body(before), Self::ID);
        if before.iter().all(|segment| matches!(segment, Segment::Word(_))) {
            return vec![cut(name(&segments), last)];
        }
        let together = format!("{}({})", self.lead, Self::body(&segments));
        vec![cut(name(&segments), together), cut(name(before).replace("{id}", "*") + "/{id}", last)]
    }

    fn parameter(&self, key: &str, mut paths: Vec<Code>) -> Cut {
        paths.dedup();
        Cut {
            name: format!("?{key}={{id}}"),
            pattern: format!("[?&]{}=([^&# ]+)", regex::escape(key)),
            conditions: Vec::new(),
            records: paths.iter().map(|&code| self.column.counts[code] as usize).sum(),
            paths,
        }
    }

    fn body(segments: &[Segment]) -> String {
        let spell = |segment: &Segment| match segment {
            Segment::Word(word) => format!("/{}", regex::escape(word)),
            Segment::Id { .. } => format!("/{}", Self::ID),
        };
        segments.iter().map(spell).collect()
    }

    /// Keeps `/users/me` out of `/users/{id}`.
    fn exclusions(&self, segments: &[Segment]) -> Vec<String> {
        let mut conditions = Vec::new();
        for (place, segment) in segments.iter().enumerate() {
            let Segment::Id { except } = segment else { continue };
            let words: Vec<String> =
                except.iter().filter(|word| !word.is_empty()).map(|word| regex::escape(word)).collect();
            if !words.is_empty() {
                let before = Self::body(&segments[..place]);
                let pattern = format!("{}{before}/(?:{}){}", self.lead, words.join("|"), Self::SEGMENT_END);
                conditions.push(format!("!{}", call("matches", self.column, &pattern)));
            }
        }
        conditions
    }
}

fn name(segments: &[Segment]) -> String {
    let spell = |segment: &Segment| match segment {
        Segment::Word(word) => format!("/{word}"),
        Segment::Id { .. } => "/{id}".into(),
    };
    segments.iter().map(spell).collect()
}
