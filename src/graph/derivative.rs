//! The two marks that tell a derivative where to stop, and what to do instead. Neither changes a
//! value, and neither is recorded on values.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Op, Shared, Var};
use crate::error::Result;

/// A tangent or a cotangent for each of some tensors, where `None` is zero.
pub(crate) type Tangents<T> = Vec<Option<T>>;

/// From the operands, the results and the tangents of the former to those of the latter. In
/// reverse, it goes from the cotangents of the results to those of the operands.
type Formula = dyn Fn(&[Var], &[Var], &[Option<Var>]) -> Result<Tangents<Var>> + Send + Sync;

/// The derivative of results that were computed from stopped operands.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    /// Tells apart rules of one name. It must never reach a model.
    pub(crate) identity: u64,
    pub(crate) is_reverse: bool,
    /// How many of its node's inputs are results. The rest are operands.
    pub(crate) results: usize,
    pub(crate) formula: Arc<Formula>,
}

impl Rule {
    /// The results among `inputs`, with this derivative.
    pub(crate) fn attach(&self, inputs: &[Var]) -> Result<Vec<Var>> {
        let (results, operands) = inputs.split_at(self.results);
        if !operands.iter().any(Var::is_lazy) {
            return Ok(results.to_vec());
        }
        Var::record_outputs(Op::Derived(Shared::new(self.clone())), inputs)
    }

    fn key(&self) -> impl Hash + Eq {
        (self.name, self.identity, self.results)
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Var {
    /// This tensor as one that has no derivative.
    pub(crate) fn stopped(&self) -> Result<Self> {
        let may_have_one = self.is_lazy() && self.element().is_float();
        if may_have_one && !matches!(self.op(), Op::Held(_)) {
            Self::record(Op::StopGradient, &[self])
        } else {
            Ok(self.clone())
        }
    }
}
