//! Times reading and decoding on one thread.
//!
//! `cargo run --release -p hypermon-adapters --example read_speed -- FILE FIELD...`

use std::error::Error;
use std::time::{Duration, Instant};

use hypermon_adapters::{Request, discover};
use hypermon_specs::Input;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: read_speed FILE FIELD...")?;
    let request = Request::new(&Input::default(), &arguments.collect::<Vec<_>>());
    let (started, mut decoding, mut records, mut rejected) = (Instant::now(), Duration::ZERO, 0, 0);
    for source in discover(&[path.into()], &request)? {
        for chunk in source.open(&request)? {
            let read = Instant::now();
            let batch = chunk?.decode();
            (records, rejected) = (records + batch.lines.len(), rejected + batch.rejected.len());
            drop(batch);
            decoding += read.elapsed();
        }
    }
    let each = |time: Duration| time.as_nanos() / records.max(1) as u128;
    let (reading, decoding) = (each(started.elapsed() - decoding), each(decoding));
    println!("{records} records, {rejected} rejected; per record, {reading} ns to read and {decoding} ns to decode");
    Ok(())
}
