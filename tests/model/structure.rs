//! Properties of `canonicalize` and `diff`.

use fastrand::Rng;
use onnxarray::model::{self, DifferenceKind};
use onnxarray::proto::{GraphProto, ModelProto};

use crate::generate::{body, each_graph, info, model_of, node, random_model, scrambled, weight};

fn canonical_bytes(model: &ModelProto) -> Vec<u8> {
    model::canonicalize(model).unwrap().to_bytes().unwrap()
}

#[test]
fn the_same_graph_gives_the_same_bytes_and_no_difference() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let original = random_model(rng, 20, seed % 2 == 0);
        let (other, canonical) =
            (scrambled(rng, &original), model::canonicalize(&original).unwrap());
        assert!(canonical_bytes(&other) == canonical.to_bytes().unwrap(), "seed {seed}");
        assert!(canonical_bytes(&canonical) == canonical.to_bytes().unwrap(), "seed {seed}");
        assert_eq!(model::diff(&other, &canonical).unwrap().differences, [], "seed {seed}");
        let [before, after] = [&original, &canonical].map(|model| model::inspect(model).unwrap());
        assert_eq!((before.operators, before.weight_bytes), (after.operators, after.weight_bytes));
    }
}

/// Changes one node, in a random one of the model's graphs.
fn edited(
    rng: &mut Rng,
    model: &ModelProto,
    edit: impl Fn(&mut Rng, &mut GraphProto, usize),
) -> ModelProto {
    let (mut model, mut count) = (model.clone(), 0);
    each_graph(model.graph.as_mut().unwrap(), &mut |graph| count += graph.node.len());
    let mut target = Some(rng.usize(..count));
    each_graph(model.graph.as_mut().unwrap(), &mut |graph| match target {
        Some(at) if at < graph.node.len() => {
            edit(rng, graph, at);
            target = None;
        }
        _ => target = target.map(|at| at - graph.node.len()),
    });
    model
}

/// Puts a new node before one input of a node, or before all readers of its result.
fn insert(rng: &mut Rng, graph: &mut GraphProto, at: usize) {
    let (fresh, constant) = (format!("new{}", rng.u64(..)), format!("new{}", rng.u64(..)));
    let (input, output) = if rng.bool() {
        let slot = rng.usize(..graph.node[at].input.len());
        (std::mem::replace(&mut graph.node[at].input[slot], fresh.clone()), fresh)
    } else {
        (fresh.clone(), std::mem::replace(&mut graph.node[at].output[0], fresh))
    };
    let operator = ["Relu", "Neg", "Tanh", "Add"][rng.usize(..4)];
    let mut new = node(operator, &[&input], &output);
    if operator == "Add" {
        graph.initializer.push(weight(&constant, 1.0));
        new.input.push(constant);
    }
    graph.node.push(new);
}

fn kinds(first: &ModelProto, second: &ModelProto) -> Vec<DifferenceKind> {
    model::diff(first, second)
        .unwrap()
        .differences
        .iter()
        .map(|difference| difference.kind)
        .collect()
}

#[test]
fn one_inserted_node_is_one_difference() {
    let mut failures = Vec::new();
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let before = random_model(rng, 20, false);
        let after = edited(rng, &before, insert);
        let after = scrambled(rng, &after);
        if kinds(&before, &after) != [DifferenceKind::Added]
            || kinds(&after, &before) != [DifferenceKind::Removed]
        {
            failures.push(seed);
        }
    }
    assert_eq!(failures, [0_u64; 0]);
}

#[test]
fn one_changed_operator_is_one_difference() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let before = random_model(rng, 20, false);
        let after =
            edited(rng, &before, |_, graph, at| graph.node[at].op_type = Some("Other".into()));
        assert_eq!(
            kinds(&before, &scrambled(rng, &after)),
            [DifferenceKind::Operator],
            "seed {seed}"
        );
    }
}

#[test]
fn edits_far_apart_in_a_repetitive_chain_are_counted_one_by_one() {
    let rng = &mut Rng::with_seed(0);
    let link = |at: usize| {
        node(["Relu", "Neg", "Abs"][at % 3], &[&format!("t{at}")], &format!("t{}", at + 1))
    };
    let (input, output) = (vec![info("t0")], vec![info("t3000")]);
    let mut graph =
        GraphProto { node: (0..3000).map(link).collect(), input, output, ..Default::default() };
    let before = model_of(graph.clone());
    [500, 1500, 2500].into_iter().for_each(|at| insert(rng, &mut graph, at));
    graph.node[1000].op_type = Some("Exp".into());
    use DifferenceKind::{Added, Operator};
    assert_eq!(kinds(&before, &model_of(graph)), [Operator, Added, Added, Added]);
}

#[test]
fn sharing_a_node_differs_from_repeating_it() {
    let graph = |nodes| {
        model_of(GraphProto {
            node: nodes,
            input: vec![info("x")],
            output: vec![info("y")],
            ..Default::default()
        })
    };
    let shared = graph(vec![node("RandomUniformLike", &["x"], "a"), node("Sub", &["a", "a"], "y")]);
    let draws = ["a", "b"].map(|name| node("RandomUniformLike", &["x"], name));
    let repeated = graph([&draws[..], &[node("Sub", &["a", "b"], "y")]].concat());
    assert!(!model::diff(&shared, &repeated).unwrap().same);
    assert_ne!(canonical_bytes(&shared), canonical_bytes(&repeated));
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let link = |at: usize| node("Neg", &[&format!("t{at}")], &format!("t{}", at + 1));
    let (input, output) = (vec![info("t0")], vec![info("t20000")]);
    let chain = model_of(GraphProto {
        node: (0..20_000).rev().map(link).collect(),
        input,
        output,
        ..Default::default()
    });
    let work = move || model::diff(&chain, &model::canonicalize(&chain).unwrap()).unwrap().same;
    assert!(std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap());
}

#[test]
fn nesting_has_a_limit_in_memory_and_in_files() {
    let nested = |depth| {
        let wrap = |inner, _| {
            let mut branch = node("If", &["x"], "y");
            branch.attribute = vec![body("then_branch", inner)];
            GraphProto { node: vec![branch], output: vec![info("y")], ..Default::default() }
        };
        let graph = (0..depth).fold(GraphProto::default(), wrap);
        model_of(GraphProto { input: vec![info("x")], ..graph })
    };
    model::validate(&ModelProto::from_bytes(&nested(32).to_bytes().unwrap()).unwrap()).unwrap();
    let error = model::validate(&nested(33)).unwrap_err();
    assert_eq!(error.to_string(), "graphs nest deeper than the limit of 32");
    let error = ModelProto::from_bytes(&nested(40).to_bytes().unwrap()).unwrap_err();
    assert!(
        error.to_string().ends_with("the limit of 100 messages, or about 32 graphs"),
        "{error}"
    );
}
