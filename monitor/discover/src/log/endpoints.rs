//! Sorts the records by what they ask for: by method and route, or by a field that names the operation.

use std::cmp::Reverse;

use hashbrown::HashMap;
use hypermon_output::words::counted;
use hypermon_specs::Value;

use super::scope::{Partition, Scope};
use crate::table::{Code, Column, FieldId, Row, Table};

const MOST_ENDPOINTS: usize = 400;
/// Fewer records show no rule.
const FEWEST_RECORDS: usize = 10;
const METHODS: [&str; 9] = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "CONNECT", "TRACE"];

pub(crate) struct Endpoints {
    pub partition: Partition,
    /// The records of each.
    pub rows: Vec<Vec<Row>>,
}

pub(super) fn is_method(column: &Column) -> bool {
    let is_known = |value: &Value| matches!(value, Value::Text(text) if METHODS.iter().any(|method| text.eq_ignore_ascii_case(method)));
    column.distinct() < 30 && column.share(is_known) > 0.95
}

impl Endpoints {
    /// `routes` sorts the values of the path field. With neither it nor `fields`, the whole log is one endpoint.
    pub(super) fn of(
        table: &Table,
        routes: Option<(FieldId, &Partition)>,
        fields: [Option<FieldId>; 2],
        notes: &mut Vec<String>,
    ) -> Self {
        let mut found: HashMap<(Option<usize>, [Code; 2]), Vec<Row>> = HashMap::new();
        for row in table.rows() {
            let mut route = None;
            if let Some((path, routes)) = routes {
                let code = table.columns[path].codes[row];
                route = routes.place(code.index());
                if route.is_none() && code != Code::NULL {
                    continue;
                }
            }
            let codes = fields.map(|field| field.map_or(Code::NULL, |field| table.columns[field].codes[row]));
            found.entry((route, codes)).or_default().push(row);
        }
        let mut found: Vec<_> = found.into_iter().filter(|(_, rows)| rows.len() >= FEWEST_RECORDS).collect();
        found.sort_by_key(|(key, rows)| (Reverse(rows.len()), *key));
        found.truncate(MOST_ENDPOINTS);

        let mut partition = Partition { scopes: Vec::new(), places: vec![None; table.records()] };
        for (((route, codes), rows), place) in found.iter().zip(0..) {
            let mut parts = Vec::new();
            for (field, &code) in fields.iter().zip(codes) {
                let Some(column) = field.map(|field| &table.columns[field]) else { continue };
                let mut part = Scope::of_value(column, code);
                if code != Code::NULL && is_method(column) {
                    part.name = column.values[code].to_string();
                }
                parts.push(part);
            }
            if let Some((path, routes)) = routes {
                let pathless = || Scope::of_value(&table.columns[path], Code::NULL);
                parts.push(route.map_or_else(pathless, |route| routes.scopes[route].clone()));
            }
            partition.scopes.push(Scope {
                name: parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join(" "),
                conditions: parts.into_iter().flat_map(|part| part.conditions).collect(),
            });
            for &row in rows {
                partition.places[row] = Some(place);
            }
        }
        let left = partition.places.iter().filter(|place| place.is_none()).count();
        if left > 0 && table.records() >= FEWEST_RECORDS {
            let why = match found.len() {
                MOST_ENDPOINTS => format!("outside the {MOST_ENDPOINTS} busiest routes"),
                _ => format!("on routes with fewer than {FEWEST_RECORDS}"),
            };
            notes.push(format!("Not searched for determinism or leaks: {} {why}.", counted(left as u64, "record")));
        }
        Self { partition, rows: found.into_iter().map(|(_, rows)| rows).collect() }
    }
}
