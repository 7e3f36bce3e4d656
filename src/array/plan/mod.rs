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
mod tests;
