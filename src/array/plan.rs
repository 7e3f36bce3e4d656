//! Evaluation, which remembers what it has lowered.
//!
//! A plan is kept under a key of all that lowering can know of a trace: its outline, and the facts
//! of each constant. The one thing left is the constants' items. Those are watched while the plan
//! is made, and it serves only calls that have the same items wherever lowering has looked.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::export::{export_for_any_size, program_of_values};
use crate::graph::{Function, Var};
use crate::program::{Facts, Program, ValueId};
use crate::runtime::run_cached;
use crate::tensor::{Tensor, View};

const MOST_KEYS: usize = 1024;
/// Plans of one key differ in items that lowering has read, such as an exponent.
const MOST_PLANS_OF_A_KEY: usize = 4;
/// The most data of its own that a plan may keep alive.
const MOST_BYTES: usize = 2048;

thread_local! {
    /// The newest plan of a key comes first.
    static PLANS: RefCell<FxHashMap<u128, Vec<Rc<Plan>>>> = RefCell::default();
}

type Tensors = SmallVec<[Tensor; 4]>;

/// Computes tensors that depend on no argument, in one run.
pub(super) fn evaluate(vars: &[&Var]) -> Result<Vec<Tensor>> {
    let lower = || program_of_values(Function::of_values(vars));
    let Some((key, constants)) = key(vars) else {
        let program = lower()?;
        return Plan::of(&program, &[]).run(&[], || Ok(program));
    };
    if let Some(plan) = find(key, &constants) {
        debug_assert!(plan.agrees_with(&lower()?, &constants), "a plan is stale");
        return plan.run(&constants, lower);
    }
    let watched = Vec::from_iter(constants.iter().enumerate().map(|(at, own)| own.watched(at)));
    let program = program_of_values(Function::of_values(vars).with_constants(&watched))?;
    let plan = Rc::new(Plan::of(&program, &watched));
    keep(key, &plan);
    plan.run(&constants, || Ok(program))
}

/// The key of a trace and its constants, if it has an outline.
fn key<'a>(vars: &[&'a Var]) -> Option<(u128, SmallVec<[&'a Tensor; 4]>)> {
    let mut bytes = Bytes::default();
    let constants = Function::outline_of_values(vars, &mut bytes)?;
    // The facts of a constant follow from its shape and from those of its stored items.
    constants.iter().for_each(|own| Facts::of_tensor(&own.stored()).bits().hash(&mut bytes));
    Some((xxh3_128(&bytes.0), constants))
}

fn find(key: u128, constants: &[&Tensor]) -> Option<Rc<Plan>> {
    let serves =
        |plan: &&Rc<Plan>| plan.read.iter().all(|&(at, own)| constants[at].digest() == own);
    PLANS.try_with(|plans| plans.borrow().get(&key)?.iter().find(serves).cloned()).ok()?
}

fn keep(key: u128, plan: &Rc<Plan>) {
    // A thread that is ending may have dropped its plans already.
    let _ = PLANS.try_with(|plans| {
        let mut plans = plans.borrow_mut();
        if plan.is_small() {
            if plans.len() == MOST_KEYS && !plans.contains_key(&key) {
                plans.clear();
            }
            let alike = plans.entry(key).or_default();
            alike.truncate(MOST_PLANS_OF_A_KEY - 1);
            alike.insert(0, plan.clone());
        }
    });
}

/// How results come from the constants of a trace. It keeps none of those alive.
struct Plan {
    /// The key of the session that takes `sources`, or none if they are the results.
    session: Option<u128>,
    sources: Vec<Source>,
    /// The position and the digest of each constant whose items lowering has read.
    read: Vec<(usize, u128)>,
}

enum Source {
    Constant(View),
    /// What lowering has made of sizes, and of the items that it has read.
    Derived(Tensor),
}

impl Plan {
    fn of(program: &Program, watched: &[Tensor]) -> Self {
        let source = |&value: &ValueId| {
            let tensor = program.constant(value)?;
            Some(tensor.as_view().map_or_else(|| Source::Derived(tensor.clone()), Source::Constant))
        };
        let sources = |values: &[_]| values.iter().map(source).collect::<Option<Vec<_>>>();
        let (session, sources) = match sources(&program.main().results) {
            Some(results) => (None, results),
            None => {
                let inputs = sources(&program.main().parameters);
                (Some(program.hash()), inputs.expect("the parameters stand for constants"))
            }
        };
        let read = watched.iter().enumerate().filter(|(_, own)| own.was_read());
        Self { session, sources, read: read.map(|(at, own)| (at, own.digest())).collect() }
    }

    fn is_small(&self) -> bool {
        let bytes = |source: &Source| match source {
            Source::Constant(_) => 0,
            Source::Derived(tensor) => tensor.memory().map_or(usize::MAX, <[u8]>::len),
        };
        self.sources.iter().map(bytes).fold(0, usize::saturating_add) <= MOST_BYTES
    }

    fn tensors(&self, constants: &[&Tensor]) -> Tensors {
        let tensor = |source: &Source| match source {
            Source::Constant(view) => view.of(constants),
            Source::Derived(tensor) => tensor.clone(),
        };
        self.sources.iter().map(tensor).collect()
    }

    /// The program is needed only if there is no session of it.
    fn run(
        &self,
        constants: &[&Tensor],
        program: impl FnOnce() -> Result<Program>,
    ) -> Result<Vec<Tensor>> {
        let tensors = self.tensors(constants);
        let Some(session) = self.session else { return Ok(tensors.into_vec()) };
        run_cached(session, || export_for_any_size(program()?), &tensors)
    }

    /// Whether it runs what lowering gives. A debug build asks at each use, so every test does.
    fn agrees_with(&self, program: &Program, constants: &[&Tensor]) -> bool {
        let fresh = Self::of(program, &[]);
        let mut pairs = self.tensors(constants).into_iter().zip(fresh.tensors(&[]));
        // A view has no encoding.
        let are_equal = |(a, b): (Tensor, Tensor)| a == b || a.watched(0) == b.watched(0);
        (self.session, self.sources.len()) == (fresh.session, fresh.sources.len())
            && pairs.all(are_equal)
    }
}

/// Collects what is hashed, since XXH3 is quickest on one piece.
#[derive(Default)]
struct Bytes(SmallVec<[u8; 512]>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}

#[cfg(all(test, feature = "runtime"))]
mod tests {
    use super::*;
    use crate::array::Array;
    use crate::runtime::SESSIONS_MADE;
    use crate::{asarray, broadcast_to, exp, floor_divide, maximum, pow, sum};

    fn plans() -> Vec<Rc<Plan>> {
        PLANS.with_borrow(|plans| plans.values().flatten().cloned().collect())
    }

    #[test]
    fn new_items_reuse_a_plan_which_keeps_none_of_them() -> Result<()> {
        for first in [1.0_f32, 5.0, 9.0] {
            assert_eq!(sum(&asarray([first, 2.0])?, ..)?.item::<f32>()?, first + 2.0);
        }
        let [plan] = &plans()[..] else { panic!("one plan serves all") };
        assert!(plan.read.is_empty() && matches!(plan.sources[..], [Source::Constant(_)]));
        Ok(())
    }

    #[test]
    fn items_that_lowering_reads_choose_the_plan() -> Result<()> {
        let x = asarray([3_i64, -2])?;
        for exponent in [2, 3, 2, 1, 0, 5, 6, 7, 3, 1] {
            let wanted = [3_i64, -2].map(|base| base.pow(exponent));
            assert_eq!(pow(&x, exponent)?.to_vec::<i64>()?, wanted);
        }
        // Small bytes are widened while they are lowered.
        for first in [1_u8, 200, 1] {
            let y = pow(asarray([first, 2])?, 2)?;
            assert_eq!(y.to_vec::<u8>()?, [first.wrapping_mul(first), 4]);
        }
        Ok(())
    }

    #[test]
    fn facts_choose_the_plan() -> Result<()> {
        for (items, sign) in [([1.0, 2.0], 1.0), ([-0.0, -0.0], 1.0), ([-1.0, -2.0], -1.0)] {
            assert_eq!(sum(&asarray(items)?, ..)?.item::<f64>()?.signum(), sign);
        }
        // The stored items have facts where the whole is too long for any.
        for (item, wanted) in [(7.0, 3.0), (f64::INFINITY, f64::NAN), (-7.0, -4.0)] {
            let y = floor_divide(broadcast_to(&asarray(item)?, [300])?, 2.0)?.to_vec::<f64>()?;
            assert!(y.iter().all(|&own| own == wanted || (own.is_nan() && wanted.is_nan())));
        }
        Ok(())
    }

    #[test]
    fn sizes_and_shared_operands_choose_the_plan() -> Result<()> {
        for count in [2, 3, 2, 200] {
            assert_eq!(asarray(vec![6.0; count])?.mean(..)?.item::<f64>()?, 6.0);
        }
        let (x, y) = (asarray([1.0, 4.0])?, asarray([2.0, 3.0])?);
        assert_eq!(maximum(&x, &x)?.to_vec::<f64>()?, [1.0, 4.0]);
        assert_eq!(maximum(&x, &y)?.to_vec::<f64>()?, [2.0, 4.0]);
        Ok(())
    }

    #[test]
    fn new_sizes_and_scalars_reuse_a_session_and_the_plans_stay_bounded() -> Result<()> {
        let job = |n: usize| -> Result<Array> { maximum(exp(&asarray(vec![0.5; n])?)?, n) };
        job(2)?;
        let before = SESSIONS_MADE.get();
        for n in 3..MOST_KEYS {
            assert_eq!(job(n)?.to_vec::<f64>()?, vec![n as f64; n]);
            maximum(asarray([0.5])?, n)?;
        }
        assert_eq!(SESSIONS_MADE.get(), before);
        PLANS.with_borrow(|plans| {
            assert!(plans.len() <= MOST_KEYS);
            assert!(plans.values().all(|alike| alike.len() <= MOST_PLANS_OF_A_KEY));
        });
        Ok(())
    }
}
