//! Values as text.

use std::fmt;

use super::NamedValue;
use crate::model::show::{self, Name, counted, join};
use crate::proto::flat::Weight;
use crate::proto::items::{Items, Scalar};
use crate::proto::value::{Value, map_entries};

/// A tensor with more items than this is abridged.
const UNABRIDGED: usize = 200;
/// How many entries stay at each end of an abridged list.
const EDGE: usize = 3;

/// What a value is, without its items.
pub(in crate::model) fn describe(value: &Value) -> String {
    match value.present() {
        Some(Value::Tensor(tensor)) => show::weight_type(Weight::Dense(tensor)),
        Some(Value::Sequence(items)) => format!("a sequence of {}", counted(items.len(), "value")),
        Some(Value::Map(entries)) => {
            let [keys, values] = [0, 1].map(|part| show::element(entries[part].data_type()));
            format!("a map of {keys}{:?} to {values}", entries[0].dims)
        }
        _ => "no value".into(),
    }
}

impl fmt::Display for NamedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.name.is_empty() {
            write!(f, "{}: ", Name(&self.name))?;
        }
        write_value(f, &self.value, "  ")
    }
}

/// The positions to show of a list, with `None` for a gap.
fn shown(length: usize, abridge: bool) -> impl Iterator<Item = Option<usize>> {
    let has_gap = abridge && length > 2 * EDGE;
    let (head, tail) = if has_gap { (EDGE, length - EDGE) } else { (length, length) };
    (0..head).map(Some).chain(has_gap.then_some(None)).chain((tail..length).map(Some))
}

fn write_value(f: &mut fmt::Formatter<'_>, value: &Value, indent: &str) -> fmt::Result {
    let in_full = f.alternate();
    f.write_str(&describe(value))?;
    match value.present() {
        Some(Value::Tensor(tensor)) => match Items::new(tensor) {
            Ok(items) if items.count == 0 => writeln!(f),
            Ok(items) => {
                write!(f, "{}\n{indent}", statistics(&items))?;
                write_axis(f, &items, 0, 0, indent, !in_full && items.count > UNABRIDGED)?;
                writeln!(f)
            }
            Err(error) => writeln!(f, " ({error})"),
        },
        Some(Value::Sequence(items)) => {
            writeln!(f)?;
            shown(items.len(), !in_full).try_for_each(|position| match position {
                Some(position) => {
                    write!(f, "{indent}{position}: ")?;
                    write_value(f, &items[position], &format!("{indent}  "))
                }
                None => writeln!(f, "{indent}..."),
            })
        }
        Some(Value::Map(entries)) => match map_entries(entries) {
            Ok([keys, values]) => {
                let entry = |at: usize| format!("{}: {}", keys.show(at), values.show(at));
                let positions = shown(keys.count, !in_full && keys.count > UNABRIDGED);
                writeln!(
                    f,
                    "\n{indent}{{{}}}",
                    join(positions.map(|at| at.map_or("...".into(), entry)))
                )
            }
            Err(error) => writeln!(f, " ({error})"),
        },
        _ => writeln!(f),
    }
}

/// The range and mean of a tensor that is too long to take in at a glance.
fn statistics(items: &Items) -> String {
    if items.count <= 2 * EDGE {
        return String::new();
    }
    let (mut least, mut greatest) = ((f64::INFINITY, 0), (f64::NEG_INFINITY, 0));
    let (mut sum, mut count) = (0.0, 0);
    for position in 0..items.count {
        let number = match items.get(position) {
            Scalar::Float(number) if number.is_nan() => continue,
            Scalar::Float(number) => number,
            Scalar::Integer(number) => number as f64,
            _ => return String::new(),
        };
        least = if number <= least.0 { (number, position) } else { least };
        greatest = if number >= greatest.0 { (number, position) } else { greatest };
        (sum, count) = (sum + number, count + 1);
    }
    let missing =
        if count < items.count { format!(", {} NaN", items.count - count) } else { String::new() };
    let (least, greatest, mean) = (items.show(least.1), items.show(greatest.1), sum / count as f64);
    format!(", min {least}, max {greatest}, mean {mean:.4e}{missing}")
}

/// Writes the part of a tensor whose leading coordinates make up the row-major number `outer`.
fn write_axis(
    f: &mut fmt::Formatter<'_>,
    items: &Items,
    axis: usize,
    outer: usize,
    indent: &str,
    abridge: bool,
) -> fmt::Result {
    let Some(&size) = items.dims.get(axis) else { return f.write_str(&items.show(outer)) };
    let is_last = axis + 1 == items.dims.len();
    let separator =
        if is_last { ", ".into() } else { format!(",\n{indent}{}", " ".repeat(axis + 1)) };
    f.write_str("[")?;
    for (number, position) in shown(size as usize, abridge).enumerate() {
        f.write_str(if number > 0 { &separator } else { "" })?;
        match position {
            Some(at) => {
                write_axis(f, items, axis + 1, outer * size as usize + at, indent, abridge)?
            }
            None => f.write_str("...")?,
        }
    }
    f.write_str("]")
}
