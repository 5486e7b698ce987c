//! Splitting a game structure's file into its sections.

use hypermon_specs::Diagnostic;

use crate::source::Source;

const KEYWORDS: [&str; 12] = [
    "Transition",
    "Transition_List",
    "Transition_With_Costs",
    "Unknown_Transition_by",
    "Name_State",
    "Initial_State",
    "Atomic_propositions",
    "Labelling",
    "Number_of_agents",
    "Agent_labels",
    "Costs_for_actions",
    "Costs_for_actions_split",
];

/// A state or a proposition may bear one of these names, so they are keywords only as spelt here.
const EXACT_KEYWORDS: [&str; 7] = [
    "Wallets",
    "Capacities",
    "Capacities_assignment",
    "Actions_for_capacities",
    "Clocks",
    "Clock_constraints",
    "Invariants",
];
const NAMING_SECTIONS: [&str; 4] = ["Name_State", "Initial_State", "Atomic_propositions", "Agent_labels"];

pub(in crate::model) fn is_keyword(word: &str) -> bool {
    is_reserved(word) || EXACT_KEYWORDS.contains(&word)
}

fn is_reserved(word: &str) -> bool {
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

pub(super) struct Sections<'a> {
    source: &'a Source<'a>,
    sections: Vec<Section<'a>>,
}

pub(super) struct Section<'a> {
    source: &'a Source<'a>,
    heading: &'a str,
    pub lines: Vec<&'a str>,
}

impl<'a> Sections<'a> {
    pub fn split(source: &'a Source<'a>) -> Result<Self, Diagnostic> {
        let mut all = Self { source, sections: Vec::new() };
        for line in source.lines() {
            if is_reserved(line) || is_keyword(line) && !all.awaits_a_name() {
                if all.optional(line).is_some() {
                    return Err(source.error_at(line, format!("this is the second `{line}` section")));
                }
                all.sections.push(Section { source, heading: line, lines: Vec::new() });
            } else if let Some(open) = all.sections.last_mut() {
                open.lines.push(line);
            } else {
                let error = source.error_at(line, "expected a section's keyword, such as `Transition`");
                return Err(error.suggesting(line, KEYWORDS));
            }
        }
        Ok(all)
    }

    fn awaits_a_name(&self) -> bool {
        let names = |heading: &str| NAMING_SECTIONS.iter().any(|keyword| keyword.eq_ignore_ascii_case(heading));
        self.sections.last().is_some_and(|open| open.lines.is_empty() && names(open.heading))
    }

    pub fn optional(&self, keyword: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.heading.eq_ignore_ascii_case(keyword))
    }

    pub fn required(&self, keyword: &str) -> Result<&Section<'a>, Diagnostic> {
        self.optional(keyword).ok_or_else(|| {
            let lines = self.sections.iter().flat_map(|section| section.lines.iter().copied());
            let misspelt = hypermon_specs::nearest(keyword, lines.filter(|line| line.len() < 2 * keyword.len()));
            let place = misspelt.unwrap_or(&self.source.text[self.source.text.trim_end().len()..][..0]);
            self.source.error_at(place, format!("the model has no `{keyword}` section"))
        })
    }
}

impl<'a> Section<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.lines.iter().flat_map(|line| line.split_whitespace())
    }

    /// The words, which must differ.
    pub fn names(&self) -> Result<crate::Interner<&'a str>, Diagnostic> {
        let mut names = crate::Interner::default();
        match self.words().find(|&name| !names.insert(name)) {
            Some(twice) => Err(self.source.error_at(twice, format!("`{twice}` is listed twice"))),
            None => Ok(names),
        }
    }

    pub fn only_word(&self) -> Result<&'a str, Diagnostic> {
        match self.words().collect::<Vec<_>>()[..] {
            [word] => Ok(word),
            [_, second, ..] => Err(self.source.error_at(second, format!("`{}` takes one value", self.heading))),
            [] => Err(self.error("needs a value")),
        }
    }

    /// The rows of a table that has one per state, each checked to have a cell per `column`.
    pub fn table(
        &self,
        states: usize,
        width: usize,
        column: &'static str,
    ) -> Result<impl Iterator<Item = Result<Vec<&'a str>, Diagnostic>>, Diagnostic> {
        if self.lines.len() != states {
            return Err(self.error(&format!("needs {states} rows, one per state, but has {}", self.lines.len())));
        }
        Ok(self.lines.iter().map(move |line| {
            let cells: Vec<&str> = line.split_whitespace().collect();
            if cells.len() == width {
                return Ok(cells);
            }
            let message = format!("this row needs {width} cells, one per {column}, but has {}", cells.len());
            Err(self.source.error_at(line, message))
        }))
    }

    pub fn error(&self, predicate: &str) -> Diagnostic {
        self.source.error_at(self.heading, format!("`{}` {predicate}", self.heading))
    }
}
