//! Where in the user's code a node is made: in which function, and under which labels.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::sync::Arc;

use crate::error::{Result, ensure};

thread_local! {
    /// The full path of each label that is in force, oldest first.
    static PATHS: RefCell<Vec<Arc<str>>> = const { RefCell::new(Vec::new()) };
    /// The outermost public function that is running.
    static FUNCTION: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// It names a node in a model and in errors, and plays no part in telling nodes apart.
#[derive(Clone, Default)]
pub(crate) struct Site {
    pub(crate) function: &'static str,
    pub(crate) label: Option<Arc<str>>,
}

impl Site {
    pub(super) fn current() -> Self {
        Self { function: FUNCTION.get().unwrap_or_default(), label: current_path() }
    }
}

/// Keeps a function current until it is dropped, also when a panic unwinds.
pub(crate) struct Outermost(());

/// Notes that a public function begins, unless this thread is inside one already.
pub(crate) fn enter(function: &'static str) -> Option<Outermost> {
    FUNCTION.get().is_none().then(|| {
        FUNCTION.set(Some(function));
        Outermost(())
    })
}

/// Whether this thread is inside a public function.
pub(crate) fn is_entered() -> bool {
    FUNCTION.get().is_some()
}

impl Drop for Outermost {
    fn drop(&mut self) {
        FUNCTION.set(None);
    }
}

/// Keeps a [`label`] in force on its thread until it is dropped.
#[derive(Debug)]
#[must_use = "the label ends when this is dropped"]
pub struct Label {
    path: Arc<str>,
    stays_on_its_thread: PhantomData<*const ()>,
}

/// Labels what this thread traces until the result is dropped. The names of those nodes start with
/// the label, and with the labels around it: `encoder/attention/MatMul_…`.
///
/// A label changes only names. Equal nodes are still stored once, under the label of the one that
/// the outputs need first. Fails if the label is empty or holds a control character.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N"], DType::FLOAT32)?;
/// let y = {
///     let _label = label("decay")?;
///     exp(&x)?
/// };
/// let graph = build([("x", &x)], [("y", &y)])?.graph.unwrap();
/// assert!(graph.node[0].name().starts_with("decay/Exp"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn label(name: &str) -> Result<Label> {
    ensure!(
        !name.is_empty() && !name.contains(char::is_control),
        Value,
        "label: {name:?} is empty or holds a control character"
    );
    let path: Arc<str> =
        current_path().map_or(name.into(), |outer| format!("{outer}/{name}").into());
    PATHS.with_borrow_mut(|paths| paths.push(path.clone()));
    Ok(Label { path, stays_on_its_thread: PhantomData })
}

fn current_path() -> Option<Arc<str>> {
    PATHS.with_borrow(|paths| paths.last().cloned())
}

impl Drop for Label {
    fn drop(&mut self) {
        // A thread that is ending may have dropped the list already.
        let _ =
            PATHS.try_with(|paths| paths.borrow_mut().retain(|own| !Arc::ptr_eq(own, &self.path)));
    }
}
