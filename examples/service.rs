//! A service that builds its model at start-up, then scores borrowed batches from several threads.

use std::thread;
use std::time::Duration;

use onnxarray::ndarray::{Array2, ArrayView2, Axis};
use onnxarray::{self as ox, Cancellation, DType, RunOptions, Session, SessionOptions, shape};

const WEIGHTS: [f32; 3] = [0.8, -0.5, 0.1];
const BIAS: f32 = -0.2;

/// A logistic regression that any number of threads can ask.
struct Scorer {
    session: Session,
    options: RunOptions,
}

impl Scorer {
    fn start(shutdown: &Cancellation) -> ox::Result<Self> {
        let features = ox::argument(shape!["rows", WEIGHTS.len()], DType::FLOAT32)?;
        let logits = features.matmul(&ox::asarray(WEIGHTS)?)? + BIAS;
        let risk = 1.0 / (1.0 + (-logits).exp()?);
        let model = ox::build([("features", &features)], [("risk", &risk)])?;
        Ok(Self {
            // Each request stays on the thread that brings it.
            session: Session::with_options(&model, &SessionOptions::default().threads(1))?,
            options: RunOptions::default().timeout(Duration::from_secs(10)).cancellation(shutdown),
        })
    }

    /// The number of risky rows. Neither the batch nor its scores are copied.
    fn count_risky(&self, batch: ArrayView2<f32>) -> ox::Result<usize> {
        let outputs = self.session.run_with([("features", batch)], &self.options)?;
        Ok(outputs.view::<f32>("risk")?.iter().filter(|&&risk| risk > 0.5).count())
    }
}

/// Scores each batch of rows on a thread of its own.
fn serve(scorer: &Scorer, rows: &Array2<f32>) -> ox::Result<Vec<usize>> {
    thread::scope(|scope| {
        let batches = rows.axis_chunks_iter(Axis(0), 250);
        let workers =
            Vec::from_iter(batches.map(|batch| scope.spawn(move || scorer.count_risky(batch))));
        workers.into_iter().map(|worker| worker.join().expect("no worker panics")).collect()
    })
}

fn requests() -> Array2<f32> {
    Array2::from_shape_fn((900, WEIGHTS.len()), |(row, column)| (row * (column + 2) % 11) as f32)
}

fn main() -> ox::Result<()> {
    let scorer = Scorer::start(&Cancellation::new())?;
    println!("the model takes {:?}", scorer.session.inputs());
    println!("risky rows in each batch: {:?}", serve(&scorer, &requests())?);
    Ok(())
}

#[test]
fn batches_are_scored_until_the_shutdown() -> ox::Result<()> {
    let (shutdown, rows) = (Cancellation::new(), requests() + 0.125);
    let scorer = Scorer::start(&shutdown)?;
    let logits = (rows.dot(&ox::ndarray::aview1(&WEIGHTS)) + BIAS).to_vec();
    let positive = |batch: &[f32]| batch.iter().filter(|&&logit| logit > 0.0).count();
    assert_eq!(serve(&scorer, &rows)?, Vec::from_iter(logits.chunks(250).map(positive)));

    let narrow = scorer.count_risky(Array2::zeros((4, 2)).view()).unwrap_err();
    assert_eq!(narrow.to_string(), r#"input "features" has shape (4, 2), not (rows, 3)"#);
    shutdown.cancel();
    assert_eq!(serve(&scorer, &rows).unwrap_err().kind(), ox::ErrorKind::Cancelled);
    Ok(())
}
