//! Ranked ballots in the BLT and PrefLib formats: one record per rank of each ballot.

mod roster;

use hashbrown::HashMap;
use hypermon_specs::{Batch, Format, Value};

use self::roster::{Candidates, Roster};
use super::{Context, RECORDS_PER_CHUNK};
use crate::window::{Window, numbered};
use crate::{Error, Source};

const MAX_WEIGHT: u64 = 100_000_000;

/// What one line says: this many ballots rank these candidates.
struct Ranking {
    line: u64,
    text: String,
    weight: u64,
    /// The candidates at each rank: none if it was skipped, several if they tie.
    ranks: Vec<Vec<u32>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Header,
    Ballots,
    Names,
}

/// The lines of either format, and what they have said so far.
#[derive(Default)]
struct Election {
    section: Section,
    candidates: Option<u32>,
    names: HashMap<u32, String>,
    roster: Roster,
    /// Whether ballots followed a line `0`.
    has_stray_end: bool,
    declared_voters: Option<u64>,
    voters: u64,
    blank: u64,
}

type Ranks = (u64, Vec<Vec<u32>>);

impl Election {
    fn blt_line(&mut self, line: &str) -> Result<Option<Ranks>, String> {
        // A ballot may begin with its id in brackets.
        let ballot = line.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(line, |(_, rest)| rest);
        let ballot = ballot.split('#').next().unwrap_or_default().trim();
        let words: Vec<&str> = ballot.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        if self.section == Section::Names {
            let is_numeral = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit() || b"=-.".contains(&byte));
            if words.len() < 2 || !words.iter().all(is_numeral) {
                if words != ["0"] || !self.roster.is_empty() {
                    self.roster.add(line);
                }
                return Ok(None);
            }
            if !self.roster.is_empty() {
                return Err("a ballot stands among the names; give each election a file of its own".into());
            }
            self.section = Section::Ballots;
            self.has_stray_end = true;
        }
        match (self.section, &words[..]) {
            (_, []) => {}
            (Section::Header, [candidates, seats]) if seats.parse::<u32>().is_ok() => {
                (self.candidates, self.section) = (Some(count(candidates)?), Section::Ballots);
            }
            (Section::Header, _) => return Err("expected the numbers of candidates and of seats".into()),
            (_, ["0"]) => self.section = Section::Names,
            // Candidates who withdrew were still ranked.
            (_, [first, ..]) if first.starts_with('-') && self.voters == 0 => {}
            (_, [weight_text, ranks @ .., "0"]) => {
                let ranks = ranks.iter().map(|&rank| self.rank(rank.split('=').filter(|_| rank != "-")));
                return Ok(Some((weight(weight_text)?, ranks.collect::<Result<_, _>>()?)));
            }
            _ => return Err("expected a weight, the candidates in order, and 0".into()),
        }
        Ok(None)
    }

    fn preflib_line(&mut self, line: &str) -> Result<Option<Ranks>, String> {
        if let Some(header) = line.strip_prefix('#') {
            let (key, value) = header.split_once(':').unwrap_or_default();
            match key.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_uppercase().as_str() {
                "NUMBER ALTERNATIVES" => self.candidates = value.trim().parse().ok(),
                "NUMBER VOTERS" => self.declared_voters = value.trim().parse().ok(),
                key => {
                    let number = key.strip_prefix("ALTERNATIVE NAME ").and_then(|number| number.parse().ok());
                    self.names.extend(number.map(|number| (number, value.trim().to_owned())));
                }
            }
            self.section = Section::Ballots;
            return Ok(None);
        }
        // The layout before 2022 has the number of candidates, their names, a line of totals, and `weight,order`.
        if self.section == Section::Header && !line.contains(':') && self.candidates.is_none() {
            self.candidates = Some(count(line)?);
            return Ok(None);
        }
        let is_old = self.section != Section::Ballots && self.candidates.is_some();
        let (first, mut rest) = line.split_once(if is_old { ',' } else { ':' }).ok_or("expected `weight: order`")?;
        if is_old && self.section == Section::Header {
            if Some(self.names.len() as u32) == self.candidates {
                (self.declared_voters, self.section) = (Some(weight(first)?), Section::Names);
            } else {
                self.names.insert(count(first)?, rest.trim().into());
            }
            return Ok(None);
        }
        let mut ranks = Vec::new();
        while !rest.trim().is_empty() {
            let rank;
            (rank, rest) = match rest.trim_start().strip_prefix('{') {
                Some(tied) => tied.split_once('}').ok_or("a `{` is not closed")?,
                None => rest.split_once(',').unwrap_or((rest, "")),
            };
            rest = rest.trim_start().trim_start_matches(',');
            ranks.push(self.rank(rank.split(',').filter(|_| !rank.trim().is_empty()))?);
        }
        Ok(Some((weight(first)?, ranks)))
    }

    fn rank<'a>(&self, tied: impl Iterator<Item = &'a str>) -> Result<Vec<u32>, String> {
        let mut tied = tied.map(count).collect::<Result<Vec<_>, _>>()?;
        tied.sort_unstable();
        match self.candidates {
            Some(most)
                if tied
                    .iter()
                    .any(|candidate| !(1..=most).contains(candidate) && !self.names.contains_key(candidate)) =>
            {
                Err(format!("a candidate is not one of the {most} that the header declares"))
            }
            _ => Ok(tied),
        }
    }

    fn warn_at_end(&self, name: &str, format: &Format) {
        if self.blank > 0 {
            tracing::warn!("{name}: {} blank ballots rank nobody, so they have no events", self.blank);
        }
        if let Some(declared) = self.declared_voters.filter(|&declared| declared != self.voters) {
            tracing::warn!("{name}: declares {declared} voters but holds {} ballots", self.voters);
        }
        if self.has_stray_end {
            tracing::warn!("{name}: has a line `0` among its ballots; those after it are read too");
        }
        if *format == Format::Blt && self.section == Section::Ballots {
            tracing::warn!("{name}: lacks the line `0` that ends the ballots, so it may be cut off");
        }
    }
}

fn count(text: &str) -> Result<u32, String> {
    text.trim().parse().map_err(|_| "expected a whole number".into())
}

fn weight(text: &str) -> Result<u64, String> {
    match Value::parse(text.trim()) {
        Value::Int(weight) if (0..=MAX_WEIGHT as i64).contains(&weight) => Ok(weight as u64),
        _ => Err(format!("a weight must be a whole number of ballots, up to the limit of {MAX_WEIGHT}")),
    }
}

/// BLT names its candidates after the ballots, so their names take a pass of their own.
fn blt_names(source: &Source, context: &Context) -> Result<(Candidates, u64), Error> {
    let mut window = Window::new(source.name().clone(), source.stream(context.request.0.encoding)?);
    let mut election = Election::default();
    let mut first_name = 0;
    while let Some(piece) = window.cut_lines()? {
        for (number, line) in numbered(&String::from_utf8_lossy(&piece), piece.first_line) {
            if election.roster.is_empty() {
                first_name = number;
            }
            // The main pass reports faults.
            election.blt_line(line.trim()).ok();
        }
    }
    let candidates = election.roster.candidates(election.candidates.unwrap_or_default());
    Ok((candidates.map_err(|reason| Error::at(source.name(), first_name, reason))?, first_name))
}

pub(crate) fn read(
    source: &Source,
    mut window: Window,
    context: Context,
    format: Format,
) -> Result<impl FnMut() -> Result<Option<Batch>, Error> + Send + use<>, Error> {
    let names = &context.request.0.names;
    let is_blt = format == Format::Blt;
    let reads_names = is_blt && source.size().is_some();
    let (Candidates { names: blt_names, mut misfit }, first_name) = match names.wanted("candidate").column {
        Some(_) if reads_names => blt_names(source, &context)?,
        None if reads_names && names.is_survey() => blt_names(source, &context).unwrap_or_default(),
        _ => Default::default(),
    };
    let (place, mut ballot) = (source.place, 0_u64);
    let mut election = Election::default();
    // The next ranking is last.
    let mut rankings: Vec<Ranking> = Vec::new();

    Ok(move || {
        let mut records = context.records();
        if let Some(reason) = misfit.take() {
            records.reject(first_name, reason + ", so the names may have slipped");
        }
        if rankings.is_empty() {
            let Some(piece) = window.cut_lines()? else {
                election.warn_at_end(&context.name, &format);
                return Ok(None);
            };
            for (line, text) in numbered(&context.text(&piece, piece.first_line), piece.first_line) {
                match if is_blt { election.blt_line(text.trim()) } else { election.preflib_line(text.trim()) } {
                    Ok(Some((weight, ranks))) => {
                        election.voters += weight;
                        if ranks.is_empty() {
                            election.blank += weight;
                        } else if weight > 0 {
                            rankings.push(Ranking { line, text: text.into(), weight, ranks });
                        }
                    }
                    Ok(None) => {}
                    Err(reason) => records.reject(line, reason),
                }
            }
            rankings.reverse();
        }
        let names = if is_blt { &blt_names } else { &election.names };
        while let Some(ranking) = rankings.last_mut().filter(|_| records.len() < RECORDS_PER_CHUNK) {
            ballot += 1;
            let id = if place == 0 { ballot.into() } else { Value::parse(&format!("{}:{ballot}", place + 1)) };
            for (rank, tied) in (1_i64..).zip(&ranking.ranks) {
                let mut fields = records.fields();
                fields.put("ballot", || id.clone());
                fields.put("rank", || rank.into());
                fields.put("choice", || match tied[..] {
                    [candidate] => i64::from(candidate).into(),
                    _ => joined(tied, u32::to_string),
                });
                if !names.is_empty() {
                    let name = |number: &u32| names.get(number).cloned().unwrap_or_else(|| number.to_string());
                    fields.put("candidate", || joined(tied, name));
                }
                records.accept(ranking.line, || ranking.text.as_str().into());
            }
            ranking.weight -= 1;
            rankings.pop_if(|ranking| ranking.weight == 0);
        }
        Ok(Some(records.take()))
    })
}

fn joined(tied: &[u32], spell: impl Fn(&u32) -> String) -> Value {
    if tied.is_empty() { Value::Null } else { Value::parse(&tied.iter().map(spell).collect::<Vec<_>>().join("=")) }
}
