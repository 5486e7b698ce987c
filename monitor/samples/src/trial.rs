//! One test of a claim, and the findings that it gives.

use hypermon_outcome::{Finding, Kind};
use hypermon_statistics::IndependenceTest;
use hypermon_stored as stored;

use crate::claim::Claim;
use crate::verdict;

pub(crate) struct Trial {
    pub test: IndependenceTest,
    /// What [`Trial::proofs`] was when it last gave findings.
    proofs_told: u64,
}

impl Trial {
    pub fn new(claim: &Claim) -> Self {
        Self { test: IndependenceTest::new(claim.settings), proofs_told: 0 }
    }

    pub fn has_told_a_leak(&self) -> bool {
        self.proofs_told > 0
    }

    /// Grows whenever there may be a new leak to tell of.
    fn proofs(&self) -> u64 {
        self.test.decided_at().map_or(0, |_| 1 + self.test.leaking_strata() as u64)
    }

    /// One for each stratum that leaks, whenever there are more of them. `fixes` tells this trial's ids from earlier ones.
    pub fn findings(&mut self, claim: &Claim, fixes: u32) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.proofs() == self.proofs_told {
            return findings;
        }
        let is_first = !self.has_told_a_leak();
        self.proofs_told = self.proofs();
        for leak in self.test.summary().leaks {
            let witness = verdict::witness(claim, self.test.samples(), leak);
            let stratum = witness.leak.stratum.as_deref();
            // Whether the strata together are listed depends on when one looks, so that is no news.
            if !is_first && stratum.is_none() {
                continue;
            }
            // An id is short and plain whatever the log holds, and the same in a replay.
            let place = stratum.map_or("all".into(), hypermon_traces::digest);
            let mut id = format!("{}-{}", claim.name, place.trim_start_matches('#'));
            if fixes > 0 {
                id += &format!("-{fixes}");
            }
            let leak = Some(Box::new(witness));
            findings.push(Finding {
                id,
                property: claim.name.clone(),
                kind: Kind::Statistical,
                leak,
                ..Finding::default()
            });
        }
        findings
    }

    pub fn save(&self) -> stored::Trial {
        let test = postcard::to_stdvec(&self.test).expect("a test is plain data");
        stored::Trial { proofs_told: self.proofs_told, test }
    }

    pub fn restore(saved: &stored::Trial) -> Option<Self> {
        let Ok((test, [])) = postcard::take_from_bytes(&saved.test) else { return None };
        Some(Self { test, proofs_told: saved.proofs_told })
    }
}
