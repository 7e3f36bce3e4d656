//! The schema against the `onnx` package, and models as files.

use std::fs;
use std::path::Path;
use std::process::Command;

use onnxarray::ErrorKind;
use onnxarray::proto::{GraphProto, ModelProto, OperatorSetIdProto, TensorProto};
use prost::Message;
use protox::prost_reflect::prost_types::FileDescriptorSet;
use tempfile::tempdir;

fn schema() -> FileDescriptorSet {
    protox::compile(["onnx.proto", "onnx-data.proto"], ["proto"]).unwrap()
}

/// Runs a command of the script that speaks for the `onnx` package.
fn ask_onnx(command: &str, path: &Path) {
    let mut python = Command::new("python");
    let output = python.args(["tests/proto_reference.py", command]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn small_model() -> ModelProto {
    ModelProto {
        ir_version: Some(10),
        producer_name: Some("test".into()),
        graph: Some(GraphProto { name: Some("main".into()), ..Default::default() }),
        opset_import: vec![OperatorSetIdProto { domain: None, version: Some(21) }],
        ..Default::default()
    }
}

#[test]
fn generated_code_is_current() {
    const COMMITTED: &str = "src/proto/generated.rs";
    let folder = tempdir().unwrap();
    let mut config = prost_build::Config::new();
    config.bytes([".onnx.TensorProto.raw_data"]).out_dir(folder.path());
    config.compile_fds(schema()).unwrap();
    let fresh = fs::read_to_string(folder.path().join("onnx.rs")).unwrap();
    if std::env::var_os("ONNXARRAY_UPDATE_PROTO").is_some() {
        fs::write(COMMITTED, &fresh).unwrap();
    }
    assert!(fs::read_to_string(COMMITTED).unwrap() == fresh, "run `make proto`");
}

#[test]
fn schema_agrees_with_the_onnx_package() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("schema.pb");
    fs::write(&path, schema().encode_to_vec()).unwrap();
    ask_onnx("compare-schema", &path);
}

#[test]
fn models_of_the_onnx_package_round_trip() {
    let folder = tempdir().unwrap();
    ask_onnx("write-models", folder.path());
    for name in ["realistic.onnx", "every_field.onnx"] {
        let path = folder.path().join(name);
        let original = fs::read(&path).unwrap();
        ModelProto::from_bytes(&original).unwrap().save(&path).unwrap();
        if name == "every_field.onnx" {
            // prost writes a oneof where its lowest field belongs, so `TypeProto`'s fields can
            // come in another order. The package puts them back in its own.
            assert_eq!(fs::read(&path).unwrap().len(), original.len());
            ask_onnx("encode-again", &path);
        }
        assert!(fs::read(path).unwrap() == original, "{name} changed");
    }
}

#[test]
fn every_truncation_is_an_error_that_names_the_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("cut.onnx");
    let bytes = small_model().to_bytes().unwrap();
    for length in 0..bytes.len() {
        fs::write(&path, &bytes[..length]).unwrap();
        let error = ModelProto::load(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Model);
        let message = error.to_string();
        assert!(message.contains("cut.onnx") && message.contains("truncated"), "{message}");
    }
}

#[test]
fn other_files_are_refused() {
    let tensor =
        TensorProto { dims: vec![1], raw_data: Some(vec![0].into()), ..Default::default() };
    for bytes in [b"sepal_length,sepal_width\n".to_vec(), vec![0; 64], tensor.encode_to_vec()] {
        let error = ModelProto::from_bytes(&bytes).unwrap_err();
        assert!(error.to_string().starts_with("not an ONNX model"), "{error}");
    }
}

#[test]
fn saving_replaces_a_file_and_leaves_nothing_else() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    fs::write(&path, "older").unwrap();
    small_model().save(&path).unwrap();
    assert_eq!(ModelProto::load(&path).unwrap(), small_model());

    for unwritable in [folder.path().join("absent/model.onnx"), folder.path().join("x".repeat(300))]
    {
        assert_eq!(small_model().save(unwritable).unwrap_err().kind(), ErrorKind::Io);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "older").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&target, &link).unwrap();
    small_model().save(&link).unwrap();
    assert_eq!(ModelProto::load(&target).unwrap(), small_model());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn two_gibibytes_that_cannot_be_external_are_refused_and_the_older_file_stays() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    fs::write(&path, "older").unwrap();
    // Zeroed pages that nobody touches take no memory.
    let text = vec![vec![0; 1 << 31]];
    let weights = TensorProto { data_type: Some(8), string_data: text, ..Default::default() };
    let graph = GraphProto { initializer: vec![weights], ..Default::default() };
    let model = ModelProto { graph: Some(graph), ..small_model() };
    for error in [model.to_bytes().unwrap_err(), model.save(&path).unwrap_err()] {
        assert!(error.to_string().contains("2 GiB"), "{error}");
    }
    assert_eq!(fs::read(&path).unwrap(), b"older");
}
