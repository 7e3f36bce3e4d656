//! The tools that read and rewrite any model. `onnxarray/model/` wraps all of it.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

use onnxarray::model;
use onnxarray::proto::ModelProto;
use pyo3::exceptions::PyValueError;
use serde::Serialize;

use crate::graph::{Model, deliver};
use crate::prelude::*;

/// A model whose structure is checked while its file's name is still known.
pub(crate) struct Checked(pub(crate) ModelProto);

impl FromPyObject<'_, '_> for Checked {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Model(loaded) = object.extract()?;
        let path = object.extract::<PathBuf>().ok();
        let locate = |error: ox::Error| match &path {
            Some(path) => ox::Error::new(error.kind(), format!("{path:?}: {error}")),
            None => error,
        };
        detached(|| model::validate(&loaded).map_err(locate))?;
        Ok(Self(loaded))
    }
}

/// A report as JSON and as text.
pub(crate) type Report = (String, String);

pub(crate) fn report(found: impl Serialize + Display) -> PyResult<Report> {
    let json =
        serde_json::to_string(&found).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    Ok((json, found.to_string()))
}

fn borrow(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

#[pyfunction]
fn validate(_model: Checked) {}

#[pyfunction]
fn save(model: Model, path: PathBuf, external_data: bool) -> PyResult<()> {
    detached(
        || if external_data { model.0.save_with_external_data(path) } else { model.0.save(path) },
    )
}

#[pyfunction]
fn inspect(model: Checked) -> PyResult<Report> {
    report(detached(|| model::inspect(&model.0))?)
}

#[pyfunction]
fn to_text(model: Checked) -> PyResult<String> {
    detached(|| model::to_text(&model.0))
}

#[pyfunction]
fn diff(first: Checked, second: Checked) -> PyResult<Report> {
    report(detached(|| model::diff(&first.0, &second.0))?)
}

#[pyfunction]
fn canonicalize(model: Checked, path: Option<PathBuf>) -> PyResult<Vec<u8>> {
    detached(|| deliver(&model::canonicalize(&model.0)?, path))
}

#[pyfunction]
fn infer_types(model: Checked, path: Option<PathBuf>) -> PyResult<Vec<u8>> {
    detached(|| deliver(&model::infer_types(&model.0)?, path))
}

/// A model, and whether the runtime is to infer its types first.
#[derive(FromPyObject)]
struct Typed(Checked, bool);

impl Typed {
    fn get(self) -> PyResult<ModelProto> {
        let Self(Checked(loaded), infer) = self;
        match infer.then(|| detached(|| model::infer_types(&loaded))) {
            Some(Ok(typed)) => return Ok(typed),
            Some(Err(cause)) => Python::attach(|py| {
                let message = format!("types and shapes are not inferred: {cause}");
                py.import("warnings")?.call_method1("warn", (message, py.None(), 2)).map(drop)
            })?,
            None => {}
        }
        Ok(loaded)
    }
}

#[pyfunction]
fn expose(model: Typed, names: Vec<String>, path: Option<PathBuf>) -> PyResult<Vec<u8>> {
    let typed = model.get()?;
    detached(|| deliver(&model::expose(&typed, &borrow(&names))?, path))
}

#[pyfunction]
fn extract(
    model: Typed,
    inputs: Vec<String>,
    outputs: Vec<String>,
    path: Option<PathBuf>,
) -> PyResult<Vec<u8>> {
    let typed = model.get()?;
    detached(|| deliver(&model::extract(&typed, &borrow(&inputs), &borrow(&outputs))?, path))
}

#[pyfunction]
fn subgraphs(model: Typed, folder: Option<PathBuf>) -> PyResult<Vec<(String, Vec<u8>)>> {
    let typed = model.get()?;
    detached(|| {
        let bodies = match folder {
            Some(folder) => model::save_subgraphs(&typed, folder)?,
            None => model::subgraphs(&typed)?,
        };
        bodies.into_iter().map(|body| Ok((body.file_name, body.model.to_bytes()?))).collect()
    })
}

#[pyfunction]
fn draw(model: Typed, path: PathBuf) -> PyResult<()> {
    let typed = model.get()?;
    detached(|| model::draw(&typed, path))
}

#[pyfunction]
fn picture(model: Typed, as_dot: bool) -> PyResult<String> {
    let typed = model.get()?;
    detached(|| if as_dot { model::to_dot(&typed) } else { model::to_svg(&typed) })
}

#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>, python: PathBuf) -> u8 {
    py.detach(|| onnxarray_cli::main(arguments, Some(&python)))
}

exports!(
    canonicalize,
    command,
    diff,
    draw,
    expose,
    extract,
    infer_types,
    inspect,
    picture,
    save,
    subgraphs,
    to_text,
    validate
);
