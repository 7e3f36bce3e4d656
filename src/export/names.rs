//! Names values after what computes them, so that an edit renames only what it changes.

use rustc_hash::{FxHashMap, FxHashSet};

/// Makes names from hashes, avoiding each other and the caller's.
pub(super) struct Namer<'a> {
    reserved: FxHashSet<&'a str>,
    /// The rest of the hash that each short form stands for, in words that need no padding.
    abbreviations: FxHashMap<u32, [u32; 3]>,
}

impl<'a> Namer<'a> {
    pub(super) fn new(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self { reserved: reserved.into_iter().collect(), abbreviations: FxHashMap::default() }
    }

    pub(super) fn name(&mut self, kind: &str, hash: u128) -> String {
        let [short, rest @ ..] = [96, 64, 32, 0].map(|shift| (hash >> shift) as u32);
        let is_free = *self.abbreviations.entry(short).or_insert(rest) == rest;
        let mut name =
            if is_free { format!("{kind}_{short:08x}") } else { format!("{kind}_{hash:032x}") };
        while self.reserved.contains(name.as_str()) {
            name.push('_');
        }
        name
    }

    /// A name that no reserved one continues with a slash.
    pub(super) fn prefix(&mut self, kind: &str, hash: u128) -> String {
        let mut prefix = self.name(kind, hash);
        while self.reserved.iter().any(|name| name.starts_with(&format!("{prefix}/"))) {
            prefix.push('_');
        }
        prefix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_avoid_each_other_and_reserved_ones() {
        let mut namer = Namer::new(["Add_00000000"]);
        assert_eq!(namer.name("Add", 1), "Add_00000000_");
        assert_eq!(namer.name("Add", 2), format!("Add_{:032x}", 2));
        assert_eq!(namer.name("Add", 1), "Add_00000000_");
    }
}
