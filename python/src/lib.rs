//! The native part of the Python package: conversion and Python's protocols, with no array logic.
//!
//! Each module named in `modules!` becomes `onnxarray._native.<name>`, and has its stub in
//! `onnxarray/_native/<name>.pyi`.
#![allow(unexpected_cfgs, reason = "PyO3's macros name a platform that this compiler lacks")]

use pyo3::prelude::*;

/// Lists the functions and classes that a module gives to Python.
macro_rules! exports {
    ($($function:ident),* $(,)? $(; $($class:ty),+)?) => {
        pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($function, module)?)?;)*
            $($(module.add_class::<$class>()?;)+)?
            Ok(())
        }
    };
}

mod array;
mod callback;
mod checkpoint;
mod complex;
mod control;
mod creation;
mod custom;
mod data;
mod data_types;
mod dtype;
mod dtypes;
mod elementwise;
mod embedding;
mod error;
mod extra;
mod extra_statistics;
mod fft;
mod gil;
mod graph;
mod index;
mod interrupt;
mod linalg;
mod linear_algebra;
mod manipulation;
mod model;
mod model_runs;
mod nn;
mod operand;
mod operators;
mod parameters;
mod random;
mod searching;
mod session;
mod sizes;
mod special;
mod statistics;
mod transforms;
mod trees;

/// What every module of functions needs.
mod prelude {
    pub(crate) use onnxarray as ox;
    pub(crate) use pyo3::prelude::*;

    pub(crate) use crate::array::Array;
    pub(crate) use crate::dtype::DType;
    pub(crate) use crate::error::OrRaise;
    pub(crate) use crate::gil::{compute, detached};
    pub(crate) use crate::operand::{Data, Operand};
    pub(crate) use crate::parameters::{Axes, Device, Sizes, Tuple};
}

#[pymodule]
fn _native(package: &Bound<'_, PyModule>) -> PyResult<()> {
    macro_rules! modules {
        ($($name:ident,)+) => { $(add_module(package, stringify!($name), $name::register)?;)+ };
    }
    modules! {
        array,
        checkpoint,
        complex,
        control,
        creation,
        custom,
        data,
        data_types,
        dtype,
        dtypes,
        elementwise,
        embedding,
        extra,
        extra_statistics,
        fft,
        graph,
        linalg,
        linear_algebra,
        manipulation,
        model,
        model_runs,
        nn,
        random,
        searching,
        session,
        sizes,
        special,
        statistics,
        transforms,
        trees,
    }
    package.add("__version__", env!("CARGO_PKG_VERSION"))
}

fn add_module(
    package: &Bound<'_, PyModule>,
    name: &str,
    register: fn(&Bound<'_, PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let (py, path) = (package.py(), format!("onnxarray._native.{name}"));
    let module = PyModule::new(py, &path)?;
    register(&module)?;
    // An extension has no folder for `import` to search.
    py.import("sys")?.getattr("modules")?.set_item(path, &module)?;
    package.add(name, module)
}
