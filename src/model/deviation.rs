//! How far one value is from another.

use std::collections::HashMap;
use std::fmt;

use super::values::describe;
use crate::error::{Result, ensure};
use crate::proto::TensorProto;
use crate::proto::format::Class;
use crate::proto::items::{Items, Scalar};
use crate::proto::value::{Value, map_entries};

/// How far floats may be apart: `|actual - expected| <= absolute + relative * |expected|`.
///
/// NaN equals NaN, and items of other types have to be equal. By default `absolute` is 1e-5 and
/// `relative` is 1e-3.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    /// A part that was not chosen gives way to a test directory's own.
    absolute: Option<f64>,
    relative: Option<f64>,
}

impl PartialEq for Tolerance {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Tolerance {
    const EXACT: Self = Self { absolute: Some(0.0), relative: Some(0.0) };

    /// Makes a tolerance. Fails if a part is negative or not finite.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let exact = model::Tolerance::new(0.0, 0.0)?;
    /// assert!(model::Tolerance::new(-1.0, 0.0).is_err());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn new(absolute: f64, relative: f64) -> Result<Self> {
        Self::partial(Some(absolute), Some(relative))
    }

    /// Like [`new`](Self::new), where `None` stands for the default, or for what the `config.txt`
    /// of a [test directory](super::test_dir::run) says.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(model::Tolerance::partial(Some(0.5), None)?, model::Tolerance::new(0.5, 1e-3)?);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn partial(absolute: Option<f64>, relative: Option<f64>) -> Result<Self> {
        for part in [absolute, relative].into_iter().flatten() {
            ensure!(part.is_finite() && part >= 0.0, Value, "{part} is not a tolerance");
        }
        Ok(Self { absolute, relative })
    }

    /// Takes the parts that were not chosen from another tolerance.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            absolute: self.absolute.or(other.absolute),
            relative: self.relative.or(other.relative),
        }
    }

    fn parts(self) -> (f64, f64) {
        (self.absolute.unwrap_or(1e-5), self.relative.unwrap_or(1e-3))
    }
}

/// How far a value is from the expected one. It prints as one line.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Deviation {
    /// Whether the values have one type and shape, and all items are within the tolerance.
    pub close: bool,
    /// Why the items could not be compared, such as another shape.
    pub incomparable: Option<String>,
    /// How many items were compared.
    pub items: usize,
    /// How many of them are beyond the tolerance.
    pub mismatches: usize,
    /// The largest difference. It is infinite between a number and NaN, and between two texts.
    pub max_absolute: f64,
    /// The largest difference as a share of the expected item, where that is not zero.
    pub max_relative: f64,
    /// The item with the largest difference, among the mismatches if there are any.
    pub worst: Option<WorstItem>,
}

/// The worst item of a [`Deviation`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct WorstItem {
    /// Its coordinates, after its position in any sequence or map.
    pub index: Vec<usize>,
    /// The expected item.
    pub expected: String,
    /// The actual item.
    pub actual: String,
    /// The difference between them.
    pub difference: f64,
}

/// Whether floats of two widths are compared by value or count as different types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Widths {
    Same,
    Any,
}

impl Deviation {
    pub(super) fn between(
        expected: &Value,
        actual: &Value,
        tolerance: Tolerance,
        widths: Widths,
    ) -> Result<Self> {
        let mut tally = Tally { tolerance, widths, path: Vec::new(), found: Self::default() };
        tally.values(expected, actual)?;
        let found = tally.found;
        Ok(Self { close: found.incomparable.is_none() && found.mismatches == 0, ..found })
    }

    pub(super) fn incomparable(cause: String) -> Self {
        Self { incomparable: Some(cause), ..Self::default() }
    }
}

/// How the items of a constant changed, given that their bits did.
pub(super) fn describe_change(before: &Items, after: &Items) -> String {
    let (tolerance, widths) = (Tolerance::EXACT, Widths::Same);
    let mut tally = Tally { tolerance, widths, path: Vec::new(), found: Deviation::default() };
    if (before.format, before.dims) != (after.format, after.dims) {
        return format!("{} stored items -> {}", before.count, after.count);
    }
    tally.items(before, after, |position| position);
    let Deviation { mismatches, items, worst, .. } = tally.found;
    match worst {
        Some(WorstItem { expected, actual, .. }) if items == 1 => format!("{expected} -> {actual}"),
        Some(WorstItem { index, expected, actual, .. }) => {
            format!(
                "{mismatches} of {items} items differ, most at {index:?}: {expected} -> {actual}"
            )
        }
        None => "only bits differ, such as the sign of a zero".into(),
    }
}

struct Tally {
    tolerance: Tolerance,
    widths: Widths,
    /// The positions in the sequences around the tensor at hand.
    path: Vec<usize>,
    found: Deviation,
}

impl Tally {
    fn values(&mut self, expected: &Value, actual: &Value) -> Result<()> {
        let is_comparable = match (expected.present(), actual.present()) {
            (None, None) => true,
            (Some(Value::Tensor(expected)), Some(Value::Tensor(actual))) => {
                let (expected, actual) = (Items::new(expected)?, Items::new(actual)?);
                self.fits(&expected, &actual) && self.items(&expected, &actual, |position| position)
            }
            (Some(Value::Map(expected)), Some(Value::Map(actual))) => {
                self.maps(expected, actual)?
            }
            (Some(Value::Sequence(expected)), Some(Value::Sequence(actual))) => {
                for (position, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                    self.path.push(position);
                    self.values(expected, actual)?;
                    self.path.pop();
                }
                expected.len() == actual.len()
            }
            _ => false,
        };
        if !is_comparable {
            self.refuse(format!("expected {}, got {}", describe(expected), describe(actual)));
        }
        Ok(())
    }

    fn refuse(&mut self, cause: String) {
        let place =
            if self.path.is_empty() { String::new() } else { format!(" at {:?}", self.path) };
        self.found.incomparable.get_or_insert(cause + &place);
    }

    fn fits(&self, expected: &Items, actual: &Items) -> bool {
        let are_floats = [expected, actual].iter().all(|items| items.format.class == Class::Float);
        let is_same_type =
            expected.format == actual.format || are_floats && self.widths == Widths::Any;
        is_same_type && expected.dims == actual.dims
    }

    /// Compares the values of equal keys, in whatever order those are.
    fn maps(&mut self, expected: &[TensorProto; 2], actual: &[TensorProto; 2]) -> Result<bool> {
        let ([wanted, expected], [keys, actual]) = (map_entries(expected)?, map_entries(actual)?);
        if !self.fits(&expected, &actual) {
            return Ok(false);
        }
        let positions: HashMap<_, _> =
            (0..keys.count).map(|position| (keys.show(position), position)).collect();
        let find = |position| positions.get(&wanted.show(position)).copied().ok_or(position);
        match (0..wanted.count).map(find).collect::<Result<Vec<_>, _>>() {
            Ok(order) => drop(self.items(&expected, &actual, |position| order[position])),
            Err(position) => self.refuse(format!("the key {} is missing", wanted.show(position))),
        }
        Ok(true)
    }

    fn items(&mut self, expected: &Items, actual: &Items, place: impl Fn(usize) -> usize) -> bool {
        let found = &mut self.found;
        // A mismatch is worse than any item within the tolerance.
        let mut record =
            (found.mismatches > 0, found.worst.as_ref().map_or(0.0, |worst| worst.difference));
        let mut worst = None;
        for position in 0..expected.count {
            let wanted = expected.get(position);
            let (difference, size) = distance(wanted, actual.get(place(position)));
            let allowed = match wanted {
                Scalar::Float(_) | Scalar::Complex(..) => {
                    let (absolute, relative) = self.tolerance.parts();
                    absolute + relative * size
                }
                _ => 0.0,
            };
            let rating = (difference > allowed || difference.is_infinite(), difference);
            found.mismatches += usize::from(rating.0);
            found.max_absolute = found.max_absolute.max(difference);
            found.max_relative =
                found.max_relative.max(if size > 0.0 { difference / size } else { 0.0 });
            if rating > record {
                (record, worst) = (rating, Some(position));
            }
        }
        found.items += expected.count;
        if let Some(position) = worst {
            found.worst = Some(WorstItem {
                index: [&self.path[..], &expected.index(position)].concat(),
                expected: expected.show(position),
                actual: actual.show(place(position)),
                difference: record.1,
            });
        }
        true
    }
}

/// The difference between two items, which is never NaN, and the finite size of the first.
fn distance(expected: Scalar, actual: Scalar) -> (f64, f64) {
    let gap = |a: f64, b: f64| match (a - b).abs() {
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        gap if gap.is_nan() => f64::INFINITY,
        gap => gap,
    };
    let (difference, size) = match (expected, actual) {
        (Scalar::Float(a), Scalar::Float(b)) => (gap(a, b), a.abs()),
        (Scalar::Complex(a, i), Scalar::Complex(b, j)) => (gap(a, b).hypot(gap(i, j)), a.hypot(i)),
        (Scalar::Integer(a), Scalar::Integer(b)) => ((a - b).abs() as f64, a.abs() as f64),
        (Scalar::Bool(a), Scalar::Bool(b)) => (f64::from(a != b), 0.0),
        _ => (if expected == actual { 0.0 } else { f64::INFINITY }, 0.0),
    };
    (difference, if size.is_finite() { size } else { 0.0 })
}

impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(cause) = &self.incomparable {
            return f.write_str(cause);
        }
        let Some(WorstItem { index, expected, actual, difference }) = &self.worst else {
            return f.write_str("equal");
        };
        if self.mismatches > 0 {
            write!(f, "{} of {} items differ; ", self.mismatches, self.items)?;
        }
        write!(
            f,
            "worst difference {difference:.2e} at {index:?}: expected {expected}, got {actual}"
        )
    }
}
