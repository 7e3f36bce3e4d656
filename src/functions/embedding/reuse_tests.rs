//! Which eager calls share a session. Only the crate itself can count them.

use super::{scan, while_loop};
use crate::array::Array;
use crate::error::Result;
use crate::functions::asarray;
use crate::runtime::SESSIONS_MADE;

#[test]
fn one_eager_session_serves_every_size() -> Result<()> {
    let sessions_made_for = |rows: usize, columns: usize| -> Result<usize> {
        let x = asarray(ndarray::Array2::<f64>::ones([rows, columns]))?;
        let before = SESSIONS_MADE.get();
        let grown = while_loop(|x| x.sum(..)?.less(100.0), |x| Ok(x * 2.0), x.clone())?;
        let (_, sums) = scan(|(), row: Array| Ok(((), row + 1.0)), (), x)?;
        assert_eq!(sums.to_vec::<f64>()?, vec![2.0; rows * columns]);
        assert!((100.0..200.0).contains(&grown.to_vec::<f64>()?.iter().sum::<f64>()));
        Ok(SESSIONS_MADE.get() - before)
    };
    assert!(sessions_made_for(2, 3)? > 0);
    assert_eq!([sessions_made_for(4, 5)?, sessions_made_for(7, 2)?], [0, 0]);
    Ok(())
}
