//! A ranked election, as a cast vote record with precincts and as a BLT file without them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use crate::write_file;

const CANDIDATES: [&str; 6] = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Rowan"];
/// What free voters choose.
const COMMON: [&[usize]; 10] =
    [&[1], &[1, 2], &[1, 2, 3], &[2], &[2, 1], &[2, 3, 1], &[3], &[3, 2], &[4, 3, 2], &[5, 6]];
/// A vote buyer wants Rowan first, and tells each seller apart by the order of the rest.
const SIGNED: [&[usize]; 4] = [&[6, 4, 1, 5, 3, 2], &[6, 4, 1, 3, 5, 2], &[6, 1, 4, 5, 2, 3], &[6, 5, 1, 4, 2, 3]];
const PRECINCTS: [&str; 3] = ["North", "Centre", "South"];
/// The island's three voters all put Cedar first.
const ISLAND: [&[usize]; 3] = [&[3], &[3, 2], &[3]];

#[derive(clap::Args)]
pub struct Election {
    #[arg(long, default_value_t = 600)]
    ballots: usize,
}

impl Election {
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(2);
        let mut ballots: Vec<(&str, &[usize])> = SIGNED.map(|ranking| ("South", ranking)).into();
        ballots.extend(ISLAND.map(|ranking| ("Island", ranking)));
        while ballots.len() < self.ballots {
            ballots.push((PRECINCTS[usize::from(random.u8(..3))], COMMON[usize::from(random.u8(..10))]));
        }
        random.shuffle(&mut ballots);

        write_file(&folder.join("cast_votes.csv"), |out| {
            writeln!(out, "Precinct,Rank 1,Rank 2,Rank 3,Rank 4,Rank 5,Rank 6")?;
            ballots.iter().try_for_each(|(precinct, ranking)| {
                let name = |rank: usize| ranking.get(rank).map_or("", |number| CANDIDATES[number - 1]);
                writeln!(out, "{precinct},{}", (0..CANDIDATES.len()).map(name).collect::<Vec<_>>().join(","))
            })
        })?;

        let mut weights = BTreeMap::<&[usize], u64>::new();
        ballots.iter().for_each(|(_, ranking)| *weights.entry(ranking).or_default() += 1);
        write_file(&folder.join("ballots.blt"), |out| {
            writeln!(out, "{} 2", CANDIDATES.len())?;
            for (ranking, weight) in weights {
                writeln!(out, "{weight} {} 0", ranking.iter().map(usize::to_string).collect::<Vec<_>>().join(" "))?;
            }
            writeln!(out, "0")?;
            CANDIDATES.iter().chain(&["A generated election"]).try_for_each(|name| writeln!(out, "\"{name}\""))
        })
    }
}
