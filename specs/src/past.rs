//! The past operators, each of which needs to remember one bit.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Past {
    /// `Y f`
    Prior,
    Once,
    Historically,
    /// `f since g`
    Since,
}

impl Past {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Prior => "Y",
            Self::Once => "once",
            Self::Historically => "historically",
            Self::Since => "since",
        }
    }

    /// Whether it holds at a step, given its first and last operand there. `memory` is false before the first step.
    pub fn step(self, memory: &mut bool, first: bool, last: bool) -> bool {
        match self {
            Self::Prior => return std::mem::replace(memory, first),
            Self::Once => *memory |= first,
            Self::Historically => *memory |= !first,
            Self::Since => *memory = last || (first && *memory),
        }
        *memory != (self == Self::Historically)
    }
}
