//! Takes a trace through every form to a model: closes it, simplifies, lowers, legalizes and emits.

mod emit;
mod names;
mod options;
mod outline;
mod splice;

use std::collections::HashSet;

use emit::Declaration;
pub use options::BuildOptions;

use crate::error::{Result, ensure};
use crate::graph::{Function, Op, Var};
use crate::legalize::legalize;
use crate::lower::lower;
use crate::passes::simplify;
use crate::program::{Data, Program, Target, ValueId};
use crate::proto::{ModelProto, StringStringEntryProto};

/// The model that computes named tensors from named arguments.
pub(crate) fn export(
    inputs: &[(String, &Var)],
    outputs: &[(String, &Var)],
    options: &BuildOptions,
) -> Result<ModelProto> {
    check(inputs, outputs)?;
    options.target.check()?;
    let [parameters, results] =
        [inputs, outputs].map(|named| Vec::from_iter(named.iter().map(|(_, var)| *var)));
    let function = simplify(Function::close(&parameters, &results), options.target.math);
    let names: Vec<_> = inputs.iter().map(|(name, _)| name.as_str()).collect();
    let program = compile(function, &names, options.target, Data::Stored)?;
    let declared = |named: &[(String, &Var)]| {
        let declaration = |(name, var): &(String, &Var)| Declaration {
            name: name.clone(),
            dims: Some(var.dims().clone()),
        };
        named.iter().map(declaration).collect()
    };
    let mut model = emit::model(program, declared(inputs), declared(outputs))?;
    let entry = |(key, value): (&String, &String)| StringStringEntryProto {
        key: Some(key.clone()),
        value: Some(value.clone()),
    };
    model.metadata_props = options.metadata.iter().map(entry).collect();
    Ok(model)
}

/// The program that computes tensors from constants, which become its parameters. It is not
/// simplified: that would cost an eager call more than it saves.
pub(crate) fn program_of_values(function: Function) -> Result<Program> {
    compile(function, &[], Target::default(), Data::Fed)
}

/// The model of such a program, whose parameters take tensors of their rank and of any size.
pub(crate) fn export_for_any_size(program: Program) -> Result<ModelProto> {
    let declared = |prefix: &str, values: &[ValueId]| {
        let declaration = |(position, &value): (usize, &ValueId)| Declaration {
            name: format!("{prefix}{position}"),
            dims: program[value].dims.clone(),
        };
        values.iter().enumerate().map(declaration).collect()
    };
    let (inputs, outputs) =
        (declared("x", &program.main().parameters), declared("y", &program.main().results));
    emit::model(program, inputs, outputs)
}

fn compile(function: Function, names: &[&str], mut target: Target, data: Data) -> Result<Program> {
    for node in function.nested_nodes() {
        let Op::Raw(raw) = &node.op else { continue };
        let (name, needed, opset) =
            (&raw.fragment.name, raw.fragment.imports.opset(), target.opset);
        ensure!(
            needed <= opset || !target.is_chosen,
            Build,
            "{name} needs opset {needed} or later, not {opset}"
        );
        target.opset = opset.max(needed);
    }
    let program = lower(&function, names, target, data)?;
    drop(function);
    legalize(program)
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
