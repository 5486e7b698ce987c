//! Counts and surveys piles without judging them. That finds nothing, so several can be taken at once.

use anyhow::Result;
use hypermon_outcome::Verdict;

use super::blocks::{Part, Weighed};
use super::gatherer::{Shared, lock};
use super::job::Job;
use super::load::Load;
use super::lots::{Lots, Surveyed};
use super::piles::Piles;
use crate::crew::Crew;
use crate::examiner::{Appoint, Occasion};
use crate::options::{Judging, Options};
use crate::panel::Panel;
use crate::thresholds;

/// It is fixed, so that the same piles fit whatever the number of threads.
const PILES_AT_ONCE: usize = if thresholds::ARE_TINY { 2 } else { 8 };

pub(super) struct Surveying<'a> {
    pub job: &'a Job,
    pub options: &'a Options,
    pub kinds: &'static [Appoint],
    /// The bytes for all piles that are in memory at once.
    pub room: usize,
}

impl Surveying<'_> {
    /// Adds the piles' verdicts, which only count. Returns the piles from the first that is too large.
    pub fn survey<'w>(
        &self,
        mut rest: &'w [Weighed],
        lots: &mut Lots<'_>,
        piles: &mut Piles,
        verdicts: &mut Vec<Verdict>,
    ) -> Result<&'w [Weighed]> {
        while !rest.is_empty() {
            let taken: Vec<usize> = rest.iter().take(PILES_AT_ONCE).map(|&(pile, _)| pile).collect();
            for outcome in self.options.crew.map(taken, |pile| self.survey_one(pile, lots, piles)) {
                let Some((of_pile, surveyed)) = outcome? else { return Ok(rest) };
                lots.add(surveyed, piles)?;
                verdicts.extend(of_pile);
                rest = &rest[1..];
            }
        }
        Ok(rest)
    }

    /// `None` if it does not fit.
    fn survey_one(&self, pile: usize, lots: &Lots<'_>, piles: &Piles) -> Result<Option<(Vec<Verdict>, Surveyed)>> {
        let options = Options { judging: Judging::Never, crew: Crew::new(1), ..self.options.clone() };
        let gatherer = Shared::default();
        let panel = Panel::new(&self.job.spec, Some(0), &options, self.kinds);
        let mut load = Load::new(panel, &gatherer, &self.job.columns, None, true);
        if !load.add(&Part { pile, slice: 0, slices: 1 }, self.room / PILES_AT_ONCE, piles)? {
            return Ok(None);
        }
        load.panel.judge(Occasion::End);
        let verdicts = load.panel.examiners.iter().flat_map(|examiner| examiner.verdicts()).collect();
        let surveyed = lots.survey(&load.panel.traces.store, &lock(&gatherer).ids, &options.crew);
        Ok(Some((verdicts, surveyed)))
    }
}
