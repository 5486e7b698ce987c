//! Turns a block into rounds: one for each comparison that it bears on.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::bets::Play;
use crate::blocks::{Member, PerMember, chosen_first};
use crate::limits::MOST_PAIRED;
use crate::names::ClassId;
use crate::population::NUMBER_BIN;
use crate::ranks::Scale;
use crate::scores::{self, RISING_WAYS, WAYS};

/// The account that bets on the bins which have been in excess so far. Those of fixed scores follow it.
pub const LEARNED_ACCOUNT: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reading {
    /// The numbers in a block, by size.
    Numbers,
    /// All values in a block, by which text or code they are.
    Texts,
}

/// Who is compared with whom, and in what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Contrast {
    pub class: ClassId,
    /// `None` for all other classes.
    pub against: Option<ClassId>,
    pub reading: Reading,
}

/// What one block says about one contrast. At least one member is chosen, and at least one is not.
pub struct Round {
    pub contrast: Contrast,
    /// Which members are of the class.
    pub chosen: PerMember<bool>,
    /// Empty when reading texts.
    pub numbers: PerMember<f64>,
    /// Empty for the first numbers of a stratum, which has no scale yet.
    bins: PerMember<usize>,
    /// For each bin that holds a member: how many more chosen members it holds than its size would give.
    pub excesses: PerMember<(usize, f64)>,
    pub plays: ArrayVec<Play, WAYS>,
}

impl Round {
    fn new(contrast: Contrast, classes: &[ClassId], bins: &PerMember<usize>) -> Self {
        let chosen: PerMember<bool> = classes.iter().map(|&other| other == contrast.class).collect();
        let rate = chosen.iter().filter(|&&chosen| chosen).count() as f64 / chosen.len() as f64;
        let mut excesses = PerMember::<(usize, f64)>::new();
        for (&bin, &chosen) in bins.iter().zip(&chosen) {
            let excess = f64::from(chosen) - rate;
            match excesses.iter_mut().find(|(other, _)| *other == bin) {
                Some((_, sum)) => *sum += excess,
                None => excesses.push((bin, excess)),
            }
        }
        Self { contrast, chosen, numbers: PerMember::new(), bins: bins.clone(), excesses, plays: ArrayVec::new() }
    }

    /// The play on a score that depends only on a member's bin.
    pub fn play_by_bin(&self, account: usize, score: impl Fn(usize) -> f64) -> Play {
        let scores: PerMember<f64> = self.bins.iter().map(|&bin| score(bin)).collect();
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let mut total = 0.0;
        let mut reach = 0.0;
        for (score, &chosen) in scores.iter().zip(&self.chosen) {
            total += (score - mean) * f64::from(chosen);
            reach += (score - mean).abs() / 2.0;
        }
        Play { account, high: total, low: -total, reach }
    }
}

/// The terms on which a block is played.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub scale: Option<&'a Scale>,
    pub within: f64,
    pub cast: Cast,
    /// Whether the stream has had a text. A block without one then counts towards the rates of texts too.
    pub has_texts: bool,
}

/// The classes that closed blocks have held, as far as that decides who plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Cast {
    #[default]
    Nobody,
    One(ClassId),
    /// The rounds of the second would only mirror those of the first, so it plays none.
    Two(ClassId, ClassId),
    Many,
}

impl Cast {
    pub fn with(self, class: ClassId) -> Self {
        match self {
            Self::Nobody => Self::One(class),
            Self::One(first) if class != first => Self::Two(first.min(class), first.max(class)),
            Self::Two(first, second) if class != first && class != second => Self::Many,
            same => same,
        }
    }

    /// Those of a block's classes that play a round against the rest.
    fn players(self, classes: &[ClassId]) -> PerMember<ClassId> {
        match self {
            Self::Two(first, _) if classes.iter().any(|&class| class != classes[0]) => PerMember::from_iter([first]),
            Self::Many => rivals(classes),
            _ => PerMember::new(),
        }
    }
}

/// Adds the rounds that a block bears on.
pub fn add_rounds(members: &[Member], terms: Terms<'_>, rounds: &mut Vec<Round>) {
    if members.iter().all(|member| member.class == members[0].class) {
        return;
    }
    let numbers = Numbers::of(members, terms.scale, |_| true);
    if terms.within == 0.0 {
        numbers.add_exact_rounds(terms, rounds);
    } else {
        numbers.add_tolerant_rounds(members, terms, rounds);
    }
    add_text_rounds(members, terms, rounds);
}

fn add_text_rounds(members: &[Member], terms: Terms<'_>, rounds: &mut Vec<Round>) {
    // Under `within`, two numbers may differ.
    let bin = |member: &Member| if member.number.is_some() && terms.within > 0.0 { NUMBER_BIN } else { member.bin };
    if !terms.has_texts && members.iter().all(|member| bin(member) == NUMBER_BIN) {
        return;
    }
    let bins: PerMember<usize> = members.iter().map(|member| usize::from(bin(member))).collect();
    let classes: PerMember<ClassId> = members.iter().map(|member| member.class).collect();
    let texts = rivals(&bins);
    for class in terms.cast.players(&classes) {
        let mut round = Round::new(Contrast { class, against: None, reading: Reading::Texts }, &classes, &bins);
        for &text in &texts {
            round.plays.push(round.play_by_bin(1 + text, |bin| f64::from(bin == text)));
        }
        rounds.push(round);
    }
}

/// The members of a block that are numbers.
#[derive(Default)]
struct Numbers {
    classes: PerMember<ClassId>,
    values: PerMember<f64>,
    /// Empty with no scale.
    bins: PerMember<usize>,
}

impl Numbers {
    fn of(members: &[Member], scale: Option<&Scale>, wanted: impl Fn(ClassId) -> bool) -> Self {
        let mut numbers = Self::default();
        for member in members {
            if let Some(value) = member.number
                && wanted(member.class)
            {
                numbers.classes.push(member.class);
                numbers.values.push(value);
                numbers.bins.extend(scale.map(|scale| scale.bin(value)));
            }
        }
        numbers
    }

    fn round(&self, class: ClassId, against: Option<ClassId>) -> Round {
        let round = Round::new(Contrast { class, against, reading: Reading::Numbers }, &self.classes, &self.bins);
        Round { numbers: self.values.clone(), ..round }
    }

    /// For the claim that the classes do not differ at all.
    fn add_exact_rounds(&self, Terms { scale, cast, .. }: Terms<'_>, rounds: &mut Vec<Round>) {
        let classes = cast.players(&self.classes);
        if classes.is_empty() {
            return;
        }
        let scores = scores::score(&self.values, &self.bins, scores::gaps(scale, 0.0));
        let reach = scores::reach(&scores);
        let varies = self.values.iter().any(|&value| value != self.values[0]);
        for class in classes {
            let mut round = self.round(class, None);
            if varies {
                let total = scores::total(&scores, &round.chosen);
                let play =
                    |way: usize| Play { account: 1 + way, high: total[way], low: -total[way], reach: reach[way] };
                round.plays.extend((0..WAYS).map(play));
            }
            rounds.push(round);
        }
    }

    /// For the claim that no two classes are more than `within` apart.
    fn add_tolerant_rounds(
        &self,
        members: &[Member],
        Terms { scale, within, cast, .. }: Terms<'_>,
        rounds: &mut Vec<Round>,
    ) {
        let classes = cast.players(&self.classes);
        for (place, &class) in classes.iter().enumerate() {
            rounds.push(self.tolerant_round(class, None, scale, within));
            for &other in classes[place + 1..].iter().filter(|other| other.0 < MOST_PAIRED) {
                let pair = Self::of(members, scale, |member| member == class || member == other);
                rounds.push(pair.tolerant_round(class, Some(other), scale, within));
            }
        }
    }

    /// Handicaps the class by `within`. If it is no further ahead than that, no rising score can then favour it.
    fn tolerant_round(&self, class: ClassId, against: Option<ClassId>, scale: Option<&Scale>, within: f64) -> Round {
        let mut round = self.round(class, against);
        let gaps = scores::gaps(scale, within);
        let (sides, count) = chosen_first(&round.chosen, &self.values);
        let total_after = |direction: f64| {
            let mut sides = sides;
            for value in &mut sides[..count] {
                // The margin keeps rounding from turning a difference of exactly `within` into a lead.
                let margin = 4.0 * f64::EPSILON * (value.abs() + within);
                *value += direction * (within + margin);
            }
            scores::lead(&sides[..count], &sides[count..self.values.len()], scale, gaps)
        };
        let lowered = total_after(-1.0);
        let raised = total_after(1.0);
        // The handicapped values depend on the classes, so the bound may depend only on how many are chosen.
        let reach = (count * (self.values.len() - count)) as f64 / self.values.len() as f64;
        let play = |way: usize| Play { account: 1 + way, high: lowered[way], low: -raised[way], reach };
        round.plays.extend((0..RISING_WAYS).map(play));
        round
    }
}

/// The different items in rising order, or none if all are the same.
fn rivals<T: Copy + Ord>(items: &[T]) -> PerMember<T> {
    let mut different = PerMember::new();
    for item in items {
        if !different.contains(item) {
            different.push(*item);
        }
    }
    different.sort_unstable();
    if different.len() == 1 {
        different.clear();
    }
    different
}
