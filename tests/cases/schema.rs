//! Dtypes in a model: its tensors, its metadata, and the files of earlier releases.

use onnxarray::proto::ModelProto;
use onnxarray::*;

#[test]
fn every_fixture_runs_on_whole_arrays() -> Result<()> {
    use DType as D;
    let numbers =
        [D::INT8, D::INT16, D::INT32, D::INT64, D::UINT8, D::UINT16, D::UINT32, D::UINT64];
    let others =
        [D::BOOL, D::UTF8, D::FLOAT16, D::FLOAT32, D::FLOAT64, D::COMPLEX64, D::COMPLEX128];
    let units = ["s", "ms", "us", "ns"].map(|unit| unit.parse().unwrap());
    let plain =
        [&numbers[..], &others, &units.map(D::datetime64), &units.map(D::timedelta64)].concat();

    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|own| own == "onnx")).collect();
    assert!(files.len() >= 2);
    for file in files {
        let model = ModelProto::load(&file)?;
        let mut inputs = Vec::new();
        for dtype in plain.iter().flat_map(|dtype| [dtype.clone(), dtype.nullable()]) {
            let name = format!("in:{dtype}");
            if model.metadata_props[0].value().contains(&format!("{name:?}")) {
                let x = if dtype.is_nullable() {
                    asarray([Some(1), None, Some(0)])
                } else {
                    asarray([1, 1, 0])
                };
                inputs.push((name, x?.astype(dtype)?));
            }
        }
        let outputs = Session::new(&model)?.run(inputs.iter().map(|(name, x)| (name, x)))?;
        assert!(outputs.len() == inputs.len() && inputs.len() >= 34, "{file:?}");
        for (name, x) in inputs {
            let y = &outputs[&name.replace("in:", "out:")];
            assert_eq!(format!("{y:?}"), format!("{:?}", flip(&x, ..)?), "{file:?}");
        }
    }
    Ok(())
}

#[test]
fn the_entry_is_what_ndonnx_writes() -> Result<()> {
    let (x, unused) = (argument([2], DType::NBOOL)?, argument([2], DType::INT8)?);
    let span = zeros([2], DType::timedelta64(TimeUnit::Millisecond))?;
    let options = BuildOptions::new().input_prefix("é\"😀").drop_unused(true);
    let model = build_with([("x", &x), ("z", &unused)], [("x", &x), ("t", &span)], &options)?;
    let expected = concat!(
        r#"{"input_schema": {"\u00e9\"\ud83d\ude00x": {"author": "ndonnx", "type_name": "NBoolean", "meta": null}}, "#,
        r#""output_schema": {"x": {"author": "ndonnx", "type_name": "NBoolean", "meta": null}, "#,
        r#""t": {"author": "ndonnx", "type_name": "timedelta64", "meta": {"unit": "ms"}}}, "#,
        r#""version": 1, "input_prefix": "\u00e9\"\ud83d\ude00", "output_prefix": ""}"#,
    );
    let entry = &model.metadata_props[0];
    assert_eq!((entry.key(), entry.value()), ("ndonnx_schema", expected));
    assert!(model.graph.unwrap().output.iter().map(|y| y.name()).eq(["x_values", "x_null", "t"]));
    Ok(())
}

#[test]
fn names_that_collide_are_named() -> Result<()> {
    let (a, mask) = (argument([2], DType::NINT8)?, argument([2], DType::BOOL)?);
    let error = build([("a", &a), ("a_null", &mask)], [("y", &a)]).unwrap_err();
    assert!(error.to_string().contains("\"a_null\""), "{error}");
    Ok(())
}

#[test]
fn a_session_checks_dtypes_and_the_entry() -> Result<()> {
    let [seconds, millis] = [TimeUnit::Second, TimeUnit::Millisecond].map(DType::datetime64);
    let x = argument([1], seconds.clone())?;
    let mut model = build([("x", &x)], [("y", &x)])?;
    let session = Session::new(&model)?;
    assert_eq!(session.run([("x", &asarray([5_i64])?)])?["y"].dtype(), seconds);
    let error = session.run([("x", &zeros([1], millis)?)]).unwrap_err();
    assert!(error.to_string().contains("takes datetime64[s], not datetime64[ms]"), "{error}");

    let entry = model.metadata_props[0].value().to_owned();
    for broken in [
        "",
        "[]",
        &entry.replace("\"version\": 1", "\"version\": 2"),
        &entry.replace("author", "by"),
    ] {
        model.metadata_props[0].value = Some(broken.into());
        assert_eq!(Session::new(&model).unwrap_err().kind(), ErrorKind::Model, "{broken}");
    }
    Ok(())
}
