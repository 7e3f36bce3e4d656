//! Models written by hand, run on the runtime that the search finds.

#[cfg(unix)]
mod process;
mod providers;

use std::sync::Barrier;
use std::thread;

use super::{LoadedModel, info, run_cached};
use crate::element::ElementType::{self, *};
use crate::element::with_type;
use crate::error::ErrorKind;
use crate::proto::{
    GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto, TypeProto, ValueInfoProto,
    type_proto,
};
use crate::runtime::{Feed, Limits, SessionOptions};
use crate::tensor::Tensor;

/// A model of any ranks. Each node is written as `output = Operator inputs`.
fn model(
    inputs: &[(&str, ElementType)],
    constants: &[TensorProto],
    nodes: &[&str],
    outputs: &[&str],
) -> ModelProto {
    let untyped = |name: &str| ValueInfoProto { name: Some(name.into()), ..Default::default() };
    let typed = |&(name, element): &(&str, ElementType)| {
        let tensor = type_proto::Tensor { elem_type: Some(element.code()), shape: None };
        let value = Some(type_proto::Value::TensorType(tensor));
        ValueInfoProto { r#type: Some(TypeProto { value, ..Default::default() }), ..untyped(name) }
    };
    let node = |text: &&str| {
        let words: Vec<_> = text.split(' ').map(String::from).collect();
        let (output, op_type, input) =
            (words[..1].into(), Some(words[2].clone()), words[3..].into());
        NodeProto { output, op_type, input, ..Default::default() }
    };
    let graph = GraphProto {
        input: inputs.iter().map(typed).collect(),
        initializer: constants.into(),
        node: nodes.iter().map(node).collect(),
        output: outputs.iter().map(|name| untyped(name)).collect(),
        ..Default::default()
    };
    ModelProto {
        ir_version: Some(10),
        opset_import: vec![OperatorSetIdProto { domain: None, version: Some(21) }],
        graph: Some(graph),
        ..Default::default()
    }
}

fn load(model: &ModelProto) -> LoadedModel {
    LoadedModel::load(&model.to_bytes().unwrap(), &SessionOptions::default()).unwrap()
}

impl LoadedModel {
    fn run_all(&self, inputs: &[(&str, &Tensor)]) -> crate::error::Result<Vec<Tensor>> {
        let feeds = Vec::from_iter(inputs.iter().map(|&(_, tensor)| Feed::Tensor(tensor.clone())));
        let named = Vec::from_iter(inputs.iter().map(|&(name, _)| name).zip(&feeds));
        let all = Vec::from_iter(0..self.outputs.len());
        Ok(self.run(&named, &all, &Limits::default())?.into_vec())
    }
}

fn subtraction() -> ModelProto {
    model(&[("b", I32), ("a", I32)], &[], &["y = Sub b a"], &["y"])
}

#[test]
fn every_type_and_rank_goes_in_and_out() {
    for element in ElementType::ALL {
        let model = load(&model(&[("x", element)], &[], &["y = Transpose x"], &["y"]));
        for shape in [&[][..], &[0], &[2, 3], &[3, 0], &[1, 1, 2, 1, 1, 1, 3]] {
            let numbers = (0..shape.iter().product::<usize>() as i64).map(|item| item % 5);
            let x = match element {
                Utf8 => {
                    let words = ["a\0b", "", "né 日本", "\0", "longer than a short string"];
                    Tensor::new(shape, numbers.map(|i| words[i as usize].to_owned()).collect())
                }
                _ => Tensor::new(shape, numbers.collect()).cast(element).unwrap(),
            };
            let reversed: Vec<_> = (0..shape.len()).rev().collect();
            let expected = x.transpose(&reversed).unwrap();
            assert!(model.run_all(&[("x", &x)]).unwrap() == [expected], "{element} {shape:?}");
        }
    }
}

#[test]
fn an_output_that_is_an_input_shares_and_keeps_its_memory() {
    for element in [F32, Bool] {
        let model = load(&model(&[("x", element)], &[], &[], &["x"]));
        let make = || Tensor::vector(vec![1_i64; 1 << 20]).cast(element).unwrap();
        let x = make();
        let address = x.memory().unwrap().as_ptr();
        let y = model.run_all(&[("x", &x)]).unwrap().remove(0);
        drop((x, model));
        let _reuses_freed_memory =
            with_type!(element, T => Tensor::vector(vec![T::default(); 1 << 20]));
        assert_eq!(y.memory().unwrap().as_ptr(), address);
        assert!(y == make());
    }
}

#[test]
fn an_output_that_is_an_initializer_outlives_its_session() {
    let weights = Tensor::vector((0..100_000).collect::<Vec<i32>>());
    let constants = [weights.to_proto("w".into()).unwrap()];
    let model = load(&model(&[], &constants, &["v = Identity w"], &["w", "v"]));
    let (first, second) = (model.run_all(&[]).unwrap(), model.run_all(&[]).unwrap());
    drop(model);
    for (first, second) in first.iter().zip(&second) {
        assert_ne!(first.items::<i32>().as_ptr(), second.items::<i32>().as_ptr());
        assert!(*first == weights && *second == weights);
    }
}

#[test]
fn any_nonzero_byte_is_true() {
    let mut flags = Tensor::vector(vec![false; 3]).to_proto("y".into()).unwrap();
    flags.raw_data = Some(vec![0, 2, 1].into());
    let outputs = load(&model(&[], &[flags], &[], &["y"])).run_all(&[]).unwrap();
    assert_eq!(outputs[0].memory().unwrap(), [0, 1, 1]);
}

#[test]
fn threads_share_a_session_and_inputs_may_be_compact() {
    let (model, start) = (&load(&subtraction()), &Barrier::new(4));
    thread::scope(|scope| {
        for a in 0..4 {
            scope.spawn(move || {
                start.wait();
                for b in 0..200 {
                    let fill = Tensor::scalar(b).broadcast_to(&[3]);
                    let y = model.run_all(&[("a", &Tensor::scalar(a)), ("b", &fill)]).unwrap();
                    assert_eq!(y[0].items::<i32>(), [b - a; 3]);
                }
            });
        }
    });
}

#[test]
fn a_cached_model_is_made_once_and_takes_inputs_in_order() {
    let inputs = [Tensor::scalar(7), Tensor::scalar(2)];
    let first = run_cached(1, || Ok(subtraction()), &inputs).unwrap();
    let second = run_cached(1, || unreachable!(), &inputs).unwrap();
    assert!(first == [Tensor::scalar(5)] && second == first);
    let error = run_cached(1, || unreachable!(), &inputs[..1]).err().unwrap();
    assert!(error.to_string().contains("takes 2 inputs, but got 1"), "{error}");
}

#[test]
fn failed_runs_name_their_cause() {
    let (one, float) = (&Tensor::scalar(1), &Tensor::scalar(1.0));
    let (two, three) = (&Tensor::vector(vec![0; 2]), &Tensor::vector(vec![0; 3]));
    let sequence = model(&[("a", I32)], &[], &["y = SequenceConstruct a"], &["y"]);
    let fill = model(&[("a", I64)], &[], &["y = ConstantOfShape a"], &["y"]);
    let huge = &Tensor::vector(vec![1_i64 << 58]);
    for (model, inputs, kind, cause) in [
        (subtraction(), vec![("a", one)], ErrorKind::Runtime, "Missing Input: b"),
        (subtraction(), vec![("a", one), ("other", one)], ErrorKind::Runtime, "other"),
        (subtraction(), vec![("a", one), ("b\0", one)], ErrorKind::Value, "NUL"),
        (subtraction(), vec![("a", one), ("b", float)], ErrorKind::Runtime, "double"),
        (subtraction(), vec![("a", two), ("b", three)], ErrorKind::Runtime, "broadcast"),
        (sequence, vec![("a", one)], ErrorKind::DType, "output \"y\": it is not a tensor"),
        (fill.clone(), vec![("a", huge)], ErrorKind::Memory, "alloc"),
    ] {
        let error = load(&model).run_all(&inputs).err().expect(cause);
        assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
    }
    let error = run_cached(2, || Ok(fill), std::slice::from_ref(huge)).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Memory, "{error}");
}

#[test]
fn options_are_applied_or_refused() {
    let bytes = subtraction().to_bytes().unwrap();
    let default = SessionOptions::default;
    let (a, b) = (Tensor::scalar(1), Tensor::scalar(3));
    let providers = default().providers(info().unwrap().providers);
    for options in
        [default().optimize(false), default().threads(1), default().threads(3), providers]
    {
        let y =
            LoadedModel::load(&bytes, &options).unwrap().run_all(&[("a", &a), ("b", &b)]).unwrap();
        assert_eq!(y[0].items::<i32>(), [2]);
    }
    for (bytes, options, cause) in [
        (&bytes[..], default().providers(["Abacus"]), "\"Abacus\" is not available"),
        (&bytes[..], default().providers(["CPUExecutionProvider", ""]), "CPUExecutionProvider"),
        (&bytes[..], default().threads(usize::MAX), "exceed the limit"),
        (&bytes[..bytes.len() / 2], default(), "protobuf"),
        (&[], default(), "ONNX Runtime: "),
    ] {
        let error = LoadedModel::load(bytes, &options).err().expect(cause);
        assert!(error.to_string().contains(cause), "{error}");
    }
}
