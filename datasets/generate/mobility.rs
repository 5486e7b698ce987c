//! Commuters with a GPS logger each: at home by night, at work on weekdays, and on an outing at weekends.

use std::io::{self, Write};
use std::path::Path;

use crate::{timestamp, write_file};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const JOURNEY: i64 = 25 * MINUTE;
/// Places lie within this many degrees of the town's centre, where the café is.
const TOWN_RADIUS: f64 = 0.06;
const CAFE: Place = (47.55, -122.17);
/// About 5 m.
const NOISE: f64 = 0.000_05;
/// These two have lunch together every Tuesday.
const PAIR: [u64; 2] = [2, 4];

type Place = (f64, f64);

#[derive(clap::Args)]
pub struct Mobility {
    #[arg(long, default_value_t = 5)]
    people: u64,
    #[arg(long, default_value_t = 2)]
    days: u16,
    /// Seconds between fixes.
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    interval: u32,
}

impl Mobility {
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        (1..=self.people).try_for_each(|person| {
            write_file(&folder.join(format!("person{person:02}.gpx")), |out| self.write_track(person, out))
        })
    }

    fn write_track(&self, person: u64, out: &mut impl Write) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(person);
        let (home, work) = (near(CAFE, TOWN_RADIUS, &mut random), near(CAFE, TOWN_RADIUS, &mut random));
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<gpx version="1.1" creator="hypermon" xmlns="http://www.topografix.com/GPX/1/1">"#)?;
        writeln!(out, "<trk><name>Generated track {person}</name><trkseg>")?;
        for day in 0..i64::from(self.days) {
            let journeys = plan(person, day, home, work, &mut random);
            for second in (0..DAY).step_by(self.interval as usize) {
                let (lat, lon) = near(position(home, &journeys, second), NOISE, &mut random);
                let time = timestamp(day * DAY + second);
                writeln!(out, r#"<trkpt lat="{lat:.5}" lon="{lon:.5}"><time>{time}</time></trkpt>"#)?;
            }
        }
        writeln!(out, "</trkseg></trk></gpx>")
    }
}

fn near((lat, lon): Place, degrees: f64, random: &mut fastrand::Rng) -> Place {
    let mut offset = || (f64::from(random.u32(..=2_000_000)) / 1e6 - 1.0) * degrees;
    (lat + offset(), lon + offset())
}

/// When each of a day's journeys begins, and where it leads.
fn plan(person: u64, day: i64, home: Place, work: Place, random: &mut fastrand::Rng) -> Vec<(i64, Place)> {
    let (out, back) = (random.i64(7 * HOUR..9 * HOUR), random.i64(16 * HOUR..19 * HOUR));
    match day % 7 {
        5 | 6 => vec![(out + 3 * HOUR, near(CAFE, TOWN_RADIUS, random)), (back, home)],
        1 if PAIR.contains(&person) => vec![(out, work), (12 * HOUR, CAFE), (13 * HOUR, work), (back, home)],
        _ => vec![(out, work), (back, home)],
    }
}

fn position(home: Place, journeys: &[(i64, Place)], second: i64) -> Place {
    journeys.iter().fold(home, |from, &(start, to)| {
        let done = ((second - start) as f64 / JOURNEY as f64).clamp(0.0, 1.0);
        (from.0 + (to.0 - from.0) * done, from.1 + (to.1 - from.1) * done)
    })
}
