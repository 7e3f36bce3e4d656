//! Printing the names in a model.

use std::fmt::{self, Display};

/// A name from a model. One with characters that could act on a terminal is quoted and escaped.
pub(crate) struct Name<'a>(pub(crate) &'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| matches!(c, '\'' | '"' | '\\') || c.escape_debug().len() == 1;
        if self.0.chars().all(is_plain) { f.pad(self.0) } else { f.pad(&format!("{:?}", self.0)) }
    }
}
