//! What a test is given.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observed<'a> {
    /// One that is not finite counts as a text.
    Number(f64),
    /// Texts are only equal or different. They may stand among numbers, as `timeout` does among timings.
    Text(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample<'a> {
    /// Samples are compared only where this is the same. Give `""` throughout to compare all.
    pub stratum: &'a str,
    /// The value of the secret.
    pub class: &'a str,
    pub value: Observed<'a>,
}
