//! Writes a lowered program as a model: drops what is dead, names the rest, and emits it.

mod emit;
mod liveness;
mod names;
mod options;
mod splice;

use std::collections::HashSet;

use emit::Port;
pub use options::BuildOptions;

use crate::error::{Result, ensure};
use crate::graph::{Op, Var};
use crate::lower::{Program, lower};
use crate::proto::{ModelProto, StringStringEntryProto};

/// The model that computes named tensors from named arguments.
pub(crate) fn export(
    inputs: &[(String, &Var)],
    outputs: &[(String, &Var)],
    options: &BuildOptions,
) -> Result<ModelProto> {
    check(inputs, outputs)?;
    let program =
        lower(inputs, &outputs.iter().map(|(_, var)| *var).collect::<Vec<_>>(), options.target)?;
    let ports = |named: &[(String, &Var)], values: &[_]| -> Vec<_> {
        named
            .iter()
            .zip(values)
            .map(|((name, var), &value)| Port {
                name: name.clone(),
                value,
                shape: Some(var.shape().clone()),
            })
            .collect()
    };
    let (inputs, outputs) =
        (ports(inputs, &program.main().parameters), ports(outputs, &program.main().results));
    let mut model = emit::model(&program, &inputs, &outputs, false)?;
    let entry = |(key, value): (&String, &String)| StringStringEntryProto {
        key: Some(key.clone()),
        value: Some(value.clone()),
    };
    model.metadata_props = options.metadata.iter().map(entry).collect();
    Ok(model)
}

/// The model of a program whose parameters take tensors of their rank and of any size.
pub(crate) fn export_for_any_size(program: &Program) -> Result<ModelProto> {
    let ports = |prefix: &str, values: &[_]| -> Vec<_> {
        let port = |(position, &value)| Port {
            name: format!("{prefix}{position}"),
            value,
            shape: program[value].shape.as_ref().map(emit::rank_of),
        };
        values.iter().enumerate().map(port).collect()
    };
    emit::model(
        program,
        &ports("x", &program.main().parameters),
        &ports("y", &program.main().results),
        true,
    )
}

fn check(inputs: &[(String, &Var)], outputs: &[(String, &Var)]) -> Result<()> {
    ensure!(!outputs.is_empty(), Build, "a model needs at least one output");
    outputs.iter().try_for_each(|(_, var)| var.check_in_scope())?;
    let mut names = HashSet::new();
    for (name, _) in inputs.iter().chain(outputs) {
        ensure!(
            names.insert(name),
            Build,
            "two tensors among the inputs and outputs are named {name:?}"
        );
    }
    let mut arguments = HashSet::new();
    for (name, var) in inputs {
        ensure!(
            matches!(var.op(), Op::Argument { .. }),
            Build,
            "input {name:?} is a value or a result; only an array made by `argument` can be an input"
        );
        ensure!(
            arguments.insert(var.id()),
            Build,
            "input {name:?} is the same argument as an earlier input"
        );
    }
    Ok(())
}
