//! The algebra of sizes: sums of products of atoms, with integer factors.
//!
//! Every operation gives a normal form, so sizes that compare equal are equal in every run. No atom
//! is negative, and any may be zero.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// An expression with more atoms than this, or with a larger factor, is given up.
const MOST_ATOMS: usize = 12;
const LARGEST_FACTOR: i64 = 1 << 40;

/// An integer in terms of the sizes that only a run knows.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Size {
    /// Arithmetic on numbers saturates.
    Number(i64),
    /// Ascending terms with distinct atoms, of which one at least has any.
    Sum(Arc<Vec<Term>>),
    /// No expression describes it. An axis never keeps this: it gets a fresh symbol.
    Unknown,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term {
    /// In ascending order, and repeated for a power.
    pub(super) atoms: Vec<Atom>,
    pub(super) factor: i64,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Atom {
    Named(Arc<str>),
    /// A size without a name. The number tells it from others, and must never reach a model.
    Fresh(u64),
    /// Like a fresh one, for the number of items that a mask selects.
    Count(u64),
    /// `max(size, 0)`, of which all minima and maxima are made.
    Positive(Size),
    /// The floored quotient of a size whose factors are all from 0 to the divisor.
    Quotient(Size, i64),
    /// What two or more ascending sizes broadcast to.
    Broadcast(Vec<Size>),
}

/// An operation of which sizes are made. Only sizes that are not negative are divided.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Add,
    Multiply,
    Divide,
    Maximum,
    Broadcast,
}

/// A number that this process has not given out before.
pub(crate) fn unique() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

impl Size {
    pub(crate) const ZERO: Self = Self::Number(0);
    pub(crate) const ONE: Self = Self::Number(1);

    pub(crate) fn named(name: Arc<str>) -> Self {
        Self::of_atom(Atom::Named(name))
    }

    /// The unnamed size that `identity` stands for.
    pub(crate) fn symbol(identity: u64) -> Self {
        Self::of_atom(Atom::Fresh(identity))
    }

    /// The number of true items in the mask that `identity` stands for.
    pub(crate) fn count(identity: u64) -> Self {
        Self::of_atom(Atom::Count(identity))
    }

    /// An unnamed size that is related to no other.
    pub(crate) fn fresh() -> Self {
        Self::symbol(unique())
    }

    pub(crate) fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub(crate) fn known(&self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    pub(crate) fn is(&self, size: usize) -> bool {
        self.known() == Some(size)
    }

    /// Its name, if it is nothing but a named size.
    pub(crate) fn name(&self) -> Option<&Arc<str>> {
        match self.atom()? {
            Atom::Named(name) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn is_symbol(&self) -> bool {
        self.atom().is_some_and(|atom| atom.operands().is_empty())
    }

    pub(crate) fn may_be_zero(&self) -> bool {
        self.constant_term() <= 0 || !(self - 1).is_natural()
    }

    /// Whether it can be shown never to be negative.
    pub(crate) fn is_natural(&self) -> bool {
        let Self::Sum(terms) = self else { return self.number() >= Some(0) };
        if terms.iter().all(|term| term.factor > 0) {
            return true;
        }
        // With several symbols, the outcome could depend on the order of fresh ones.
        let cases: Vec<_> = terms.iter().filter_map(|term| Some((term, term.cases()?))).collect();
        if cases.len() > 1 && self.symbols().windows(2).any(|pair| pair[0] != pair[1]) {
            return false;
        }
        let Some((term, [low, high])) = cases.into_iter().min_by_key(|(term, _)| term.factor)
        else {
            return false;
        };
        let rest = self - Self::of_terms(vec![term.clone()]);
        let holds = |case: Self| (&rest + case).is_natural();
        // A term is one of its cases, and if it is positive, it is at least either.
        if term.factor < 0 { holds(low) && holds(high) } else { holds(low) || holds(high) }
    }

    /// `max(self, 0)`.
    pub(crate) fn positive(&self) -> Self {
        if *self == Self::Unknown || self.is_natural() {
            return self.clone();
        }
        let (negated, constant) = (self * -1, self.constant_term());
        if self.number().is_some() || negated.is_natural() {
            return Self::ZERO;
        }
        if constant > 0 {
            return negated.positive() + self;
        }
        match (self - constant).atom() {
            Some(Atom::Positive(inner)) => (inner + constant).positive(),
            _ => Self::of_atom(Atom::Positive(self.clone())),
        }
    }

    pub(crate) fn greater(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(*a.max(b)),
            _ => (self - other).positive() + other,
        }
    }

    pub(crate) fn lesser(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(*a.min(b)),
            _ => self - (self - other).positive(),
        }
    }

    /// The floored quotient by a positive number.
    pub(crate) fn floor_divided(&self, divisor: i64) -> Self {
        let Self::Sum(terms) = self else {
            return self.number().map_or(Self::Unknown, |own| own.div_euclid(divisor).into());
        };
        let scaled = |scale: &dyn Fn(i64) -> i64| {
            let term = |term: &Term| Term { atoms: term.atoms.clone(), factor: scale(term.factor) };
            Self::of_terms(terms.iter().map(term).collect())
        };
        let whole = scaled(&|factor| factor.div_euclid(divisor));
        match scaled(&|factor| factor.rem_euclid(divisor)) {
            Self::Number(_) => whole,
            Self::Unknown => Self::Unknown,
            rest => whole + Self::of_atom(Atom::Quotient(rest, divisor)),
        }
    }

    /// The quotient by a size that is not zero and that divides it.
    pub(crate) fn divided(&self, divisor: &Self) -> Self {
        let quotient = || {
            let [Term { atoms, factor: factor @ 1.. }] = &divisor.terms()?[..] else { return None };
            let mut terms = self.terms()?;
            for term in &mut terms {
                for atom in atoms {
                    term.atoms.remove(term.atoms.iter().position(|own| own == atom)?);
                }
            }
            Some(Self::of_terms(terms).floor_divided(*factor))
        };
        quotient().unwrap_or(Self::Unknown)
    }

    pub(crate) fn product<'a>(sizes: impl IntoIterator<Item = &'a Self>) -> Self {
        sizes.into_iter().fold(Self::ONE, |product, size| product * size)
    }

    /// The better description of two sizes that must be equal, or `None` if they cannot be.
    pub(crate) fn unify(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => (a == b).then(|| self.clone()),
            _ if self.vagueness() > other.vagueness() => Some(other.clone()),
            _ => Some(self.clone()),
        }
    }

    /// The size that two sizes broadcast to, or `None` if they cannot.
    pub(crate) fn broadcast(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Number(1), size) | (size, Self::Number(1)) => Some(size.clone()),
            (Self::Number(_), _) | (_, Self::Number(_)) => self.unify(other),
            (Self::Unknown, _) | (_, Self::Unknown) => Some(Self::Unknown),
            _ if self == other => Some(self.clone()),
            // Either may turn out to be 1, so neither describes the result.
            _ => {
                let mut parts = [self.broadcast_parts(), other.broadcast_parts()].concat();
                parts.sort();
                parts.dedup();
                Some(Self::of_atom(Atom::Broadcast(parts)))
            }
        }
    }

    /// Whether broadcasting `other` against it gives itself in every run, and cannot fail.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let is_part = |part| self.broadcast_parts().contains(part);
        other.is(1) || (*other != Self::Unknown && other.broadcast_parts().iter().all(is_part))
    }

    /// Its value, given that of each named size and, under `None`, that of every fresh one.
    pub(crate) fn at(&self, symbol: &dyn Fn(Option<&str>) -> i64) -> i64 {
        let leaf =
            |size: &Self| size.number().unwrap_or_else(|| symbol(size.name().map(|name| &**name)));
        self.evaluate(&leaf, &|step, a, b| match step {
            Step::Add => a.saturating_add(b),
            Step::Multiply => a.saturating_mul(b),
            Step::Divide => a / b,
            Step::Maximum => a.max(b),
            Step::Broadcast if a == 1 => b,
            Step::Broadcast => a,
        })
    }

    /// Its value in any arithmetic, given those of numbers and symbols.
    pub(crate) fn evaluate<T>(
        &self,
        leaf: &dyn Fn(&Self) -> T,
        step: &dyn Fn(Step, T, T) -> T,
    ) -> T {
        let Self::Sum(terms) = self else { return leaf(self) };
        let of = |size: &Self| size.evaluate(leaf, step);
        let fold = |kind, start: i64, parts: &mut dyn Iterator<Item = T>| {
            parts.fold(leaf(&start.into()), |a, b| step(kind, a, b))
        };
        let atom = |atom: &Atom| match atom {
            Atom::Positive(size) => step(Step::Maximum, of(size), leaf(&Self::ZERO)),
            Atom::Quotient(size, divisor) => {
                step(Step::Divide, of(size), leaf(&Self::Number(*divisor)))
            }
            Atom::Broadcast(parts) => fold(Step::Broadcast, 1, &mut parts.iter().map(of)),
            _ => leaf(&Self::of_atom(atom.clone())),
        };
        let term =
            |term: &Term| fold(Step::Multiply, term.factor, &mut term.atoms.iter().map(atom));
        fold(Step::Add, 0, &mut terms.iter().map(term))
    }

    /// Whether numbers and names alone make it up, so that a model can declare it.
    pub(crate) fn is_declarable(&self) -> bool {
        let is_hidden =
            |atom: &&Atom| matches!(atom, Atom::Fresh(_) | Atom::Count(_) | Atom::Broadcast(_));
        *self != Self::Unknown && !self.atoms().iter().any(is_hidden)
    }

    /// The named and the fresh sizes that it is made of, with repeats.
    pub(crate) fn symbols(&self) -> Vec<Self> {
        let symbols = self.atoms().into_iter().filter(|atom| atom.operands().is_empty());
        symbols.cloned().map(Self::of_atom).collect()
    }

    /// Whether it looks meant to differ from `earlier`, as `N + 1` and a mask's count are from `N`.
    /// Sizes that may well be equal do not, such as `min(N, 3)` or `M` and 3.
    pub(crate) fn departs_from(&self, earlier: &Self) -> bool {
        let is_new_count =
            |atom: &&Atom| matches!(atom, Atom::Count(_)) && !earlier.atoms().contains(atom);
        let order_at = |size: i64| self.at(&|_| size).cmp(&earlier.at(&|_| size));
        let small = if earlier.known().is_some() { 1 } else { 2 };
        self.atoms().iter().any(is_new_count)
            || (order_at(small).is_ne() && order_at(small) == order_at(1 << 20))
    }

    fn vagueness(&self) -> u8 {
        match self {
            Self::Number(_) => 0,
            Self::Unknown => 4,
            _ if self.name().is_some() => 1,
            _ => 3 - u8::from(self.is_declarable()),
        }
    }

    fn of_atom(atom: Atom) -> Self {
        Self::of_terms(vec![Term { atoms: vec![atom], factor: 1 }])
    }

    pub(super) fn of_terms(mut terms: Vec<Term>) -> Self {
        terms.sort();
        terms.dedup_by(|next, kept| {
            let is_alike = next.atoms == kept.atoms;
            kept.factor = kept.factor.saturating_add(if is_alike { next.factor } else { 0 });
            is_alike
        });
        terms.retain(|term| term.factor != 0);
        if terms.iter().all(|term| term.atoms.is_empty()) {
            return Self::Number(terms.first().map_or(0, |term| term.factor));
        }
        let is_modest = terms.iter().all(|term| term.factor.saturating_abs() <= LARGEST_FACTOR);
        let sum = Self::Sum(terms.into());
        if is_modest && sum.atoms().len() <= MOST_ATOMS { sum } else { Self::Unknown }
    }

    fn terms(&self) -> Option<Vec<Term>> {
        match self {
            Self::Number(0) => Some(Vec::new()),
            Self::Number(factor) => Some(vec![Term { atoms: Vec::new(), factor: *factor }]),
            Self::Sum(terms) => Some(terms.to_vec()),
            Self::Unknown => None,
        }
    }

    fn constant_term(&self) -> i64 {
        match self {
            Self::Sum(terms) if terms[0].atoms.is_empty() => terms[0].factor,
            _ => self.number().unwrap_or(0),
        }
    }

    /// The atom, if it is nothing else.
    pub(super) fn atom(&self) -> Option<&Atom> {
        let Self::Sum(terms) = self else { return None };
        match &terms[..] {
            [Term { atoms, factor: 1 }] if atoms.len() == 1 => atoms.first(),
            _ => None,
        }
    }

    /// Its atoms at every depth.
    fn atoms(&self) -> Vec<&Atom> {
        let Self::Sum(terms) = self else { return Vec::new() };
        let own = terms.iter().flat_map(|term| &term.atoms);
        own.clone().chain(own.flat_map(Atom::operands).flat_map(Self::atoms)).collect()
    }

    fn broadcast_parts(&self) -> &[Self] {
        match self.atom() {
            Some(Atom::Broadcast(parts)) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a.saturating_add(*b)),
            (Self::Number(0), size) | (size, Self::Number(0)) => size.clone(),
            _ => match (self.terms(), other.terms()) {
                (Some(own), Some(others)) => Self::of_terms([own, others].concat()),
                _ => Self::Unknown,
            },
        }
    }

    fn times(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a.saturating_mul(*b)),
            (Self::Number(0), _) | (_, Self::Number(0)) => Self::ZERO,
            (Self::Number(1), size) | (size, Self::Number(1)) => size.clone(),
            _ => match (self.terms(), other.terms()) {
                (Some(own), Some(others)) => Self::of_terms(
                    own.iter().flat_map(|a| others.iter().map(|b| a.times(b))).collect(),
                ),
                _ => Self::Unknown,
            },
        }
    }
}

impl Term {
    fn times(&self, other: &Self) -> Self {
        let mut atoms = [&self.atoms[..], &other.atoms].concat();
        atoms.sort();
        Self { atoms, factor: self.factor.saturating_mul(other.factor) }
    }

    /// What it is where the operand of one of its maxima is negative, and what it is elsewhere.
    pub(super) fn cases(&self) -> Option<[Size; 2]> {
        let position = self.atoms.iter().position(|atom| matches!(atom, Atom::Positive(_)))?;
        let mut rest = self.clone();
        let maximum = rest.atoms.remove(position);
        Some([Size::ZERO, Size::of_terms(vec![rest]) * &maximum.operands()[0]])
    }
}

impl Atom {
    fn operands(&self) -> &[Size] {
        match self {
            Self::Named(_) | Self::Fresh(_) | Self::Count(_) => &[],
            Self::Positive(size) | Self::Quotient(size, _) => std::slice::from_ref(size),
            Self::Broadcast(parts) => parts,
        }
    }
}

impl From<i64> for Size {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<&Self> for Size {
    fn from(size: &Self) -> Self {
        size.clone()
    }
}

macro_rules! operators {
    ($($own:ty),+) => {$(
        impl<T: Into<Size>> Add<T> for $own {
            type Output = Size;

            fn add(self, other: T) -> Size { self.plus(&other.into()) }
        }

        impl<T: Into<Size>> Sub<T> for $own {
            type Output = Size;

            fn sub(self, other: T) -> Size { self.plus(&other.into().times(&Size::Number(-1))) }
        }

        impl<T: Into<Size>> Mul<T> for $own {
            type Output = Size;

            fn mul(self, other: T) -> Size { self.times(&other.into()) }
        }
    )+};
}

operators!(Size, &Size);
