//! The secret that clients present.

use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result, bail};

const VARIABLE: &str = "HYPERMON_TOKEN";

/// Held as a hash, whose comparison takes constant time.
#[derive(Clone)]
pub struct Token(blake3::Hash);

impl Token {
    pub fn load(file: Option<&Path>) -> Result<Option<Self>> {
        Ok(Self::text(file)?.map(|text| Self(blake3::hash(text.as_bytes()))))
    }

    /// Reads the file if one is named, and otherwise the environment.
    pub(crate) fn text(file: Option<&Path>) -> Result<Option<String>> {
        let (text, place) = match (file, std::env::var_os(VARIABLE)) {
            (Some(file), _) => {
                let place = file.display().to_string();
                (std::fs::read_to_string(file).with_context(|| format!("cannot read the token in {place}"))?, place)
            }
            (None, Some(text)) => (text.to_string_lossy().into_owned(), VARIABLE.into()),
            (None, None) => return Ok(None),
        };
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic() && !br#""\]"#.contains(&byte)) {
            bail!("the token in {place} must be one word of ASCII, without `\"`, `\\` or `]`");
        }
        Ok(Some(text.into()))
    }

    pub fn admits(&self, presented: &[u8]) -> bool {
        self.0 == blake3::hash(presented)
    }

    /// Refuses to open an address to other machines without a token.
    pub fn require(token: Option<&Self>, address: SocketAddr) -> Result<()> {
        if token.is_none() && !address.ip().to_canonical().is_loopback() {
            bail!("{address} is not a loopback address, so it needs a token: give --token-file or set {VARIABLE}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_does_without() {
        let token = Token(blake3::hash(b"sesame"));
        let addresses =
            [("127.0.0.1:1", true), ("[::1]:1", true), ("0.0.0.0:1", false), ("[::]:1", false), ("192.0.2.1:1", false)];
        for (address, is_loopback) in addresses {
            assert_eq!(Token::require(None, address.parse().unwrap()).is_ok(), is_loopback);
            assert!(Token::require(Some(&token), address.parse().unwrap()).is_ok());
        }
    }
}
