//! The one place that every public function goes through.
//!
//! Functions only record. When the outermost one returns, those of its results that depend on no
//! argument are computed in one run and replaced by constants. So a composite costs one runtime
//! call, and a value keeps no history.

use smallvec::SmallVec;

use super::Array;
use super::plan::evaluate;
use crate::error::{Result, ensure};
use crate::graph::{Var, enter};
use crate::tensor::Tensor;

/// Runs the body of a public function. The outermost one evaluates its results, and puts its name
/// and operands before the cause of an error.
pub(crate) fn call<R: Results>(
    name: &'static str,
    operands: &[&dyn Describe],
    body: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let context = || {
        let operands: Vec<_> = operands.iter().map(|operand| operand.describe()).collect();
        if operands.is_empty() { name.into() } else { format!("{name}({})", operands.join(", ")) }
    };
    call_as(name, context, body)
}

/// Like [`call`], with any text before the cause of an error.
pub(crate) fn call_as<R: Results>(
    name: &'static str,
    context: impl FnOnce() -> String,
    body: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let Some(_outermost) = enter(name) else { return body() };
    let settled = body().and_then(|mut results| settle(results.arrays()).map(|()| results));
    settled.map_err(|error| error.context(context()))
}

/// Runs code as if inside a public function, so that it records and evaluates nothing unasked.
pub(crate) fn recording<R>(name: &'static str, body: impl FnOnce() -> R) -> R {
    let _outermost = enter(name);
    body()
}

fn settle(arrays: &mut [Array]) -> Result<()> {
    let is_pending = |var: &Var| !var.is_lazy() && var.tensor().is_none();
    if !arrays.iter().any(|array| array.vars.iter().any(is_pending)) {
        return Ok(());
    }
    let vars = arrays.iter_mut().flat_map(|array| &mut array.vars);
    let pending: SmallVec<[_; 2]> = vars.filter(|var| is_pending(var)).collect();
    let tensors = evaluate(&pending.iter().map(|var| &**var).collect::<SmallVec<[_; 2]>>())?;
    pending.into_iter().zip(tensors).for_each(|(var, tensor)| *var = Var::constant(tensor));
    Ok(())
}

impl Array {
    /// Whether the data of each field is at hand.
    pub(super) fn is_computed(&self) -> bool {
        self.vars.iter().all(|var| var.tensor().is_some())
    }

    /// The data of each field. Inside a function it may still have to be computed.
    pub(crate) fn tensors(&self) -> Result<Vec<Tensor>> {
        ensure!(
            !self.is_lazy(),
            Lazy,
            "the array {} is lazy and has no value; build a model of it and run that",
            self.describe()
        );
        let known = self.vars.iter().map(|var| var.tensor().cloned()).collect::<Option<_>>();
        known.map_or_else(|| evaluate(&self.vars.iter().collect::<Vec<_>>()), Ok)
    }
}

/// What a function returns.
pub(crate) trait Results {
    fn arrays(&mut self) -> &mut [Array];
}

impl Results for Array {
    fn arrays(&mut self) -> &mut [Array] {
        std::slice::from_mut(self)
    }
}

impl Results for Option<Array> {
    fn arrays(&mut self) -> &mut [Array] {
        self.as_mut_slice()
    }
}

impl Results for Vec<Array> {
    fn arrays(&mut self) -> &mut [Array] {
        self
    }
}

impl<const N: usize> Results for [Array; N] {
    fn arrays(&mut self) -> &mut [Array] {
        self
    }
}

/// An operand as an error shows it.
pub(crate) trait Describe {
    fn describe(&self) -> String;
}

impl Describe for Array {
    fn describe(&self) -> String {
        format!("{} {}", self.dtype, self.shape())
    }
}

impl Describe for &[Array] {
    fn describe(&self) -> String {
        const SHOWN: usize = 4;
        let rest = (self.len() > SHOWN).then(|| format!("and {} more", self.len() - SHOWN));
        self.iter().take(SHOWN).map(Array::describe).chain(rest).collect::<Vec<_>>().join(", ")
    }
}
