//! Text: its order, and its conversions. Expected values are NumPy's.

use onnxarray::*;

use crate::paths::cases;

const WORDS: [&str; 6] = ["é", "", "z", "😀", "\u{ffff}", "z"];

#[test]
fn text_is_ordered_by_code_point() -> Result<()> {
    cases! {
        (x = WORDS): sort(x, -1) => ["", "z", "z", "é", "\u{ffff}", "😀"];
        (x = WORDS): argsort(x, Order::along(0).descending(true)) => [3_i64, 4, 0, 2, 5, 1];
        (x = WORDS): argsort(&x.reshape([2, 3])?, 0) => [[0_i64, 0, 0], [1, 1, 1]];
        (x = WORDS): x.less("z") => [false, true, false, false, false, false];
        (x = WORDS): greater_equal("z", x) => [false, true, true, false, false, true];
        (x = ["a", "b"], y = ["a\0", "a", "c"]): expand_dims(x, 1)?.less(y) => [[true, false, true], [false, false, true]];
        (x = WORDS): maximum(x, "zz") => ["é", "zz", "zz", "😀", "\u{ffff}", "zz"];
        (x = WORDS): clip(x, "a", "é") => ["é", "a", "z", "é", "é", "z"];
        (x = WORDS): x.reshape([2, 3])?.max(..) => "😀";
        (x = WORDS): x.reshape([2, 3])?.argmin(1) => [1_i64, 2];
        (x = WORDS): Ok(unique_counts(x)?.1) => [1_i64, 2, 1, 1, 1];
        (x = ["a", "c", "c"], y = ["c", "", "d"]): searchsorted(x, y, Side::Right, None) => [3_i64, 0, 3];
        (x = WORDS, y = ["z", ""]): isin(x, y, false) => [false, true, true, false, false, true];
        (x = Vec::<String>::new()): sort(x, -1)?.less("a") => [false; 0];
        (x = "b", y = "a"): x.greater(y) => true;
        (x = ["a", ""], y = ["", "b"]): r#where(&asarray([false, true])?, x, y) => ["", ""];
        (x = ["a", ""]): add("ß", x) => ["ßa", "ß"];
    }
    Ok(())
}

#[test]
fn whole_rows_of_text_are_taken() -> Result<()> {
    let table = || asarray(["a", "b", "c", "d", "e", "f"]).unwrap().reshape([1, 3, 2]).unwrap();
    cases! {
        (x = table()): x.get(idx![0, 1]) => ["c", "d"];
        (x = table(), i = [[2, 0]]): x.get(idx![.., i]) => asarray(["e", "f", "a", "b"])?.reshape([1, 1, 2, 2])?;
        (x = table()): roll(x, 1, 1)?.reshape([-1]) => ["e", "f", "a", "b", "c", "d"];
        (x = table()): moveaxis(x, 1, -1)?.get(idx![..., 1]) => asarray(["c", "d"])?.reshape([1, 2])?;
    }
    Ok(())
}

#[test]
fn text_and_numbers_convert() -> Result<()> {
    cases! {
        (x = [i64::MIN, 0]): x.astype(DType::UTF8) => ["-9223372036854775808", "0"];
        (x = [u64::MAX]): x.astype(DType::UTF8)?.astype(DType::UINT64) => [u64::MAX];
        (x = [-65_i8]): x.astype(DType::UTF8) => ["-65"];
        (x = [true, false]): x.astype(DType::UTF8) => ["True", "False"];
        (x = [1.0, -0.0, 0.25, 1e20, 1e-7]): x.astype(DType::UTF8) => ["1.0", "-0.0", "0.25", "1e+20", "1e-07"];
        (x = [f32::NAN, f32::NEG_INFINITY, 2.5]): x.astype(DType::UTF8) => ["nan", "-inf", "2.5"];
        (x = [1.9]): x.astype(DType::INT32)?.astype(DType::UTF8) => ["1"];
        (x = [" 1.5", "-inf", "NaN", "+1e3"]): x.astype(DType::FLOAT64) => [1.5, f64::NEG_INFINITY, f64::NAN, 1e3];
        (x = ["0.1"]): x.astype(DType::FLOAT16) => [f16::from_f64(0.1)];
        (x = ["-9007199254740993"]): x.astype(DType::INT64) => [-9007199254740993_i64];
        (x = ["", "0", "False"]): x.astype(DType::BOOL) => [false, true, true];
        (x = ["", "a"]): count_nonzero(x, ..) => 1_i64;
    }
    Ok(())
}

#[test]
fn a_value_gets_all_its_digits() -> Result<()> {
    let text = |x: Array| x.astype(DType::UTF8)?.to_vec::<String>();
    assert_eq!(
        text(asarray([1.0 / 3.0, 1e15, 1e16])?)?,
        ["0.3333333333333333", "1000000000000000.0", "1e+16"]
    );
    assert_eq!(text(asarray([0.3_f32, 1e6, 1e-4])?)?, ["0.3", "1e+06", "1e-04"]);
    assert_eq!(
        text(asarray([0.1, 999.0, 65504.0].map(f16::from_f64))?)?,
        ["0.1", "999.0", "6.55e+04"]
    );
    Ok(())
}

#[test]
fn a_values_bad_text_is_named() -> Result<()> {
    for (text, dtype, kind) in [
        ("x", DType::FLOAT64, ErrorKind::Value),
        ("", DType::FLOAT32, ErrorKind::Value),
        ("0x10", DType::FLOAT64, ErrorKind::Value),
        ("1.5", DType::INT64, ErrorKind::Value),
        ("12abc", DType::NINT64, ErrorKind::Value),
        ("\u{1b}[2J", DType::INT8, ErrorKind::Value),
        ("300", DType::UINT8, ErrorKind::Overflow),
        ("-1", DType::UINT64, ErrorKind::Overflow),
    ] {
        let error = asarray(["1", text])?.astype(dtype).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(&format!("{text:?}")),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn text_beyond_any_memory_is_an_error() -> Result<()> {
    // Ten million copies of 32 MB are more than a process can address.
    const COUNT: usize = 10_000_000;
    let long = asarray(vec!["a".repeat(32 << 20), "b".into()])?;
    let wide = broadcast_to(&long.get(0)?, [COUNT])?;
    let flags = asarray(vec![true; COUNT])?;
    for result in [
        tile(&long, [COUNT]),
        take(&long, &zeros([COUNT], DType::INT64)?, 0),
        r#where(&flags, &wide, "b"),
        wide.to_vec::<String>().and_then(asarray),
    ] {
        assert_eq!(result.err().map(|error| error.kind()), Some(ErrorKind::Memory));
    }
    Ok(())
}
