//! Writes sizes as Python expressions, such as `2*N` and `max(N - 1, 0)`.

use std::cell::RefCell;
use std::fmt;

use indexmap::IndexSet;

use super::size::{Atom, Size, Term};

/// Numbers the fresh symbols in the order in which it meets them: `?1`, `?2`.
#[derive(Default)]
pub(crate) struct Formulas(RefCell<IndexSet<u64>>);

impl Formulas {
    pub(crate) fn size(&self, size: &Size) -> String {
        match (size, size.name()) {
            (_, Some(name)) => name.to_string(),
            _ => self.sum(size),
        }
    }

    fn sum(&self, size: &Size) -> String {
        let terms = match size {
            Size::Number(number) => return number.to_string(),
            Size::Unknown => return "?".into(),
            Size::Sum(terms) => terms,
        };
        // The order of the terms themselves depends on the numbers of fresh symbols.
        let mut parts: Vec<_> = terms
            .iter()
            .map(|term| (term.factor < 0, term.atoms.is_empty(), self.magnitude(term, size)))
            .collect();
        parts.sort();
        let mut plain = String::new();
        for (is_negative, _, magnitude) in parts {
            let signs = if plain.is_empty() { ["", "-"] } else { [" + ", " - "] };
            plain += signs[usize::from(is_negative)];
            plain += &magnitude;
        }
        self.extreme(size, terms).filter(|short| short.len() < plain.len()).unwrap_or(plain)
    }

    /// A sum with one maximum among its terms, as the greater or the lesser of its two cases.
    fn extreme(&self, size: &Size, terms: &[Term]) -> Option<String> {
        let mut maxima = terms.iter().filter_map(|term| Some((term, term.cases()?)));
        let (term, cases) = maxima.next().filter(|_| maxima.next().is_none())?;
        let rest = size - Size::of_terms(vec![term.clone()]);
        let mut cases = cases.map(|case| &rest + case);
        cases.sort_by_key(|case| case.number().is_some());
        let [first, second] = cases.each_ref().map(|case| self.sum(case));
        let function = if term.factor > 0 { "max" } else { "min" };
        (!cases.contains(&Size::Unknown)).then(|| format!("{function}({first}, {second})"))
    }

    fn magnitude(&self, term: &Term, whole: &Size) -> String {
        let factor = term.factor.unsigned_abs();
        let mut atoms: Vec<_> = term.atoms.iter().map(|atom| self.atom(atom, whole)).collect();
        atoms.sort();
        let factor = (factor != 1 || atoms.is_empty()).then(|| factor.to_string());
        factor.into_iter().chain(atoms).collect::<Vec<_>>().join("*")
    }

    fn atom(&self, atom: &Atom, whole: &Size) -> String {
        match atom {
            Atom::Named(name) if is_identifier(name) => name.to_string(),
            Atom::Named(name) => format!("({name})"),
            Atom::Fresh(identity) | Atom::Count(identity) => {
                format!("?{}", self.0.borrow_mut().insert_full(*identity).0 + 1)
            }
            Atom::Positive(size) => format!("max({}, 0)", self.sum(size)),
            Atom::Quotient(size, divisor) => {
                let grouped = |text, is_needed| if is_needed { format!("({text})") } else { text };
                let dividend = grouped(self.sum(size), !size.is_symbol());
                grouped(format!("{dividend}//{divisor}"), whole.atom().is_none())
            }
            Atom::Broadcast(parts) => {
                let mut parts: Vec<_> = parts.iter().map(|part| self.sum(part)).collect();
                parts.sort();
                format!("broadcast({})", parts.join(", "))
            }
        }
    }
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(char::is_numeric) && name.chars().all(|c| c == '_' || c.is_alphanumeric())
}

/// As errors show it: `?` unless numbers and names make it up.
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = if self.is_declarable() { self } else { &Self::Unknown };
        write!(f, "{}", Formulas::default().size(shown).escape_debug())
    }
}

/// Writes items as Python writes a tuple.
pub(crate) fn tuple(items: impl IntoIterator<Item: fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}
