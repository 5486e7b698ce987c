//! A table, with what its fields are for: who asks, for what, and what became of it.

mod endpoints;
pub(crate) mod hints;
pub(crate) mod outcome;
mod paths;
mod routes;
pub(crate) mod scope;
pub(crate) mod shape;
mod ties;

use hashbrown::HashSet;
use hypermon_specs::Value;
use rayon::prelude::*;

use self::endpoints::{Endpoints, is_method};
use self::hints::Hint;
use self::outcome::{Fate, Outcome};
use self::paths::{Paths, path_field};
use self::scope::none_of;
use self::shape::{Shape, Traits};
use self::ties::Ties;
use crate::table::{Column, FieldId, Row, Table, ratio};

const MOST_OPERATIONS: usize = 200;

pub(crate) struct Log {
    pub table: Table,
    pub traits: Vec<Traits>,
    pub ties: Ties,
    pub secret: Option<FieldId>,
    pub path: Option<FieldId>,
    pub person: Option<FieldId>,
    /// The fields that may name what is asked for, the likeliest first.
    pub operations: Vec<FieldId>,
    /// The fields whose values make up an endpoint, besides the route.
    pub endpoint_fields: Vec<FieldId>,
    pub endpoints: Endpoints,
    pub outcomes: Vec<Outcome>,
    /// For each record, the worst that any outcome field says.
    pub fates: Vec<Fate>,
    pub served: Vec<Row>,
    /// For each field, a finer one that it follows from whatever is asked, as a language follows from a user.
    pub holders: Vec<Option<FieldId>>,
}

impl Log {
    pub fn new(mut table: Table, secret: Option<FieldId>, notes: &mut Vec<String>) -> Self {
        let mut traits: Vec<Traits> = table.columns.par_iter().map(Traits::of).collect();
        let path = path_field(&table, &traits);
        let mut method = table.fields().find(|&field| is_method(&table.columns[field]) && Some(field) != secret);
        let others = table.fields().filter(|&field| Some(field) != path);
        let outcomes: Vec<_> = others.filter_map(|at| Outcome::of(at, &table.columns[at], &traits[at])).collect();
        let mut routes = None;
        if let Some(path) = path {
            let paths = Paths::of(path, &table.columns[path], &named_people(&table, &traits), notes);
            routes = Some(paths.routes);
            table.columns.extend(paths.ids);
            if let (None, Some(column)) = (method, paths.method) {
                method = Some(FieldId::new(table.columns.len()));
                table.columns.push(column);
            }
            let pieces: Vec<Traits> = table.columns[traits.len()..].par_iter().map(Traits::of).collect();
            traits.extend(pieces);
        }

        let worst = |row| outcomes.iter().map(|outcome| outcome.fate(&table.columns, row)).max();
        let fates: Vec<Fate> = table.rows().map(|row| worst(row).unwrap_or(Fate::Served)).collect();
        let served: Vec<Row> = table.rows().filter(|&row| fates[row] == Fate::Served).collect();
        let ties = Ties::of(&table, &traits, &served);
        let is_pure_outcome = |field| outcomes.iter().any(|outcome| outcome.field == field && outcome.is_pure);
        let is_free = |&field: &FieldId| ![path, method, secret].contains(&Some(field)) && !is_pure_outcome(field);
        let free: Vec<FieldId> = table.own_fields().filter(is_free).collect();
        let person = person(&table, &traits, &ties, &free);
        let operations = operations(&table, &traits, &ties, &free, person);

        // With one or two routes, as in GraphQL, the path does not say what is asked.
        let has_routes = routes.as_ref().is_some_and(|routes| routes.scopes.len() > 2);
        let fields = [method, operations.first().copied().filter(|_| !has_routes)];
        let endpoints = Endpoints::of(&table, path.zip(routes.as_ref()), fields, notes);
        let endpoint_fields = fields.into_iter().flatten().collect();
        let mut log = Self {
            table,
            traits,
            ties,
            secret,
            path,
            person,
            operations,
            endpoint_fields,
            endpoints,
            outcomes,
            fates,
            served,
            holders: Vec::new(),
        };
        log.holders = log.table.fields().map(|field| log.holder(field)).collect();
        log
    }

    pub fn column(&self, field: FieldId) -> &Column {
        &self.table.columns[field]
    }

    /// Whether the records are requests, and not the rows of a plain table.
    pub fn has_requests(&self) -> bool {
        self.path.is_some() || !self.endpoint_fields.is_empty()
    }

    /// Whether the field is the path, a piece of it, or something else that says what is asked.
    pub fn is_request(&self, field: FieldId) -> bool {
        Some(field) == self.path || self.endpoint_fields.contains(&field) || self.column(field).piece.is_some()
    }

    pub fn is_outcome(&self, field: FieldId) -> bool {
        self.outcomes.iter().any(|outcome| outcome.field == field && outcome.is_pure)
    }

    /// Whether it is plain from the field alone that it belongs to the answer.
    pub fn is_response(&self, field: FieldId) -> bool {
        let traits = &self.traits[field];
        self.is_outcome(field) || traits.is_measure() || traits.hint == Some(Hint::Response)
    }

    /// Whether it says who is asking, or from where.
    pub fn is_about_asker(&self, field: FieldId) -> bool {
        let traits = &self.traits[field];
        let is_named_so = matches!(traits.hint, Some(Hint::Person | Hint::Organisation | Hint::Credential));
        let names_person = self.person.is_some_and(|person| person == field || self.ties.decides(field, person));
        (is_named_so && traits.can_name())
            || traits.shape == Shape::Address
            || (names_person && !self.is_response(field))
    }

    /// The conditions that leave out the records with this fate or a worse one.
    pub fn better_than(&self, fate: Fate) -> Vec<String> {
        let condition = |outcome: &Outcome| none_of(self.column(outcome.field), &outcome.codes_from(fate));
        self.outcomes.iter().filter_map(condition).collect()
    }

    fn holder(&self, field: FieldId) -> Option<FieldId> {
        if self.is_request(field) || self.is_outcome(field) || !self.has_requests() {
            return None;
        }
        let endpoint = |row: Row| self.endpoints.partition.place(row.index());
        let chance = self.ties.random.share_differing(endpoint);
        let spans_endpoints = |other: FieldId| self.ties.pairs[other].share_differing(endpoint) >= 0.3 * chance;
        // A field that only one endpoint fills is its answer, even if that follows from who asks.
        if !spans_endpoints(field) && self.traits[field].can_name() {
            return None;
        }
        let is_holder = |&other: &FieldId| {
            self.ties.decides(other, field)
                && !self.is_request(other)
                && !self.is_response(other)
                && spans_endpoints(other)
        };
        self.person.into_iter().chain(self.table.own_fields()).find(is_holder)
    }
}

fn named_people<'a>(table: &'a Table, traits: &[Traits]) -> HashSet<&'a str> {
    let named = table.fields().filter(|&field| matches!(traits[field].hint, Some(Hint::Person | Hint::Organisation)));
    let values = named.flat_map(|field| &table.columns[field].values);
    values.filter_map(|value| if let Value::Text(text) = value { Some(text.as_str()) } else { None }).collect()
}

/// A person comes again and again, holds things such as tokens, and has attributes such as a language.
fn person(table: &Table, traits: &[Traits], ties: &Ties, free: &[FieldId]) -> Option<FieldId> {
    let merit = |field: FieldId| {
        let column = &table.columns[field];
        let name = match (traits[field].hint, traits[field].shape) {
            _ if !traits[field].can_name() || column.distinct() * 3 > column.filled() * 2 => return None,
            (Some(Hint::Person), _) if column.distinct() >= 3 => 4.0,
            (_, Shape::Address) | (Some(Hint::Credential | Hint::Organisation), _) => 0.4,
            (None, Shape::Label | Shape::Integer) if column.distinct() >= 8 => 1.0,
            _ => return None,
        };
        let held = table.fields().filter(|&other| ties.is_finer(other, field)).count().min(3);
        let attributes = free.iter().filter(|&&other| ties.is_finer(field, other)).count().min(3);
        let links = held as f64 + 0.5 * attributes as f64;
        let is_supported = links > 0.0 || name != 1.0;
        let filled = ratio(column.filled(), table.records());
        is_supported.then(|| name * (1.0 + links) * filled * (column.distinct() as f64).ln())
    };
    let merits = free.iter().filter_map(|&field| Some((field, merit(field)?)));
    merits.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(field, _)| field)
}

fn operations(
    table: &Table,
    traits: &[Traits],
    ties: &Ties,
    free: &[FieldId],
    person: Option<FieldId>,
) -> Vec<FieldId> {
    let is_log = traits.iter().any(|traits| traits.shape == Shape::Time || traits.hint == Some(Hint::Measure));
    let mut merits = Vec::new();
    for &field in free {
        let column = &table.columns[field];
        let is_category = traits[field].shape == Shape::Label
            && (2..=MOST_OPERATIONS).contains(&column.distinct())
            && column.filled() * 2 >= table.records()
            && column.distinct() * 5 <= column.filled();
        let is_personal = person.is_some_and(|person| person == field || ties.decides(person, field));
        let name = match traits[field].hint {
            Some(Hint::Operation) => 1.0,
            None if is_log => 0.0,
            _ => continue,
        };
        if is_category && !is_personal {
            merits.push((field, name + ties.influence(table, field)));
        }
    }
    merits.retain(|&(_, merit)| merit >= 0.25);
    merits.sort_by(|a, b| b.1.total_cmp(&a.1));
    merits.into_iter().take(3).map(|(field, _)| field).collect()
}
