//! A model's inputs, and the model that computes arrays from them.

use std::collections::HashSet;
use std::panic::Location;

use super::schema::schema_json;
use super::{Array, DType, SCHEMA_KEY, call};
use crate::error::{Result, ensure};
use crate::export::{BuildOptions, export};
use crate::graph::{Var, walk};
use crate::proto::ModelProto;
use crate::shape::{Dim, Dims, Shape, Size};

/// A lazy array that stands for an input of a model. [`build`] gives it its name.
///
/// Fails if a size's name is empty, or if the known sizes overflow.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 4], DType::FLOAT32)?;
/// assert_eq!(x.sum(1)?.shape(), &shape!["N"]);
/// # Ok::<(), ox::Error>(())
/// ```
#[track_caller]
pub fn argument(shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
    argument_with_origin(shape, dtype, Location::caller())
}

/// Like [`argument`], for a tool whose users should be told of a place in their own source when
/// an argument is missing from a build.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument_with_origin([3], DType::INT8, "rules.txt, line 7")?;
/// let error = build::<&str>([], [("y", &x)]).unwrap_err();
/// assert!(error.to_string().contains("rules.txt, line 7"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn argument_with_origin(
    shape: impl Into<Shape>,
    dtype: DType,
    origin: impl std::fmt::Display,
) -> Result<Array> {
    let shape = shape.into();
    call("argument", &[], || {
        ensure!(
            !shape.contains(&Dim::from("")),
            Shape,
            "the name of a size is empty; an anonymous size is None"
        );
        let origin = format!("the argument of shape {shape} and dtype {dtype} made at {origin}");
        let dims = Dims::of_shape(&shape).resolved(|_| Size::fresh());
        Array::of_tensors(dtype, |element| {
            dims.check_size(element.width()).map(|()| Var::argument(element, dims.clone(), &origin))
        })
    })
}

/// The model that computes `outputs` from `inputs`, with their names and in their order.
///
/// A dtype with several fields becomes several tensors, such as `x_values` and `x_null`, and the
/// metadata entry `ndonnx_schema` gives each array's dtype.
///
/// The same expression always gives the same bytes. Fails if a name is empty or used twice, an input
/// is not an [`argument`], or an output depends on an argument that is not among the inputs.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N"], DType::FLOAT32)?;
/// let model = build([("x", &x)], [("y", &(&x * 2.0))])?;
/// assert_eq!(model.graph.unwrap().node[0].op_type(), "Mul");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn build<'a, Name: AsRef<str>>(
    inputs: impl IntoIterator<Item = (Name, &'a Array)>,
    outputs: impl IntoIterator<Item = (Name, &'a Array)>,
) -> Result<ModelProto> {
    build_with(inputs, outputs, &BuildOptions::default())
}

/// Like [`build`], with options. It also fails if the opset is unsupported or lacks an operator,
/// or if the runtime cannot run one of the functions.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N"], DType::FLOAT32)?;
/// let model = build_with([("x", &x)], [("y", &x.sqrt()?)], &BuildOptions::new().opset(22))?;
/// assert_eq!(model.opset_import[0].version(), 22);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn build_with<'a, Name: AsRef<str>>(
    inputs: impl IntoIterator<Item = (Name, &'a Array)>,
    outputs: impl IntoIterator<Item = (Name, &'a Array)>,
    options: &BuildOptions,
) -> Result<ModelProto> {
    let owned = |(name, array): (Name, &'a Array)| (name.as_ref().to_owned(), array);
    build_named(
        inputs.into_iter().map(owned).collect(),
        outputs.into_iter().map(owned).collect(),
        options,
    )
    .map_err(|error| error.context("build"))
}

type Named<'a> = Vec<(String, &'a Array)>;

fn build_named<'a>(
    mut inputs: Named<'a>,
    mut outputs: Named<'a>,
    options: &BuildOptions,
) -> Result<ModelProto> {
    let prefixes = [options.input_prefix.as_str(), &options.output_prefix];
    let mut names = HashSet::new();
    for (arrays, prefix) in [&mut inputs, &mut outputs].into_iter().zip(prefixes) {
        for (name, _) in arrays {
            ensure!(!name.is_empty(), Build, "the name of an input or output is empty");
            name.insert_str(0, prefix);
            ensure!(names.insert(name.clone()), Build, "the name {name:?} is given twice");
        }
    }
    ensure!(
        !options.metadata.contains_key(SCHEMA_KEY),
        Build,
        "the metadata key {SCHEMA_KEY:?} is the library's own"
    );
    let (mut results, mut seen) = (tensors(&outputs), HashSet::new());
    // An inlined model gives an array both whole and tensor by tensor.
    results.retain(|(name, var)| seen.insert((name.clone(), var.id())));
    if options.drop_unused {
        let used: HashSet<_> = walk(&results.iter().map(|(_, var)| *var).collect::<Vec<_>>())
            .into_iter()
            .map(Var::id)
            .collect();
        inputs.retain(|(_, array)| array.vars.iter().any(|var| used.contains(&var.id())));
    }
    let dtypes = [&inputs, &outputs]
        .map(|arrays| arrays.iter().map(|(name, array)| (name.as_str(), array.dtype())).collect());
    let options = options.clone().metadata(SCHEMA_KEY, schema_json(dtypes, prefixes));
    export(&tensors(&inputs), &results, &options)
}

fn tensors<'a>(arrays: &Named<'a>) -> Vec<(String, &'a Var)> {
    let of_array = |(name, array): &(String, &'a Array)| {
        let names: Vec<_> = array
            .dtype
            .tensors()
            .into_iter()
            .map(|(suffix, _)| format!("{name}{suffix}"))
            .collect();
        names.into_iter().zip(&array.vars)
    };
    arrays.iter().flat_map(of_array).collect()
}
