//! How units are named.

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// A unit's ID, unique within its job.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UnitId {
    /// Chosen by the user.
    Text(SmolStr),
    /// Chosen by the user.
    Number(i64),
    /// Given to a unit without one: how many joined the job before it. It is written `#7`, and
    /// text of that form converts to this.
    Position(u32),
}

impl UnitId {
    /// Whether the user chose it, so that it means the same unit in every run.
    pub fn is_explicit(&self) -> bool {
        !matches!(self, Self::Position(_))
    }
}

impl From<&str> for UnitId {
    fn from(text: &str) -> Self {
        let position = text.strip_prefix('#').and_then(|digits| {
            let position: u32 = digits.parse().ok()?;
            (position.to_string() == digits).then_some(position)
        });
        position.map_or_else(|| Self::Text(text.into()), Self::Position)
    }
}

impl From<String> for UnitId {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<i64> for UnitId {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl fmt::Display for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Position(position) => write!(f, "#{position}"),
        }
    }
}

impl fmt::Debug for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            _ => write!(f, "{self}"),
        }
    }
}

/// What one unit calls another that it depends on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Name {
    /// Its ID.
    Id(UnitId),
    /// A number that a binding gives a unit without an ID, so that the object can stand for it.
    Tag(u64),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "unit {id:?}"),
            Self::Tag(_) => f.write_str("a unit without an ID"),
        }
    }
}
