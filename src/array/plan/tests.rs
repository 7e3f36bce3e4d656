use super::*;
use crate::array::Array;
use crate::runtime::SESSIONS_MADE;
use crate::{asarray, broadcast_to, exp, floor_divide, maximum, pow, sum};

fn plans() -> Vec<Rc<Plan>> {
    PLANS.with_borrow(|plans| plans.values().flatten().cloned().collect())
}

#[test]
fn new_items_reuse_a_plan_which_keeps_none_of_them() -> Result<()> {
    for first in [1.0_f32, 5.0, 9.0] {
        assert_eq!(sum(&asarray([first, 2.0])?, ..)?.item::<f32>()?, first + 2.0);
    }
    let [plan] = &plans()[..] else { panic!("one plan serves all") };
    assert!(plan.read.is_empty() && matches!(plan.sources[..], [Source::Constant(_)]));
    Ok(())
}

#[test]
fn items_that_lowering_reads_choose_the_plan() -> Result<()> {
    let x = asarray([3_i64, -2])?;
    for exponent in [2, 3, 2, 1, 0, 5, 6, 7, 3, 1] {
        let wanted = [3_i64, -2].map(|base| base.pow(exponent));
        assert_eq!(pow(&x, exponent)?.to_vec::<i64>()?, wanted);
    }
    // Small bytes are widened while they are lowered.
    for first in [1_u8, 200, 1] {
        let y = pow(asarray([first, 2])?, 2)?;
        assert_eq!(y.to_vec::<u8>()?, [first.wrapping_mul(first), 4]);
    }
    Ok(())
}

#[test]
fn facts_choose_the_plan() -> Result<()> {
    for (items, sign) in [([1.0, 2.0], 1.0), ([-0.0, -0.0], 1.0), ([-1.0, -2.0], -1.0)] {
        assert_eq!(sum(&asarray(items)?, ..)?.item::<f64>()?.signum(), sign);
    }
    // The stored items have facts where the whole is too long for any.
    for (item, wanted) in [(7.0, 3.0), (f64::INFINITY, f64::INFINITY), (-7.0, -4.0)] {
        let y = floor_divide(broadcast_to(&asarray(item)?, [300])?, 2.0)?.to_vec::<f64>()?;
        assert_eq!(y, [wanted; 300]);
    }
    Ok(())
}

#[test]
fn sizes_and_shared_operands_choose_the_plan() -> Result<()> {
    for count in [2, 3, 2, 200] {
        assert_eq!(asarray(vec![6.0; count])?.mean(..)?.item::<f64>()?, 6.0);
    }
    let (x, y) = (asarray([1.0, 4.0])?, asarray([2.0, 3.0])?);
    assert_eq!(maximum(&x, &x)?.to_vec::<f64>()?, [1.0, 4.0]);
    assert_eq!(maximum(&x, &y)?.to_vec::<f64>()?, [2.0, 4.0]);
    Ok(())
}

#[test]
fn new_sizes_and_scalars_reuse_a_session_and_the_plans_stay_bounded() -> Result<()> {
    let job = |n: usize| -> Result<Array> { maximum(exp(&asarray(vec![0.5; n])?)?, n) };
    job(2)?;
    let before = SESSIONS_MADE.get();
    for n in 3..MOST_KEYS {
        assert_eq!(job(n)?.to_vec::<f64>()?, vec![n as f64; n]);
        maximum(asarray([0.5])?, n)?;
    }
    assert_eq!(SESSIONS_MADE.get(), before);
    PLANS.with_borrow(|plans| {
        assert!(plans.len() <= MOST_KEYS);
        assert!(plans.values().all(|alike| alike.len() <= MOST_PLANS_OF_A_KEY));
    });
    Ok(())
}
