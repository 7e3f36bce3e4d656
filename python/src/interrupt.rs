//! Ctrl-C during a run. Python handles signals on its main thread, and only between instructions.

use std::cell::{Cell, RefCell};

use pyo3::types::IntoPyDict;

use crate::prelude::*;

thread_local! {
    static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) };
    /// What a signal's handler raised during the present call of the library.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Lets Ctrl-C stop the runs that follow, if this is the main thread.
pub(crate) fn listen(py: Python<'_>) -> PyResult<()> {
    if IS_MAIN.get().is_none() {
        let threading = py.import("threading")?;
        let main = threading.call_method0("main_thread")?.getattr("ident")?;
        IS_MAIN.set(Some(main.eq(threading.call_method0("get_ident")?)?));
    }
    if IS_MAIN.get() == Some(true) {
        ox::stop_on_interrupt(run_handlers);
    }
    Ok(())
}

/// Once a handler has raised, each further run of the same call fails.
fn run_handlers() -> ox::Result<()> {
    match take_raised().or_else(|| Python::attach(|py| py.check_signals()).err()) {
        Some(raised) => {
            RAISED.set(Some(raised));
            Err(ox::Error::new(ox::ErrorKind::Cancelled, "the run was interrupted"))
        }
        None => Ok(()),
    }
}

/// The exception that is to be raised in place of whatever the library returns.
pub(crate) fn take_raised() -> Option<PyErr> {
    RAISED.take()
}

/// The thread that forks is the child's main thread.
pub(crate) fn watch_forks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    #[pyfunction]
    fn become_main() {
        IS_MAIN.set(Some(true));
    }
    if let Ok(register) = module.py().import("os")?.getattr("register_at_fork") {
        let hook = [("after_in_child", wrap_pyfunction!(become_main, module)?)];
        register.call((), Some(&hook.into_py_dict(module.py())?))?;
    }
    Ok(())
}
