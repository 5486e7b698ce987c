//! The lists whose items `each` lines make records of.

use hypermon_specs::{Each, FILE, ROW, Value};
use jiter::{Jiter, JiterError};

#[derive(Debug)]
pub(crate) struct List {
    pub each: Each,
    pub column: usize,
    /// The columns that an item sets.
    pub item_columns: Vec<usize>,
}

impl List {
    pub fn new(each: &Each, column: usize, columns: &[String]) -> Self {
        let item_columns = (0..columns.len()).filter(|&column| each.sets(&columns[column])).collect();
        Self { each: each.clone(), column, item_columns }
    }

    /// Each item of the list in `value`, as a JSON object that holds it under its name.
    pub fn items(&self, value: Option<&Value>) -> Result<Vec<String>, String> {
        let Each { list, item } = &self.each;
        let text = match value {
            Some(Value::Text(text)) => text.as_str(),
            None | Some(Value::Null) => return Err(format!("`each` finds no list `{list}` here")),
            Some(_) => "",
        };
        let items = split(text).map_err(|_| format!("`{list}` is no JSON list, as `each` needs"))?;
        Ok(items.into_iter().map(|text| format!("{{\"{item}\":{text}}}")).collect())
    }
}

fn split(text: &str) -> Result<Vec<&str>, JiterError> {
    let mut json = Jiter::new(text.as_bytes()).with_allow_inf_nan();
    let mut items = Vec::new();
    let mut next = json.next_array()?;
    while let Some(peek) = next {
        let start = json.current_index();
        json.known_skip(peek)?;
        items.push(&text[start..json.current_index()]);
        next = json.array_step()?;
    }
    json.finish()?;
    Ok(items)
}

/// The outermost list, if a document can be cut into its items: it is a member of the document itself, and nothing
/// is read but the fields of items. Such a document may be of any size.
pub(crate) fn to_cut<'a>(lists: &'a [List], columns: &[String]) -> Option<&'a List> {
    let outermost = lists.first().filter(|list| !list.each.list.contains('.'))?;
    let is_within_an_item = |(column, name): (usize, &String)| {
        let is_set = lists.iter().any(|list| list.each.sets(name)) && *name != outermost.each.item;
        column == outermost.column || is_set || name == ROW || name == FILE
    };
    columns.iter().enumerate().all(is_within_an_item).then_some(outermost)
}
