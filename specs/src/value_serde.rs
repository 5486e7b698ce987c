//! Values as plain JSON for readable formats, and tagged for binary ones.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Value;

/// The binary form. Stores hold it, so variants may only be appended.
#[derive(Serialize, Deserialize)]
enum Tagged<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(#[serde(borrow)] Cow<'a, str>),
}

impl Serialize for Value {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tagged = match self {
            Self::Null => Tagged::Null,
            Self::Bool(truth) => Tagged::Bool(*truth),
            Self::Int(int) => Tagged::Int(*int),
            Self::Float(float) => Tagged::Float(*float),
            Self::Big(digits) => Tagged::Text(Cow::Borrowed(digits)),
            Self::Text(text) => Tagged::Text(Cow::Borrowed(text)),
        };
        if !serializer.is_human_readable() {
            return tagged.serialize(serializer);
        }
        match tagged {
            Tagged::Null => serializer.serialize_unit(),
            Tagged::Bool(truth) => serializer.serialize_bool(truth),
            Tagged::Int(int) => serializer.serialize_i64(int),
            Tagged::Float(float) => serializer.serialize_f64(float),
            Tagged::Text(text) => serializer.serialize_str(&text),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return deserializer.deserialize_any(Plain);
        }
        Ok(match Tagged::deserialize(deserializer)? {
            Tagged::Null => Self::Null,
            Tagged::Bool(truth) => truth.into(),
            Tagged::Int(int) => int.into(),
            Tagged::Float(float) => float.into(),
            Tagged::Text(text) => Self::as_written(&text),
        })
    }
}

struct Plain;

impl Visitor<'_> for Plain {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("null, a Boolean, a number or text")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E: de::Error>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_u64<E: de::Error>(self, int: u64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        Ok(float.into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::as_written(text))
    }
}
