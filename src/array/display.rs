//! Arrays as text.

use std::fmt;

use ndarray::ArrayViewD;

use super::Array;
use super::call::Describe;
use crate::element::with_type;
use crate::tensor::Tensor;

/// Shows a value's items, abridged if they are many, and a lazy array's dtype and shape.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tensors() {
            Err(_) => write!(f, "lazy {}", self.describe()),
            Ok(tensors) if tensors.len() == 1 => items(&tensors[0], f),
            Ok(_) => {
                let names = self.dtype.fields().into_iter().map(|(name, _)| name);
                for (position, (name, field)) in names.zip(self.fields()).enumerate() {
                    write!(f, "{}{name}: ", if position == 0 { "{" } else { ", " })?;
                    fmt::Display::fmt(&field, f)?;
                }
                f.write_str("}")
            }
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

fn items(tensor: &Tensor, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let stored = tensor.stored();
    let items: Vec<_> = with_type!(tensor.element(), T => stored.items::<T>().iter().map(|item| Item(item)).collect());
    let view = ArrayViewD::from_shape(stored.shape(), &items).map_err(|_| fmt::Error)?;
    let view = view.broadcast(tensor.shape()).ok_or(fmt::Error)?;
    // A precision would cut `true` short.
    if tensor.element().is_number() { fmt::Display::fmt(&view, f) } else { write!(f, "{view}") }
}
