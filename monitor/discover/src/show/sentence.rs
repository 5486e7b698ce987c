//! A draft in plain words. The sentences hold users' text as it is, so each output escapes them.

use hypermon_output::words::{counted, number};

use crate::lists::{listed, listed_values, quoted};
use crate::log::Log;
use crate::search::draft::{Claim, Draft};
use crate::search::excuses::counts;
use crate::table::{Code, FieldId, ratio, spaced};

pub(super) fn routes(draft: &Draft) -> Vec<String> {
    draft.rules.iter().map(|rule| rule.scope.name.clone()).filter(|name| !name.is_empty()).collect()
}

pub(super) fn sentence(log: &Log, draft: &Draft) -> String {
    let name = |field: FieldId| quoted(&log.column(field).name);
    let routes = routes(draft);
    let place = if routes.is_empty() { String::new() } else { format!(" on {}", listed(&routes)) };
    let always = if draft.holds() { "always" } else { "nearly always" };
    let support = number(draft.support as u64);
    let count = draft.exceptions.len() as u64;
    let evidence = match count {
        0 => format!(", in {support} records"),
        1 => format!("; 1 of {support} records is an exception"),
        _ => format!("; {} of {support} records are exceptions", number(count)),
    };
    match draft.claim() {
        Claim::Owned { value, owner } => {
            format!("Each {}{place} {always} goes with one {}{evidence}.", name(*value), name(*owner))
        }
        Claim::Once { value } => format!("Each {}{place} is {always} used once{evidence}.", name(*value)),
        Claim::Follows { output, .. } => {
            let mut inputs: Vec<FieldId> = draft.rules.iter().flat_map(|rule| rule.claim.fields()).collect();
            inputs.retain(|input| input != output);
            inputs.sort_by_key(|&input| (Some(input) != log.path, input));
            inputs.dedup();
            match (inputs.is_empty(), routes.len()) {
                (true, 0 | 1) => format!("{}{place} is {always} the same{evidence}.", name(*output)),
                (true, _) => format!("{}{place} {always} follows from the route{evidence}.", name(*output)),
                _ => format!("{}{place} {always} follows from {}{evidence}.", name(*output), names(log, &inputs)),
            }
        }
        Claim::Independent { observed, secret, .. } => {
            format!("{}{place} gives {} away{evidence}.", name(*observed), name(*secret))
        }
        Claim::Anonymous { fields, person } => {
            let verb = if fields.len() == 1 { "singles" } else { "together single" };
            let whom = person.map_or("records".into(), |person| format!("values of {}", name(person)));
            format!("{} {verb} out {} of {support} {whom}.", names(log, fields), number(count))
        }
    }
}

pub(super) fn names(log: &Log, fields: &[FieldId]) -> String {
    listed(&fields.iter().map(|&field| log.column(field).name.clone()).collect::<Vec<_>>())
}

/// A value that nearly all the exceptions have, and that the records they are at odds with have much less often.
pub(super) fn common_ground(log: &Log, draft: &Draft) -> Option<String> {
    let pairs: Vec<_> = spaced(&draft.exceptions, 500).filter_map(|found| Some((found.row, found.usual?))).collect();
    if pairs.len() < 5 || draft.excused.is_some() {
        return None;
    }
    let mut best: Option<(f64, FieldId, Code)> = None;
    for field in log.table.own_fields() {
        let codes = &log.column(field).codes;
        let (code, count) =
            counts(pairs.iter().map(|&(row, _)| codes[row])).into_iter().max_by_key(|&(code, count)| (count, code))?;
        let usual = ratio(pairs.iter().filter(|&&(_, usual)| codes[usual] == code).count() + 1, pairs.len() + 2);
        let by_chance = usual.powi(count as i32);
        let is_output = matches!(draft.claim(), Claim::Follows { output, .. } if *output == field);
        let is_telling = count == pairs.len() && usual < 0.7 && by_chance < 1e-3 && !is_output;
        if is_telling && best.is_none_or(|(least, ..)| usual < least) {
            best = Some((usual, field, code));
        }
    }
    let (_, field, code) = best?;
    let column = log.column(field);
    let which = match pairs.len() == draft.exceptions.len() {
        true => "the exceptions".into(),
        false => format!("of {}", counted(pairs.len() as u64, "sampled exception")),
    };
    Some(format!("In all {which} {} is {}.", quoted(&column.name), listed_values(column, &[code])))
}
