//! Which control-flow closure a node was made in.
//!
//! A node belongs to the innermost closure that is running on its thread, or to that of an operand
//! if that began later. So a closure may hand its arrays to other threads.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Var;
use crate::error::{Result, ensure};

thread_local! {
    static CURRENT: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

/// One run of a closure.
#[derive(Clone)]
pub(super) struct Scope(Arc<State>);

struct State {
    /// Grows with the time of opening. It decides nesting only, and never reaches a model.
    serial: u64,
    /// Whether the closure is a branch that is known not to be taken.
    is_skipped: bool,
    is_open: AtomicBool,
}

impl Scope {
    pub(super) fn current() -> Option<Self> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// The scope of a node that is made now from `operands`.
    pub(super) fn around(operands: &[&Var]) -> Option<Self> {
        if operands.iter().all(|operand| operand.scope().is_none()) {
            return Self::current();
        }
        let bound = operands.iter().filter_map(|operand| operand.binding()).cloned();
        bound.chain(Self::current()).max_by_key(|scope| (!scope.is_open(), scope.0.serial))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.serial == other.0.serial
    }

    pub(super) fn encloses(&self, other: &Self) -> bool {
        self.is_open() && self.0.serial < other.0.serial
    }

    pub(super) fn is_skipped(&self) -> bool {
        self.0.is_skipped
    }

    fn is_open(&self) -> bool {
        self.0.is_open.load(Ordering::Acquire)
    }
}

/// Keeps a scope open and current until it is dropped, also when a panic unwinds.
pub(super) struct Entered {
    pub(super) scope: Scope,
    outer: Option<Scope>,
}

impl Entered {
    pub(super) fn new(is_skipped: bool) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let serial = OPENED.fetch_add(1, Ordering::Relaxed);
        let is_skipped = is_skipped || Scope::current().is_some_and(|outer| outer.is_skipped());
        let scope = Scope(Arc::new(State { serial, is_skipped, is_open: true.into() }));
        Self { outer: CURRENT.replace(Some(scope.clone())), scope }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        self.scope.0.is_open.store(false, Ordering::Release);
        CURRENT.set(self.outer.take());
    }
}

pub(super) const LEAKED: &str = "an array was made inside a branch, a loop's body or a transformed \
    function and is used outside of it; return it from that closure instead";

impl Var {
    /// Refuses a tensor that exists only within a closure that has returned.
    pub(crate) fn check_in_scope(&self) -> Result<()> {
        ensure!(self.binding().is_none_or(Scope::is_open), Scope, "{LEAKED}");
        Ok(())
    }
}
