//! Symbolic sizes that stand for those of some values, and that a user may read as numbers.
//!
//! A trace for such sizes holds for all others, but for the sizes that were read.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::graph::is_entered;
use crate::shape::{Dim, Dims, Shape, Size, unique};

struct Sample {
    size: usize,
    is_read: bool,
}

thread_local! {
    static SAMPLES: RefCell<FxHashMap<Arc<str>, Sample>> = RefCell::default();
}

/// Keeps a size readable on its thread until it is dropped.
pub(crate) struct Sampled(Arc<str>);

impl Sampled {
    pub(crate) fn new(size: usize) -> Self {
        let name: Arc<str> = format!("size#{}", unique()).into();
        SAMPLES.with_borrow_mut(|all| all.insert(name.clone(), Sample { size, is_read: false }));
        Self(name)
    }

    pub(crate) fn symbol(&self) -> Size {
        Size::named(self.0.clone())
    }

    pub(crate) fn is_read(&self) -> bool {
        SAMPLES.with_borrow(|all| all[&self.0].is_read)
    }
}

impl Drop for Sampled {
    fn drop(&mut self) {
        SAMPLES.with_borrow_mut(|all| all.remove(&self.0));
    }
}

/// The shape that a caller sees. The library's own functions see the symbols.
pub(super) fn shown(dims: &Dims) -> &Shape {
    SAMPLES.with_borrow_mut(|all| {
        if all.is_empty() || is_entered() {
            return dims.shape();
        }
        let read = |(size, dim): (&Size, &Dim)| {
            let names: Option<Vec<_>> =
                size.symbols().iter().map(|own| own.name().cloned()).collect();
            let Some(names) = names.filter(|names| names.iter().all(|name| all.contains_key(name)))
            else {
                return dim.clone();
            };
            for name in names {
                all.entry(name).and_modify(|sample| sample.is_read = true);
            }
            Dim::Known(size.at(&|name| name.map_or(0, |name| all[name].size as i64)) as usize)
        };
        dims.sampled_shape(dims.iter().zip(dims.shape().iter()).map(read).collect())
    })
}
