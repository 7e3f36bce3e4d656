//! Seeded random models, and ways to write the same graph differently.

use fastrand::Rng;
use onnxarray::proto::attribute_proto::AttributeType;
use onnxarray::proto::*;

pub(crate) fn info(name: &str) -> ValueInfoProto {
    let tensor = type_proto::Tensor { elem_type: Some(1), shape: None };
    let r#type = TypeProto { value: Some(type_proto::Value::TensorType(tensor)), denotation: None };
    ValueInfoProto { name: Some(name.into()), r#type: Some(r#type), ..Default::default() }
}

pub(crate) fn node(operator: &str, inputs: &[&str], output: &str) -> NodeProto {
    let input = inputs.iter().map(|&name| name.into()).collect();
    NodeProto {
        op_type: Some(operator.into()),
        input,
        output: vec![output.into()],
        ..Default::default()
    }
}

pub(crate) fn weight(name: &str, item: f32) -> TensorProto {
    TensorProto {
        name: Some(name.into()),
        data_type: Some(1),
        float_data: vec![item],
        ..Default::default()
    }
}

pub(crate) fn body(name: &str, graph: GraphProto) -> AttributeProto {
    let r#type = Some(AttributeType::Graph as i32);
    AttributeProto { name: Some(name.into()), r#type, g: Some(graph), ..Default::default() }
}

pub(crate) fn model_of(graph: GraphProto) -> ModelProto {
    let opset = OperatorSetIdProto { domain: None, version: Some(21) };
    ModelProto {
        ir_version: Some(10),
        opset_import: vec![opset],
        graph: Some(graph),
        ..Default::default()
    }
}

/// A model of few operators, so that it is full of lookalikes, with nested bodies. With
/// `dead_nodes`, some results are never used.
pub(crate) fn random_model(rng: &mut Rng, size: usize, dead_nodes: bool) -> ModelProto {
    let graph =
        Generator { rng, dead_nodes, count: 0 }.graph(vec!["x".into(), "y".into()], size, 2);
    model_of(GraphProto { input: vec![info("x"), info("y")], ..graph })
}

struct Generator<'a> {
    rng: &'a mut Rng,
    dead_nodes: bool,
    count: usize,
}

impl Generator<'_> {
    fn graph(&mut self, mut visible: Vec<String>, size: usize, depth: usize) -> GraphProto {
        let (mut graph, mut unread) = (GraphProto::default(), Vec::new());
        for _ in 0..size {
            self.count += 1;
            let (result, constant) = (format!("t{}", self.count), format!("c{}", self.count));
            let mut pick = || &*visible[visible.len() - 1 - self.rng.usize(..visible.len().min(5))];
            let (a, b) = (pick(), pick());
            let mut next = node(["Relu", "Neg"][self.rng.usize(..2)], &[a], &result);
            match self.rng.usize(..12) {
                0..4 => next = node(["Add", "Mul"][self.rng.usize(..2)], &[a, b], &result),
                4..6 => {
                    graph.initializer.push(weight(&constant, self.rng.u8(..3).into()));
                    next = node("Add", &[a, &constant], &result);
                }
                6 if depth > 0 => {
                    next = node("If", &[a], &result);
                    let branch = |name| body(name, self.graph(visible.clone(), 4, depth - 1));
                    next.attribute = ["then_branch", "else_branch"].map(branch).into();
                }
                _ => {}
            }
            unread.retain(|name| !next.input.contains(name));
            unread.push(result.clone());
            visible.push(result);
            graph.node.push(next);
        }
        let kept = if self.dead_nodes { &unread[..1] } else { &unread[..] };
        let result = if depth == 2 { "result".into() } else { format!("r{}", self.count) };
        self.count += 1;
        graph.node.push(node("Sum", &kept.iter().map(String::as_str).collect::<Vec<_>>(), &result));
        GraphProto { output: vec![info(&result)], ..graph }
    }
}

/// Calls `visit` on a graph and on all bodies in it.
pub(crate) fn each_graph(graph: &mut GraphProto, visit: &mut impl FnMut(&mut GraphProto)) {
    visit(graph);
    let attributes = graph.node.iter_mut().flat_map(|node| &mut node.attribute);
    attributes.flat_map(|attribute| &mut attribute.g).for_each(|body| each_graph(body, visit));
}

/// The same graph in another order, with other inner names and another encoding of its weights.
pub(crate) fn scrambled(rng: &mut Rng, model: &ModelProto) -> ModelProto {
    let (mut model, mut names) = (model.clone(), std::collections::HashMap::new());
    each_graph(model.graph.as_mut().unwrap(), &mut |graph| {
        graph.name = Some(format!("g{}", rng.u64(..)));
        rng.shuffle(&mut graph.node);
        rng.shuffle(&mut graph.initializer);
        for node in &mut graph.node {
            rng.shuffle(&mut node.attribute);
            node.name = rng.bool().then(|| format!("n{}", rng.u64(..)));
        }
        for tensor in
            graph.initializer.iter_mut().filter(|tensor| tensor.raw_data.is_none() && rng.bool())
        {
            tensor.raw_data =
                Some(tensor.float_data.drain(..).flat_map(f32::to_le_bytes).collect());
        }
        let of_nodes =
            graph.node.iter_mut().flat_map(|node| node.input.iter_mut().chain(&mut node.output));
        let of_weights = graph.initializer.iter_mut().flat_map(|tensor| &mut tensor.name);
        for name in of_nodes
            .chain(of_weights)
            .chain(graph.output.iter_mut().flat_map(|info| &mut info.name))
        {
            if !["x", "y", "result"].contains(&name.as_str()) {
                *name = names
                    .entry(name.clone())
                    .or_insert_with(|| format!("v{}", rng.u64(..)))
                    .clone();
            }
        }
    });
    model
}
