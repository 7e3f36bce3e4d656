//! Labels in the names of nodes.

use onnxarray::proto::GraphProto;
use onnxarray::*;

use crate::{model_of, outline};

/// The name of each node without its hash, at any depth.
fn stems(graph: &GraphProto) -> Vec<&str> {
    let nodes = graph.node.iter().flat_map(|node| {
        let bodies = node.attribute.iter().filter_map(|attribute| attribute.g.as_ref());
        node.name().split('_').take(1).chain(bodies.flat_map(stems))
    });
    nodes.collect()
}

#[test]
fn labels_nest_reach_every_kind_of_node_and_change_only_names() -> Result<()> {
    let x = [argument(shape![], DType::FLOAT32)?];
    let model = |is_labelled: bool| {
        let labelled = |name| is_labelled.then(|| label(name)).transpose();
        let y = exp(&x[0])?;
        let _outer = labelled("a")?;
        let y = Operator::new("Relu").apply([&y])?.remove(0);
        let step = |y: Array| labelled("b").map(|_label| &y * &y);
        model_of(&x, &[while_loop(|y| y.less(9.0), step, y)?])
    };
    let (labelled, plain) = (model(true)?, model(false)?);
    assert_eq!(outline(&labelled), outline(&plain));
    assert_eq!(
        stems(labelled.graph.as_ref().unwrap()),
        ["Exp", "a/Relu", "a/Less", "a/Loop", "a/b/Mul", "a/Less"]
    );
    assert!(stems(&plain.graph.unwrap()).iter().all(|stem| !stem.contains('/')));
    Ok(())
}

#[test]
fn a_shared_node_has_one_label_whichever_was_traced_first() -> Result<()> {
    let x = [argument(shape![], DType::FLOAT32)?];
    let part = |name| label(name).and_then(|_label| exp(&x[0]));
    let ((a, b), (late_b, late_a)) = ((part("a")?, part("b")?), (part("b")?, part("a")?));
    let model = model_of(&x, &[a * b])?;
    assert_eq!(model, model_of(&x, &[late_a * late_b])?);
    assert_eq!(stems(&model.graph.unwrap()), ["a/Exp", "y0"]);
    Ok(())
}

#[test]
fn a_label_stays_on_its_thread_and_may_end_out_of_order() -> Result<()> {
    let x = [argument(shape![], DType::FLOAT32)?];
    let (outer, inner) = (label("a")?, label("b")?);
    let y = std::thread::scope(|scope| scope.spawn(|| exp(&x[0])).join().unwrap())?;
    drop((outer, inner));
    assert_eq!(stems(&model_of(&x, &[-sqrt(&y)?])?.graph.unwrap()), ["Exp", "Sqrt", "y0"]);
    assert!(label("").is_err() && label("a\n").is_err());
    Ok(())
}
