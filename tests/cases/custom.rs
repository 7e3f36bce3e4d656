//! What a dtype from outside the library gets without writing it.

#[path = "../../examples/quantity.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is an example, with a `main`")]
mod quantity;

use onnxarray::extensions::*;
use onnxarray::*;
use quantity::{METRES, SECONDS};

use crate::nullable::hiding;
use crate::paths::cases;

fn plain(x: Result<Array>) -> Result<Array> {
    x?.astype(DType::NFLOAT64)
}

#[test]
fn it_moves_and_is_nullable() -> Result<()> {
    let lengths = || asarray([3.0, 9e9, 1.0, 3.0]).unwrap().astype(METRES).unwrap();
    let some = || hiding(lengths(), &[1]);
    cases! {
        (x = lengths()): plain(x.get(idx![..;-2])) => [Some(3.0), Some(9e9)];
        (x = lengths(), y = some()): plain(concat(&[x.get(..1)?, y.get(..2)?], 0)) => [Some(3.0), Some(3.0), None];
        (x = some()): plain(r#where(&x.less(x.get(0)?)?, x, x.get(0)?)) => [Some(3.0), None, Some(1.0), Some(3.0)];
        (x = some()): plain(unique_values(x)) => [Some(1.0), Some(3.0), None];
        (x = some()): plain(x.max(..)) => Some(3.0);
        (x = some()): plain(x.get(..3)?.mean(..)) => Some(2.0);
        (x = some(), t = asarray(2)?.astype(SECONDS)?): plain(divide(x, t)) => [Some(1.5), None, Some(0.5), Some(1.5)];
        (x = some()): static_map(x, &asarray([1])?.astype(METRES)?, &asarray([true])?, false) => [Some(false), None, Some(true), Some(false)];
    }
    assert_eq!(add(some(), asarray(1)?.astype(SECONDS)?).unwrap_err().kind(), ErrorKind::DType);
    Ok(())
}

#[test]
fn a_session_returns_it_once_it_knows_it() -> Result<()> {
    let x = argument([2], METRES.nullable())?;
    let session = Session::new(&build([("x", &x)], [("y", &-&x)])?)?;
    let lengths = asarray([1, 2])?.astype(METRES)?;
    assert!(session.run([("x", &lengths)])?.keys().eq(["y_values", "y_null"]));
    let session = session.with_dtypes([METRES]);
    assert_eq!(session.run([("x", &lengths)])?["y"].dtype(), x.dtype());
    let error = session.run([("x", &asarray([1, 2])?.astype(SECONDS.nullable())?)]).unwrap_err();
    assert!(
        error.to_string().contains("takes nquantity[m^1 s^0], not nquantity[m^0 s^1]"),
        "{error}"
    );
    Ok(())
}

#[test]
fn tables_map_any_key_to_any_value() -> Result<()> {
    let words = || asarray((0..40).map(|number| format!("é{number}")).collect::<Vec<_>>()).unwrap();
    cases! {
        (x = ["", "b", "?"]): static_map(x, &asarray(["b", "", "b"])?, &asarray(["1", "2", "3"])?, "none") => ["2", "3", "none"];
        (x = [f32::NAN, -0.0, 1.0]): static_map(x, &asarray([0.0, -f64::NAN])?, &asarray([1_i64, 2])?, 0.5) => [2.0, 1.0, 0.5];
        (x = [u64::MAX, (1 << 53) + 1, 1 << 53]): static_map(x, &asarray([-1, 1_i64 << 53])?, &asarray([1_u8, 2])?, 0) => [0_u8, 0, 2];
        (x = [[1_i8], [2]]): static_map(x, &asarray([1.0, 2.5])?, &asarray([None, Some(1)])?, 7) => [[None], [Some(7)]];
        (x = [Some(1_u8), None]): static_map(x, &asarray([257])?, &asarray([1])?, 7) => [Some(7), None];
        (x = hiding(["é39", "é1", "x"], &[1])): isin(x, add("é", arange(0, 40, 1, DType::INT8)?.astype(DType::UTF8)?)?, false) => [true, false, false];
        (x = hiding(["é39", "é1", "x"], &[1]), y = words()): isin(x, y, false) => [true, false, false];
    }
    Ok(())
}
