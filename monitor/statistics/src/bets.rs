//! The betting: one unit of capital, handed out over time to accounts that each bet on one score.

use serde::{Deserialize, Serialize};

const SIZES: usize = 8;
/// How much of its wealth a bet stakes on each unit of score. Small sizes win on faint leaks, and large on plain ones.
const SIZE: [f64; SIZES] = [2.5, 1.2, 0.6, 0.3, 0.12, 0.04, 0.012, 0.003];
/// How a deposit is split among the sizes, in each of two directions. A faint leak takes so long that its share matters little.
const SPLIT: [f64; SIZES] = [0.11, 0.11, 0.11, 0.08, 0.045, 0.025, 0.012, 0.008];
/// No bet can lose more than this part of its wealth on one block.
const MOST_AT_RISK: f64 = 0.95;
/// The part of the capital that goes to accounts as they open. The rest is paid out block by block.
const OPENING_PART: f64 = 0.25;

/// Pays out at most 1 in all, yet never runs dry. So any number of classes and strata share one error budget, and a
/// leak that begins late meets bets that have something to stake.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bank {
    accounts: u64,
    blocks: u64,
}

impl Bank {
    fn left_for_accounts(&self) -> f64 {
        OPENING_PART * 32.0 / (32.0 + self.accounts as f64)
    }

    fn left_for_blocks(&self) -> f64 {
        (1.0 - OPENING_PART) / (1.0 + self.blocks as f64 / 4.0).sqrt()
    }

    pub fn left(&self) -> f64 {
        self.left_for_accounts() + self.left_for_blocks()
    }

    fn pay_for_account(&mut self) -> f64 {
        let before = self.left_for_accounts();
        self.accounts += 1;
        before - self.left_for_accounts()
    }

    pub fn pay_for_block(&mut self) -> f64 {
        let before = self.left_for_blocks();
        self.blocks += 1;
        before - self.left_for_blocks()
    }
}

/// How one score came out in one block.
#[derive(Clone, Copy, Debug)]
pub struct Play {
    pub account: usize,
    /// What a bet that the class scores high wins for each unit of size. Its mean is at most zero if nothing leaks.
    pub high: f64,
    /// The same for a bet that it scores low.
    pub low: f64,
    /// A bound on the size of both, which does not depend on which members have which class.
    pub reach: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Account {
    high: [f64; SIZES],
    low: [f64; SIZES],
    /// Zero until it is opened.
    wealth: f64,
}

impl Account {
    /// The winnings are linear in the score, so a bet is fair as soon as the score's mean is zero, whatever its variance.
    fn settle(&mut self, play: &Play, deposit: f64) {
        let largest = MOST_AT_RISK / (play.reach + f64::MIN_POSITIVE);
        let mut both = [0.0; SIZES];
        for place in 0..SIZES {
            let size = if SIZE[place] < largest { SIZE[place] } else { largest };
            let deposit = deposit * SPLIT[place];
            self.high[place] = (self.high[place] + deposit) * (1.0 + size * play.high);
            self.low[place] = (self.low[place] + deposit) * (1.0 + size * play.low);
            both[place] = self.high[place] + self.low[place];
        }
        // In this order the processor adds two at once.
        let [a, b, c, d, e, f, g, h] = both;
        self.wealth = ((a + c) + (e + g)) + ((b + d) + (f + h));
    }
}

/// All the bets on one comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bets {
    accounts: Vec<Account>,
    pub wealth: f64,
    /// All that the bank has paid in.
    pub deposits: f64,
}

impl Bets {
    pub fn settle(&mut self, plays: &[Play], learned: Option<Play>, deposit: f64, bank: &mut Bank) {
        let share = deposit / (plays.len() + usize::from(learned.is_some())) as f64;
        for play in plays.iter().chain(&learned) {
            if self.accounts.len() <= play.account {
                self.accounts.resize_with(play.account + 1, Account::default);
            }
            let account = &mut self.accounts[play.account];
            let opening = if account.wealth == 0.0 { bank.pay_for_account() } else { 0.0 };
            account.settle(play, share + opening);
            self.deposits += share + opening;
        }
        self.wealth = self.accounts.iter().map(|account| account.wealth).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fair_play_neither_makes_nor_loses_capital() {
        let mut bank = Bank::default();
        let mut bets = Bets::default();
        for block in 0..1000 {
            let play = |score: f64| [Play { account: block % 40, high: score, low: -score, reach: 1.5 }];
            let deposit = bank.pay_for_block();
            let mut mean = 0.0;
            for score in [1.5, -0.75, -0.75] {
                let (mut bets, mut bank) = (bets.clone(), bank.clone());
                bets.settle(&play(score), None, deposit, &mut bank);
                mean += (bets.wealth + bank.left()) / 3.0;
            }
            assert!((mean - 1.0).abs() < 1e-9, "{mean} at block {block}");
            bets.settle(&play(0.0), None, deposit, &mut bank);
        }
    }
}
