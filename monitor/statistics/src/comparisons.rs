//! The state of every comparison: in each stratum, and over all strata together.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::bets::{Bank, Bets, Play};
use crate::effect::{Effect, Excess};
use crate::limits::MOST_COMPARISONS;
use crate::names::{ClassId, StratumId};
use crate::population::OTHER_STRATA;
use crate::ranks::{BINS, CUTS};
use crate::rounds::{Contrast, LEARNED_ACCOUNT, Reading, Round};

/// A game ends at this many times the wealth that proves a leak, long before a number could overflow.
const BEYOND_DOUBT: f64 = 1e20;
/// Shrinks the learned score of a bin that has seldom been seen.
const CAUTION: f64 = 10.0;

/// Where a block stands in the stream, and the terms of its bets.
#[derive(Clone, Copy)]
pub struct Turn {
    pub stratum: StratumId,
    pub samples: u64,
    pub samples_in_stratum: u64,
    /// Whether there are several strata, so that a leak may be spread thinly over them.
    pub pooled: bool,
    /// Whether any difference between numbers counts, as it does without `within`.
    pub exact: bool,
    /// The wealth that proves a leak.
    pub threshold: f64,
}

/// The bets on one contrast, and how they have fared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Game {
    bets: Bets,
    /// By bin.
    learned: Vec<Excess>,
    /// The greatest wealth so far, and the samples in the whole stream by then.
    pub peak: f64,
    pub peak_at: u64,
    /// The samples in its scope when it last had no profit.
    even_at: u64,
    /// The samples in its scope that it took from there to its peak, or to proof.
    pub run: u64,
}

impl Game {
    /// Returns the change in wealth.
    fn play(&mut self, round: &Round, deposit: f64, bank: &mut Bank, turn: Turn, in_scope: u64) -> f64 {
        let ceiling = turn.threshold * BEYOND_DOUBT;
        if round.plays.is_empty() || self.peak >= ceiling {
            return 0.0;
        }
        let before = self.bets.wealth;
        if before <= self.bets.deposits {
            self.even_at = in_scope.saturating_sub(round.chosen.len() as u64);
        }
        let learns = !round.excesses.is_empty() && (turn.exact || round.contrast.reading == Reading::Texts);
        let learned = learns.then(|| self.play_and_learn(round));
        self.bets.settle(&round.plays, learned, deposit, bank);
        if self.bets.wealth > self.peak {
            if self.peak < turn.threshold {
                self.run = in_scope - self.even_at;
            }
            self.peak = self.bets.wealth.min(ceiling);
            self.peak_at = turn.samples;
        }
        self.bets.wealth - before
    }

    /// Scores each bin by the earlier blocks alone, and then takes this one in.
    fn play_and_learn(&mut self, round: &Round) -> Play {
        let play = round.play_by_bin(LEARNED_ACCOUNT, |bin| {
            self.learned.get(bin).map_or(0.0, |excess| excess.sum / (excess.squares + CAUTION))
        });
        for &(bin, excess) in &round.excesses {
            if self.learned.len() <= bin {
                self.learned.resize(bin + 1, Excess::default());
            }
            self.learned[bin].add(excess);
        }
        play
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub game: Game,
    pub effect: Effect,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparisons {
    pub by_stratum: HashMap<(StratumId, Contrast), Comparison>,
    pub pooled: HashMap<Contrast, Game>,
    pub overflowed: bool,
    /// The strata in which one game has reached the wealth that proves a leak.
    pub leaking: BTreeSet<StratumId>,
    bank: Bank,
    /// The wealth of all games, as a running sum.
    wealth: f64,
}

impl Comparisons {
    /// Starts at 1, and is a nonnegative supermartingale while nothing leaks.
    pub fn evidence(&self) -> f64 {
        self.wealth + self.bank.left()
    }

    /// Clears the running sum of the rounding that great wealth leaves behind when it is lost again.
    pub fn recount(&mut self) {
        let games = self.by_stratum.values().map(|comparison| &comparison.game).chain(self.pooled.values());
        let mut wealths: Vec<f64> = games.map(|game| game.bets.wealth).collect();
        // The sum must not depend on the order of a hash map.
        wealths.sort_by(f64::total_cmp);
        self.wealth = wealths.iter().sum();
    }

    /// Gives `second` what has been measured of it while it was the only other class. Its bets begin afresh.
    pub fn mirror(&mut self, first: ClassId, second: ClassId) {
        let mut mirrored = Vec::new();
        for (&(stratum, contrast), comparison) in self.by_stratum.iter().filter(|(key, _)| key.1.class == first) {
            let comparison = Comparison { game: Game::default(), effect: comparison.effect.mirrored() };
            mirrored.push(((stratum, Contrast { class: second, ..contrast }), comparison));
        }
        self.by_stratum.extend(mirrored);
    }

    /// Plays the rounds of one block.
    pub fn play(&mut self, rounds: &[Round], turn: Turn) {
        let games = rounds.iter().filter(|round| !round.plays.is_empty()).count() * if turn.pooled { 2 } else { 1 };
        let deposit = if games == 0 { 0.0 } else { self.bank.pay_for_block() / games as f64 };
        for round in rounds {
            let mut key = (turn.stratum, round.contrast);
            let mut in_scope = turn.samples_in_stratum;
            if self.by_stratum.len() >= MOST_COMPARISONS && !self.by_stratum.contains_key(&key) {
                self.overflowed = true;
                key.0 = OTHER_STRATA;
            }
            if key.0 == OTHER_STRATA {
                in_scope = turn.samples;
            }
            let comparison = self.by_stratum.entry(key).or_default();
            measure(&mut comparison.effect, round);
            self.wealth += comparison.game.play(round, deposit, &mut self.bank, turn, in_scope);
            if comparison.game.peak >= turn.threshold {
                self.leaking.insert(key.0);
            }
            if turn.pooled {
                let game = self.pooled.entry(round.contrast).or_default();
                self.wealth += game.play(round, deposit, &mut self.bank, turn, turn.samples);
            }
        }
    }
}

fn measure(effect: &mut Effect, round: &Round) {
    let excesses = &round.excesses;
    if round.contrast.reading == Reading::Texts {
        effect.add_outcomes(&round.chosen, excesses.iter().copied());
        return;
    }
    effect.add_numbers(&round.chosen, &round.numbers);
    if excesses.is_empty() {
        return;
    }
    let mut by_bin = [0.0; BINS];
    for &(bin, excess) in excesses {
        by_bin[bin] = excess;
    }
    let mut above_cut = [0.0; CUTS];
    let mut above = 0.0;
    for cut in (0..CUTS).rev() {
        above += by_bin[cut + 1];
        above_cut[cut] = above;
    }
    effect.add_outcomes(&round.chosen, above_cut.into_iter().enumerate());
}
