//! Recorded tracks: one record per point.

mod fit;
mod geojson;
mod gpx;
mod kml;
mod nmea;
mod point;
mod tcx;
mod xml;

use hypermon_specs::{Batch, Format};

pub(crate) use self::nmea::is_nmea;
use super::Context;
use crate::Error;
use crate::window::Window;

type Batches = Box<dyn FnMut() -> Result<Option<Batch>, Error> + Send>;

pub(crate) fn read(format: &Format, window: Window, context: Context) -> Result<Batches, Error> {
    Ok(match format {
        Format::Kml => Box::new(xml::read(window, &context, kml::Kml::default())),
        Format::Tcx => Box::new(xml::read(window, &context, tcx::Tcx::default())),
        Format::GeoJson => Box::new(geojson::read(&window.into_bytes()?, context)?),
        Format::Nmea => Box::new(nmea::read(window, context)),
        Format::Fit => Box::new(fit::read(window.into_bytes()?, context)),
        _ => Box::new(xml::read(window, &context, gpx::Gpx::new(*format == Format::GpxAll))),
    })
}
