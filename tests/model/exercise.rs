//! What has to hold for any bytes at all. The fuzz targets share this file with the mutation test.

use onnxarray::model::{self, NamedValue};
use onnxarray::proto::ModelProto;

fn assert_printable(text: &str) {
    assert!(text.chars().all(|c| c == '\n' || !c.is_control()), "{text:?}");
}

/// Returns whether the bytes were a valid model.
pub(crate) fn rewrites(bytes: &[u8]) -> bool {
    let Ok(original) = ModelProto::from_bytes(bytes) else { return false };
    if let Err(error) = model::validate(&original) {
        assert_printable(&error.to_string());
        return false;
    }
    let summary = model::inspect(&original).unwrap();
    assert_printable(&summary.to_string());
    assert_printable(&model::to_text(&original).unwrap());

    // External data and a newer IR version stop a rewrite.
    if let Ok(canonical) = model::canonicalize(&original) {
        assert_eq!(model::diff(&original, &canonical).unwrap().differences, []);
        let again = model::canonicalize(&canonical).unwrap();
        assert!(again.to_bytes().unwrap() == canonical.to_bytes().unwrap());
    }
    let exposed = model::expose(&original, &[]);
    let last = exposed.as_ref().ok().and_then(|exposed| exposed.graph.as_ref()?.output.last());
    let middle: Vec<_> = last.map(|info| info.name()).into_iter().collect();
    let parts = [model::extract(&original, &middle, &[]), model::extract(&original, &[], &middle)];
    let bodies = model::subgraphs(&original).into_iter().flatten().map(|body| body.model);
    for result in parts.into_iter().chain([exposed.clone()]).flatten().chain(bodies) {
        model::validate(&result).unwrap();
        two_models(&original, &result);
    }
    true
}

/// `diff` agrees with itself in both directions, and with `canonicalize`.
pub(crate) fn two_models(first: &ModelProto, second: &ModelProto) {
    let Ok(diff) = model::diff(first, second) else { return };
    assert_printable(&diff.to_string());
    assert_eq!(diff.same, model::diff(second, first).unwrap().same);
    if let [Ok(ours), Ok(theirs)] =
        [first, second].map(|model| model::canonicalize(model)?.to_bytes())
    {
        assert!(diff.same || ours != theirs);
    }
}

/// Returns whether the bytes were a valid `.npy` or `.pb` file.
pub(crate) fn values(bytes: &[u8]) -> bool {
    let Ok(value) = NamedValue::from_bytes(bytes) else { return false };
    assert_printable(&value.to_string());
    if let Ok(encoded) = value.to_bytes() {
        assert_eq!(
            NamedValue::from_bytes(&encoded).unwrap().to_bytes().unwrap(),
            encoded,
            "{value:?}"
        );
    }
    if let Ok(npy) = value.to_npy() {
        assert!(NamedValue::from_bytes(&npy).unwrap().to_npy().unwrap() == npy);
    }
    true
}
