//! Arrays as text.

use std::fmt;

use ndarray::ArrayViewD;

use super::call::Describe;
use super::{Array, CustomDType, Index};
use crate::element::with_type;
use crate::tensor::Tensor;

/// Shows a value's items, abridged if they are many, and a lazy array's dtype and shape.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(value) = self.evaluated() else { return write!(f, "lazy {}", self.describe()) };
        match self.dtype.custom() {
            Some(definition) => custom_items(definition, &value, f),
            None => primitive_items(value.vars[0].tensor().ok_or(fmt::Error)?, f),
        }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_lazy() {
            write!(f, "Array({self})")
        } else {
            write!(f, "Array({self}, {})", self.describe())
        }
    }
}

/// Shows an item by `Debug`, which keeps a float's point and escapes text.
struct Item<'a>(&'a dyn fmt::Debug);

impl fmt::Display for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn primitive_items(tensor: &Tensor, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let stored = tensor.stored();
    let items: Vec<_> = with_type!(tensor.element(), T => stored.items::<T>().iter().map(|item| Item(item)).collect());
    let view = ArrayViewD::from_shape(stored.shape(), &items).map_err(|_| fmt::Error)?;
    let view = view.broadcast(tensor.shape()).ok_or(fmt::Error)?;
    // A precision would cut `true` short.
    if tensor.element().is_number() { fmt::Display::fmt(&view, f) } else { write!(f, "{view}") }
}

/// Only the items that are shown are read out, since each costs some calls.
fn custom_items(
    definition: &dyn CustomDType,
    x: &Array,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    if x.ndim() == 0 {
        return definition.fmt_item(x, f);
    }
    let shape = x.shape().known().ok_or(fmt::Error)?;
    // Along an axis on which every field repeats, one item stands for all.
    let tensors: Vec<_> =
        x.vars.iter().filter_map(|var| var.tensor()).map(Tensor::stored).collect();
    let stored: Vec<_> = (0..shape.len())
        .map(|axis| tensors.iter().map(|tensor| tensor.shape()[axis]).max().unwrap_or(0))
        .collect();
    let items = ndarray::ArrayD::from_shape_fn(stored.clone(), {
        let (mut positions, stored) = (0_usize.., &stored);
        move |_| {
            let position = positions.next().unwrap_or_default();
            fmt::from_fn(move |f| {
                let item = x.get(coordinates(position, stored)).map_err(|_| fmt::Error)?;
                definition.fmt_item(&item, f)
            })
        }
    });
    fmt::Display::fmt(&items.broadcast(&shape[..]).ok_or(fmt::Error)?, f)
}

fn coordinates(position: usize, shape: &[usize]) -> Vec<Index> {
    let coordinate =
        |axis: usize| position / shape[axis + 1..].iter().product::<usize>() % shape[axis];
    (0..shape.len()).map(|axis| coordinate(axis).into()).collect()
}

/// An item as its fields, or as the only one.
pub(super) fn fields(item: &Array, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let fields = item.fields();
    if let [only] = &fields[..] {
        return fmt::Display::fmt(only, f);
    }
    for (position, ((name, _), field)) in item.dtype.fields().iter().zip(&fields).enumerate() {
        write!(f, "{}{name}: ", if position == 0 { "{" } else { ", " })?;
        fmt::Display::fmt(field, f)?;
    }
    f.write_str("}")
}
