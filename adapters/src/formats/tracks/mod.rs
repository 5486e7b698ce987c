//! Recorded tracks: one record per point.

mod gpx;
mod xml;

use hypermon_specs::Batch;

use super::Context;
use crate::Error;
use crate::window::Window;

pub(crate) fn read_gpx(
    window: Window,
    context: &Context,
    reads_all: bool,
) -> impl FnMut() -> Result<Option<Batch>, Error> + Send + use<> {
    xml::read(window, context, gpx::Gpx::new(reads_all))
}
