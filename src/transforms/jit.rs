//! Runs a function on values as one optimized session.

use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use super::trace::{regrouped, template, tensors};
use crate::array::{Array, Arrays, DType, Sampled, flatten, vars};
use crate::error::Result;
use crate::export::{BuildOptions, export};
use crate::graph::{Op, Var, is_entered, walk};
use crate::runtime::{LoadedModel, SessionOptions};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// The most traces that one function keeps.
const CAPACITY: usize = 64;

/// `f`, which on values is traced once and then takes one run of an optimized session for each
/// call. On lazy arrays it is just `f`.
///
/// A trace serves all operands of the same dtypes, ranks and [structure](Arrays::hash_structure). If
/// `f` reads the [`shape`](Array::shape) of an array, it gets numbers, and the trace serves only
/// those sizes. The 64 traces that were used last are kept, and threads share them. What `f`
/// captures is part of a trace.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let centred = jit(|x: &Array| Ok(x - x.mean(..)?));
/// assert_eq!(centred(&asarray([1.0, 3.0])?)?.to_vec::<f64>()?, [-1.0, 1.0]);
/// assert_eq!(centred(&asarray([1.0, 2.0, 6.0])?)?.to_vec::<f64>()?, [-2.0, -1.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn jit<X: Arrays, Y: Arrays>(f: impl Fn(&X) -> Result<Y>) -> impl Fn(&X) -> Result<Y> {
    // The latest comes last.
    let cache = Mutex::new(Vec::<Arc<Compiled<Y>>>::new());
    move |x| {
        let operands = flatten(x);
        let data = operands.iter().flat_map(Array::vars).map(|var| var.tensor().cloned());
        let Some(data) = data.collect::<Option<Vec<_>>>().filter(|_| !is_entered()) else {
            return f(x);
        };
        let (key, lock) =
            (Key::of(x, &operands), || cache.lock().unwrap_or_else(PoisonError::into_inner));
        let kept = {
            let mut cache = lock();
            let found = cache.iter().rposition(|own| own.key == key && own.fits(&data));
            found.map(|position| cache.remove(position)).map(|own| cache.push_mut(own).clone())
        };
        let compiled = match kept {
            Some(compiled) => compiled,
            None => {
                // The function may need a size to be known without reading it.
                let attempt = |is_fixed| Compiled::new(&f, x, key.clone(), is_fixed);
                let Some(compiled) = attempt(false).or_else(|_| attempt(true))? else {
                    return f(x);
                };
                let mut cache = lock();
                let surplus = (cache.len() + 1).saturating_sub(CAPACITY);
                cache.drain(..surplus);
                cache.push_mut(Arc::new(compiled)).clone()
            }
        };
        // Step by step, a failure names its function and operands.
        compiled.run(&data).or_else(|_| f(x))
    }
}

#[derive(Clone, PartialEq)]
struct Key {
    structure: u64,
    types: Vec<(DType, usize)>,
    /// A forked process cannot run the sessions of its parent.
    process: u32,
}

impl Key {
    fn of(x: &impl Arrays, operands: &[Array]) -> Self {
        let mut hasher = DefaultHasher::new();
        x.hash_structure(&mut hasher);
        let types = operands.iter().map(|own| (own.dtype(), own.ndim())).collect();
        Self { structure: hasher.finish(), types, process: std::process::id() }
    }
}

struct Compiled<Y> {
    key: Key,
    /// For each axis of each tensor, the size if the trace holds for that alone.
    sizes: Vec<Option<usize>>,
    model: LoadedModel,
    results: Y,
}

impl<Y: Arrays> Compiled<Y> {
    /// It is `None` if `f` returns no arrays, or captures a lazy one.
    fn new<X: Arrays>(
        f: impl Fn(&X) -> Result<Y>,
        x: &X,
        key: Key,
        is_fixed: bool,
    ) -> Result<Option<Self>> {
        let (mut arguments, mut samples) = (Vec::new(), Vec::new());
        for operand in flatten(x) {
            let extents = operand.dims().known().expect("a value's sizes are known");
            let own =
                Vec::from_iter(extents.iter().map(|&size| (size, Arc::new(Sampled::new(size)))));
            let size = |(size, sample): &(usize, Arc<Sampled>)| {
                if is_fixed { Size::of(*size) } else { sample.symbol() }
            };
            let dims: Dims = own.iter().map(size).collect();
            for var in operand.vars() {
                arguments.push(Array::of_var(Var::argument(
                    var.element(),
                    dims.clone(),
                    "an operand of jit",
                )));
                samples.extend(own.iter().cloned());
            }
        }
        let y = f(&regrouped(x, &arguments))?;
        let (inputs, outputs) = (vars(&arguments), vars(&tensors(&y)));
        let is_input = |var: &&&Var| matches!(var.op(), Op::Argument { .. } | Op::Parameter);
        let is_own = |var: &&Var| inputs.iter().any(|own| own.id() == var.id());
        if outputs.is_empty()
            || !walk(&Vec::from_iter(&outputs)).iter().filter(is_input).all(is_own)
        {
            return Ok(None);
        }
        let model = export(&named("x", &inputs), &named("y", &outputs), &BuildOptions::default())?;
        Ok(Some(Self {
            key,
            sizes: samples
                .iter()
                .map(|(size, own)| (is_fixed || own.is_read()).then_some(*size))
                .collect(),
            model: LoadedModel::from_proto(&model, None, &SessionOptions::default())?,
            results: template(&y)?,
        }))
    }

    fn fits(&self, data: &[Tensor]) -> bool {
        let sizes = data.iter().flat_map(|tensor| tensor.shape());
        sizes.zip(&self.sizes).all(|(&size, own)| own.is_none_or(|own| own == size))
    }

    fn run(&self, data: &[Tensor]) -> Result<Y> {
        let results = self.model.run_in_order(data)?.into_iter().map(Array::constant);
        Ok(regrouped(&self.results, &Vec::from_iter(results)))
    }
}

fn named<'a>(prefix: &str, vars: &'a [Var]) -> Vec<(String, &'a Var)> {
    vars.iter().enumerate().map(|(position, var)| (format!("{prefix}{position}"), var)).collect()
}
