//! The spellings that Rust programs reach for.

use std::borrow::Cow;
use std::ops::Range;

use onnxarray::{self as ox, *};

#[test]
fn joins_take_owned_and_borrowed_arrays() -> Result<()> {
    let (x, y) = (asarray([1, 2])?, asarray([3, 4])?);
    let owned: Box<[Array]> = [x.clone(), y.clone()].into();
    let borrowed: Vec<&Array> = owned.iter().collect();
    let join: fn(&[Array], isize) -> Result<Array> = stack;
    for joined in
        [concat(&[&x, &y], 0)?, concat(&owned, 0)?, stack(&borrowed, 0)?, join(&owned, 0)?]
    {
        assert_eq!(joined.to_vec::<i32>()?, [1, 2, 3, 4]);
    }
    Ok(())
}

#[test]
fn a_shape_gives_sizes_where_they_are_numbers() -> Result<()> {
    let x = argument([2, 3], DType::INT8)?;
    assert_eq!(zeros(x.shape(), None)?.shape(), &shape![2, 3]);
    assert_eq!(x.reshape(shape![3, 2])?.shape(), &shape![3, 2]);
    let error = ones(shape!["N", 3], None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Lazy);
    assert!(error.to_string().contains("(N, 3)") && error.to_string().contains("dynamic_shape"));
    Ok(())
}

#[test]
fn the_bounds_of_a_slice_may_differ_in_type() -> Result<()> {
    fn range<A, B>(start: usize) -> Range<usize> {
        start..start + size_of::<(A, B)>()
    }
    let (x, n) = (arange(0, 6, 1, DType::INT32)?, asarray(2)?);
    let items = |indices| x.get(indices)?.to_vec::<i32>();
    assert_eq!(items(idx![&n..&n + 1])?, [2]);
    assert_eq!(items(idx![1..&n * 2, None])?, [1, 2, 3]);
    assert_eq!(items(idx![..., &n + 2..0;-2,])?, [4, 2]);
    assert_eq!(items(idx![None, -3..x.dynamic_size()])?, [3, 4, 5]);
    assert_eq!(items(idx![&n..;2])?, [2, 4]);
    assert_eq!(items(idx![..&n])?, [0, 1]);
    assert_eq!(items(idx![range::<u8, u8>(1);1])?, [1, 2]);
    assert_eq!(items(idx![])?, [0, 1, 2, 3, 4, 5]);
    let square = x.reshape([2, 3])?;
    assert_eq!(square.get(idx![1, 0..&n])?.to_vec::<i32>()?, [3, 4]);
    assert_eq!(square.get(idx![1.., &n..3])?.to_vec::<i32>()?, [5]);
    Ok(())
}

#[test]
fn a_slice_is_borrowed_unless_the_items_are_stored_in_another_form() -> Result<()> {
    let items = vec![1.0_f32, 2.0, 3.0, 4.0];
    let address = items.as_ptr();
    let x = Array::from_shape_vec((2, 2), items)?;
    assert!(matches!(x.as_slice::<f32>()?, Cow::Borrowed(own) if own.as_ptr() == address));
    assert_eq!(*ones([2, 2], DType::UINT8)?.as_slice::<u8>()?, [1; 4]);
    assert_eq!(*asarray([Some(1), None])?.as_slice::<Option<i32>>()?, [Some(1), None]);
    assert_eq!(x.as_slice::<f64>().unwrap_err().kind(), ErrorKind::DType);
    assert_eq!(x.lazy().as_slice::<f32>().unwrap_err().kind(), ErrorKind::Lazy);
    let error = Array::from_shape_vec([usize::MAX, 2], vec![1, 2]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_weak_size_keeps_the_dtype_beside_it() -> Result<()> {
    let x = argument(shape!["N"], DType::FLOAT32)?;
    let count = || x.dynamic_size().weak();
    let model = ox::build([("x", &x)], [("y", &(&x / count())), ("z", &(count() - &x))])?;
    let results = Session::new(&model)?.run([("x", &asarray([1.0_f32, 3.0])?)])?;
    assert_eq!(results["y"].to_vec::<f32>()?, [0.5, 1.5]);
    assert_eq!(results["z"].to_vec::<f32>()?, [1.0, -1.0]);
    Ok(())
}

#[test]
fn sizes_and_axes_are_attributes() -> Result<()> {
    let x = asarray([[1.0_f32, 2.0]])?;
    let order = Vec::from_iter((0..x.ndim()).rev());
    let y = Operator::new("Transpose").attribute("perm", order).output([2, 1], x.dtype());
    assert_eq!(y.apply([&x])?[0].shape(), &shape![2, 1]);
    let y = Operator::new("Softmax").attribute("axis", x.ndim() - 2).apply([&x])?;
    assert_eq!(y[0].to_vec::<f32>()?, [1.0, 1.0]);
    Ok(())
}
