//! The same expression gives the same bytes.

use std::process::Command;

use onnxarray::*;

#[derive(Clone, Copy, Default)]
struct Habits {
    right_first: bool,
    traces_twice: bool,
    looks: bool,
}

fn bytes(habits: Habits) -> Result<Vec<u8>> {
    let x = argument(shape!["N", 3], DType::FLOAT64)?;
    let weights = || asarray([1.0, 2.0, 3.0])?.sqrt();
    let centred = || Ok::<_, Error>(sort(&x, 0)? - x.mean(0)? * weights()?);
    let shared = centred()?;
    let part = || if habits.traces_twice { centred() } else { Ok(shared.clone()) };
    let (left, right) = (|| cumulative_prod(&part()?, 0), || atan2(part()?, weights()?));
    let (left, right) = if habits.right_first {
        right().and_then(|right| Ok((left()?, right)))?
    } else {
        (left()?, right()?)
    };
    if habits.looks {
        assert!(format!("{left:?} {:?}", weights()?.sum(..)?).contains("lazy"));
        build([("other", &x)], [("y", &right.exp()?)])?;
    }
    build([("x", &x)], [("y", &(left + right))])?.to_bytes()
}

#[test]
fn the_way_of_tracing_does_not_matter() -> Result<()> {
    let expected = bytes(Habits::default())?;
    let habits = (0..8).map(|bits| Habits {
        right_first: bits & 1 > 0,
        traces_twice: bits & 2 > 0,
        looks: bits & 4 > 0,
    });
    for thread in habits.map(|habits| std::thread::spawn(move || bytes(habits))).collect::<Vec<_>>()
    {
        assert!(thread.join().unwrap()? == expected);
    }
    Ok(())
}

#[test]
fn the_process_does_not_matter() -> Result<()> {
    const DESTINATION: &str = "ONNXARRAY_TEST_DESTINATION";
    let own = bytes(Habits::default())?;
    if let Some(path) = std::env::var_os(DESTINATION) {
        std::fs::write(path, own).unwrap();
        return Ok(());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap());
    assert!(
        child
            .arg("the_process_does_not_matter")
            .env(DESTINATION, file.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(std::fs::read(file.path()).unwrap() == own);
    Ok(())
}
