//! GeoLife trajectories: six lines of preamble, then `lat,lon,0,feet,days,date,time`.

use hypermon_specs::{TIME, Value};

use super::number::coordinate;
use crate::names::Fields;

const PREAMBLE_LINES: u64 = 6;
const NO_ALTITUDE: &str = "-777";

/// A file that lacks its preamble loses no points.
pub(crate) fn is_preamble(text: &str, line: u64) -> bool {
    line <= PREAMBLE_LINES && cells(text).is_none()
}

fn cells(line: &str) -> Option<[&str; 7]> {
    let mut cells = line.split(',').map(str::trim);
    let seven = [(); 7].map(|()| cells.next().unwrap_or_default());
    (seven[6].contains(':') && cells.all(str::is_empty)).then_some(seven)
}

pub(super) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    let [lat, lon, _, feet, _, date, time] = cells(line).ok_or("expected lat,lon,0,feet,days,date,time")?;
    let (north, east) = (coordinate("lat", lat, 90.0)?, coordinate("lon", lon, 180.0)?);
    fields.written("lat", lat, |_| north);
    fields.written("lon", lon, |_| east);
    fields.text_or_null("altitude", Some(feet).filter(|&feet| feet != NO_ALTITUDE));
    fields.text("date", date);
    fields.text("time", time);
    fields.put(TIME, || Value::parse(&[date, time].join(" ")));
    Ok(())
}
