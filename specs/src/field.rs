//! What a spec reads of a record, or of a row in a table.

use crate::Span;

/// A field's segments, joined by dots: `a.b`, `["a.b"]` and `a["b"]` are one field.
pub type FieldPath = String;

#[derive(Clone, Debug)]
pub struct Field {
    pub path: FieldPath,
    /// Whether the input may lack it altogether.
    pub optional: bool,
    /// Where the spec first reads it.
    pub span: Span,
}
