//! Calling the library, with the GIL released when there is work enough to repay that.

use crate::interrupt;
use crate::prelude::*;

/// Work on fewer items is over sooner than another thread could take the GIL and give it back.
const MANY_ITEMS: usize = 512;
/// The same for a result that broadcasting makes, where each item is little work.
const MANY_COMBINATIONS: usize = 4096;

/// An operand, as far as it tells how much work a call is.
pub(crate) trait Workload {
    /// The number of items, or `None` if it is lazy, so that the call only records.
    fn items(&self) -> Option<usize>;
}

impl Workload for Array {
    fn items(&self) -> Option<usize> {
        if self.is_lazy() { None } else { self.size() }
    }
}

impl<T: Workload> Workload for Vec<T> {
    fn items(&self) -> Option<usize> {
        self.iter().try_fold(0_usize, |sum, each| Some(sum.saturating_add(each.items()?)))
    }
}

/// Calls a function of `operands`, and releases the GIL unless they are lazy or tiny.
pub(crate) fn compute<T: Send + ForPython>(
    operands: &[&dyn Workload],
    function: impl Send + FnOnce() -> ox::Result<T>,
) -> PyResult<T::Output> {
    run(operands, function).map(T::for_python)
}

/// Like [`compute`], for a result of any type.
pub(crate) fn run<T: Send>(
    operands: &[&dyn Workload],
    function: impl Send + FnOnce() -> ox::Result<T>,
) -> PyResult<T> {
    let bounds = operands.iter().try_fold((0, 1_usize), |(most, product), operand| {
        operand.items().map(|items| (items.max(most), product.saturating_mul(items)))
    });
    let is_long =
        bounds.is_some_and(|(most, product)| most >= MANY_ITEMS || product >= MANY_COMBINATIONS);
    if is_long { detached(function) } else { function().or_raise() }
}

/// Calls a function with the GIL released. Ctrl-C stops the runs that it makes.
pub(crate) fn detached<T: Send>(function: impl Send + FnOnce() -> ox::Result<T>) -> PyResult<T> {
    let result = Python::attach(|py| interrupt::listen(py).map(|()| py.detach(function)))?;
    // A tool may have made a report of the failed run.
    interrupt::take_raised().map_or_else(|| result.or_raise(), Err)
}

/// Like [`detached`], for arrays. A function that calls back into Python may take any time.
pub(crate) fn released<T: Send + ForPython>(
    function: impl Send + FnOnce() -> ox::Result<T>,
) -> PyResult<T::Output> {
    detached(function).map(T::for_python)
}

/// A result of the library that Python can be given.
pub(crate) trait ForPython {
    type Output;
    fn for_python(self) -> Self::Output;
}

impl ForPython for ox::Array {
    type Output = Array;
    fn for_python(self) -> Array {
        Array(self)
    }
}

impl ForPython for Vec<ox::Array> {
    type Output = Tuple<Array>;
    fn for_python(self) -> Tuple<Array> {
        Tuple(self.into_iter().map(Array).collect())
    }
}

impl<A: ForPython, B: ForPython> ForPython for (A, B) {
    type Output = (A::Output, B::Output);
    fn for_python(self) -> Self::Output {
        (self.0.for_python(), self.1.for_python())
    }
}
