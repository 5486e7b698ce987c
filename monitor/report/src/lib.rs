//! Results as documents: the HTML page, JUnit, SARIF, baselines, and what `verify` writes.

pub mod baseline;
pub mod dot;
pub mod html;
pub mod junit;
mod markup;
pub mod open_findings;
pub mod outline;
pub mod sarif;
mod signature;
pub mod verification;
pub mod verification_page;
