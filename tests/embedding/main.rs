//! Control flow, raw operators, inlining, labels and transforms.

#![cfg(feature = "runtime")]

mod claims;
mod control;
mod labels;
mod raw;
mod scopes;
mod transforms;
mod trees;

use onnxarray::proto::{GraphProto, ModelProto};
use onnxarray::{Array, Dim, Result, Session, Shape, argument, build};

/// The model of a function of arguments `x0`, `x1`… with outputs `y0`, `y1`….
fn model_of(arguments: &[Array], outputs: &[Array]) -> Result<ModelProto> {
    build(named("x", arguments), named("y", outputs))
}

fn named<'a>(prefix: &str, arrays: &'a [Array]) -> Vec<(String, &'a Array)> {
    arrays.iter().enumerate().map(|(i, array)| (format!("{prefix}{i}"), array)).collect()
}

fn run(model: &ModelProto, values: &[Array]) -> Result<Vec<Array>> {
    Ok(Session::new(model)?.run(named("x", values))?.into_values().collect())
}

/// Checks a function eagerly, and exported with fixed and with named sizes.
#[track_caller]
fn check(function: impl Fn(&[Array]) -> Result<Vec<Array>>, values: &[Array], expected: &[Array]) {
    let exported = |dim: fn(&Dim) -> Dim| {
        let like = |x: &Array| argument(x.shape().iter().map(dim).collect::<Shape>(), x.dtype());
        let arguments = values.iter().map(like).collect::<Result<Vec<_>>>()?;
        run(&model_of(&arguments, &function(&arguments)?)?, values)
    };
    let paths = [
        ("eager", function(values)),
        ("fixed", exported(Dim::clone)),
        ("named", exported(|dim| format!("size{dim}").as_str().into())),
    ];
    for (path, results) in paths {
        assert_eq!(shown(&results.expect(path)), shown(expected), "{path}");
    }
}

fn shown(arrays: &[Array]) -> Vec<String> {
    arrays.iter().map(|array| format!("{} {} {array}", array.dtype(), array.shape())).collect()
}

/// The operators of a graph, with those of each subgraph in brackets.
fn outline(model: &ModelProto) -> String {
    fn of(graph: &GraphProto) -> String {
        let nodes = graph.node.iter().map(|node| {
            let bodies = node.attribute.iter().filter_map(|attribute| attribute.g.as_ref());
            bodies.fold(node.op_type().to_owned(), |text, body| format!("{text}[{}]", of(body)))
        });
        nodes.collect::<Vec<_>>().join(" ")
    }
    of(model.graph.as_ref().unwrap())
}

/// Makes a vector of arrays from literals.
macro_rules! arrays {
    ($($items:expr),* $(,)?) => { [$(onnxarray::asarray($items).unwrap()),*] };
}

use arrays;
