//! Long traces and long eager loops.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use onnxarray::{Array, DType, Result, argument, asarray, build, shape};

thread_local! {
    /// The bytes that this thread has allocated, less those that it has freed.
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_million_operations_need_no_deep_stack() -> Result<()> {
    let chain = || -> Result<usize> {
        let x = argument(shape!["N"], DType::FLOAT32)?;
        let y = (0..1_000_000).try_fold(x.clone(), |y, _| y.exp())?;
        Ok(build([("x", &x)], [("y", &y)])?.graph.unwrap().node.len())
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(chain).unwrap();
    assert_eq!(thread.join().unwrap()?, 1_000_000);
    Ok(())
}

#[test]
fn eager_steps_keep_no_history() -> Result<()> {
    // Each step goes through the runtime, with a scalar that no earlier one had.
    let steps = |x: Array, mut numbers: std::ops::Range<i32>| {
        numbers.try_fold(x, |x, number| onnxarray::maximum(x, f64::from(number)))
    };
    let warm = steps(asarray([0.0, 1e6])?, 0..1000)?;
    let before = LIVE_BYTES.get();
    let last = steps(warm, 1000..100_000)?;
    assert!(LIVE_BYTES.get() - before < 4096, "{} more bytes", LIVE_BYTES.get() - before);
    assert_eq!(last.to_vec::<f64>()?, [99_999.0, 1e6]);
    Ok(())
}

#[test]
fn arrays_cross_threads() -> Result<()> {
    let x = asarray([1.0, 4.0])?;
    let roots = std::thread::scope(|scope| scope.spawn(|| x.sqrt()).join().unwrap())?;
    assert_eq!(roots.to_vec::<f64>()?, [1.0, 2.0]);
    Ok(())
}
