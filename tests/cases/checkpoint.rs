//! safetensors files, against the format's own description: a length, a JSON header, the bytes.
#![cfg(feature = "safetensors")]

use onnxarray::*;

fn load_one(dtype: &str, shape: &str, data: &[u8]) -> Result<Array> {
    holding(dtype, shape, data)?.array("x")
}

fn holding(dtype: &str, shape: &str, data: &[u8]) -> Result<Checkpoint> {
    let header = format!(
        r#"{{"x":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[0,{}]}}}}"#,
        data.len()
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat())
        .unwrap();
    Checkpoint::load(&file)
}

#[test]
fn bfloat16_is_widened_by_get_and_iter_alone() -> Result<()> {
    let checkpoint = holding("BF16", "[]", &[0x20, 0xc0])?;
    assert_eq!(checkpoint.array("x")?.item::<bf16>()?.to_f32(), -2.5);
    for widened in [&checkpoint.get("x", shape![])?, checkpoint.iter().next().unwrap().1] {
        assert_eq!((widened.dtype(), widened.item::<f32>()?), (DType::FLOAT32, -2.5));
    }
    Ok(())
}

#[test]
fn items_are_read_as_the_format_stores_them() -> Result<()> {
    assert_eq!(load_one("I16", "[2]", &[1, 2, 255, 255])?.to_vec::<i16>()?, [513, -1]);
    let pair = [1_f32.to_le_bytes(), 2_f32.to_le_bytes()].concat();
    assert_eq!(load_one("C64", "[1]", &pair)?.to_vec::<Complex<f32>>()?, [Complex::new(1.0, 2.0)]);
    assert_eq!(load_one("BOOL", "[2]", &[0, 2])?.to_vec::<bool>()?, [false, true]);
    assert_eq!(load_one("F32", "[0,3]", &[])?.shape(), &shape![0, 3]);
    assert!(
        load_one("F8_E4M3", "[1]", &[0])
            .unwrap_err()
            .to_string()
            .contains(r#""x" has the type F8_E4M3"#)
    );
    for shape in ["[2]", "[4611686018427387904,4]", "[0,18446744073709551615]"] {
        assert_eq!(load_one("F32", shape, &[]).unwrap_err().kind(), ErrorKind::Model);
    }
    Ok(())
}

#[test]
fn what_is_saved_comes_back() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, x) = (folder.path().join("weights"), broadcast_to(&asarray([0, 1, 7])?, [2, 3])?);
    let one = |array| Checkpoint::from_iter([("x", array)]);
    for dtype in
        [DType::BOOL, DType::UINT8, DType::BFLOAT16, DType::INT64, DType::FLOAT16, DType::COMPLEX64]
    {
        let saved = one(x.astype(dtype)?);
        saved.save(&path)?;
        assert_eq!(format!("{:?}", Checkpoint::load(&path)?), format!("{saved:?}"));
    }
    assert_eq!(one(x.lazy()).save(&path).unwrap_err().kind(), ErrorKind::Lazy);
    assert_eq!(one(asarray("text")?).save(&path).unwrap_err().kind(), ErrorKind::DType);
    Ok(())
}
