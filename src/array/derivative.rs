//! Gives a composite function a derivative of its own, in place of that of its steps.

use std::sync::Arc;

use super::arrays::{arrays, vars};
use super::{Array, DType, Operation};
use crate::error::Result;
use crate::graph::{Rule, Tangents, Var};

/// A [`Rule`] on arrays: from the operands, the results and what is given, to what is asked for.
/// What it returns is cast and broadcast to fit.
pub(crate) trait Formula:
    Fn(&[Array], &[Array], &[Option<Array>]) -> Result<Tangents<Array>> + Send + Sync + 'static
{
}

impl<F> Formula for F where
    F: Fn(&[Array], &[Array], &[Option<Array>]) -> Result<Tangents<Array>> + Send + Sync + 'static
{
}

/// The results of `compute`, whose tangents `formula` gives.
pub(crate) fn with_derivative(
    name: &'static str,
    operands: &[Array],
    compute: impl FnOnce(&[Array]) -> Result<Vec<Array>>,
    formula: impl Formula,
) -> Result<Vec<Array>> {
    if !operands.iter().any(Array::is_lazy) {
        return compute(operands);
    }
    let results = compute(&operands.iter().map(Array::stopped).collect::<Result<Vec<_>>>()?)?;
    Derivative { name, identity: 0, is_reverse: false }.attach(operands, &results, formula)
}

/// The fields of a [`Rule`] that its author chooses.
pub(crate) struct Derivative {
    pub(crate) name: &'static str,
    pub(crate) identity: u64,
    pub(crate) is_reverse: bool,
}

impl Derivative {
    /// The results, which come from stopped operands, with this derivative.
    pub(crate) fn attach(
        self,
        operands: &[Array],
        results: &[Array],
        formula: impl Formula,
    ) -> Result<Vec<Array>> {
        let Self { name, identity, is_reverse } = self;
        let dtypes =
            [operands, results].map(|group| Vec::from_iter(group.iter().map(Array::dtype)));
        let on_tensors = move |operands: &[Var], results: &[Var], given: &[Option<Var>]| {
            let (x, y) = (assembled(&dtypes[0], operands), assembled(&dtypes[1], results));
            let (from, to) = if is_reverse { (&y, &x) } else { (&x, &y) };
            let mut given = given.iter().cloned();
            let given = from.iter().map(|own| own.tangent_from(&mut given));
            let found = formula(&x, &y, &given.collect::<Result<Vec<_>>>()?)?;
            let fields = to.iter().zip(found).map(|(own, tangent)| own.tangent_fields(tangent));
            Ok(fields.collect::<Result<Vec<_>>>()?.concat())
        };
        let (tensors, formula) = (vars(results), Arc::new(on_tensors));
        let rule = Rule { name, identity, is_reverse, results: tensors.len(), formula };
        Ok(arrays(results, &rule.attach(&[tensors, vars(operands)].concat())?))
    }
}

fn assembled(dtypes: &[DType], vars: &[Var]) -> Vec<Array> {
    let mut vars = vars.iter().cloned();
    let array = |dtype: &DType| Array {
        dtype: dtype.clone(),
        vars: vars.by_ref().take(dtype.tensors().len()).collect(),
    };
    dtypes.iter().map(array).collect()
}

/// The result of an elementwise function, with a derivative that takes nothing from where it is
/// missing. The slope there is that of any number, NaN included, so a factor of 0 would not do.
///
/// The function is recorded again on masked operands. Only a derivative keeps that copy.
pub(super) fn skipping_missing(
    operands: &[Array],
    apply: impl Fn(&[Array]) -> Result<Option<Array>>,
) -> Result<Option<Array>> {
    let Some(result) = apply(operands)? else { return Ok(None) };
    let may_vary = |x: &Array| x.is_lazy() && x.has_floats();
    let parts = result.split_missing().filter(|(items, missing)| {
        may_vary(items) && missing.dtype == DType::BOOL && operands.iter().any(may_vary)
    });
    let Some((items, missing)) = parts else { return Ok(Some(result)) };
    let masked = |x: &Array| {
        if !may_vary(x) {
            return Ok(x.clone());
        }
        Operation::Where.dispatch(&[missing.clone(), Array::zero(x.dtype())?, x.clone()])
    };
    let copy = apply(&operands.iter().map(masked).collect::<Result<Vec<_>>>()?)?;
    let Some((copy, _)) = copy.and_then(|copy| copy.split_missing()) else {
        return Ok(Some(result));
    };
    let formula = |_: &[Array], _: &[Array], given: &[Option<Array>]| Ok(given.to_vec());
    let marked = with_derivative("missing", &[copy], |_| Ok(vec![items.stopped()?]), formula)?;
    result.join_missing(&marked[0], &missing).map(Some)
}

impl Array {
    /// The same array, without a derivative.
    pub(crate) fn stopped(&self) -> Result<Self> {
        Self::zip_fields(&[self], |vars| vars[0].stopped())
    }

    /// Whether it can have a derivative.
    pub(crate) fn has_floats(&self) -> bool {
        self.vars.iter().any(|var| var.element().is_float())
    }

    /// Its tangent from the next one for each of its tensors, unless all of those are zero.
    pub(crate) fn tangent_from(
        &self,
        tangents: &mut impl Iterator<Item = Option<Var>>,
    ) -> Result<Option<Self>> {
        let own: Vec<_> = tangents.take(self.vars.len()).collect();
        own.iter().any(Option::is_some).then(|| self.tangent(own)).transpose()
    }

    /// The tangent that is zero.
    pub(crate) fn no_tangent(&self) -> Result<Self> {
        self.tangent(vec![None; self.vars.len()])
    }

    /// Beside floats, a field of another kind, such as the mask of missing items, stays as it is.
    fn tangent(&self, fields: Tangents<Var>) -> Result<Self> {
        let field = |(own, tangent): (&Var, Option<Var>)| match tangent {
            Some(tangent) => Ok(tangent),
            None if self.has_floats() && !own.element().is_float() => Ok(own.clone()),
            None => {
                let zero = Self::zero(DType::primitive(own.element()))?;
                Ok(zero.expand(&self.dynamic_shape())?.vars[0].clone())
            }
        };
        let vars = self.vars.iter().zip(fields).map(field).collect::<Result<_>>()?;
        Ok(Self { dtype: self.dtype(), vars })
    }

    /// The tangent of each of its tensors, from its own.
    pub(crate) fn tangent_fields(&self, tangent: Option<Self>) -> Result<Tangents<Var>> {
        let Some(tangent) = tangent.filter(|_| self.has_floats()) else {
            return Ok(vec![None; self.vars.len()]);
        };
        let fitted = tangent.cast(&self.dtype)?.expand(&self.dynamic_shape())?;
        Ok(fitted.vars.into_iter().map(|var| var.element().is_float().then_some(var)).collect())
    }
}
