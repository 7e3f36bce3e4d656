//! Forks and exits, each in a process where no other test holds a lock.

use std::process::{self, Command};
use std::sync::mpsc;
use std::{env, thread};

use super::*;

/// Set in a test's own process, to the path of the runtime.
const ALONE: &str = "ONNXARRAY_TEST_ALONE";

/// Whether this is a test's own process. If not, this runs the test in one and checks its end.
fn is_alone() -> bool {
    if env::var_os(ALONE).is_some() {
        die_if_hung();
        return true;
    }
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", "--nocapture", thread::current().name().unwrap()]);
    test.env(ALONE, info().unwrap().path).env("ORT_DISABLE_TELEMETRY", "1");
    let output = test.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"), "{output:?}");
    false
}

fn die_if_hung() {
    // SAFETY: the call has no preconditions.
    unsafe { libc::alarm(60) };
}

fn product() -> ModelProto {
    model(&[("x", F32)], &[], &["y = MatMul x x"], &["y"])
}

/// Checks a run that is large enough to be split between threads.
fn multiply(run: impl FnOnce(Tensor) -> crate::error::Result<Vec<Tensor>>) {
    let y = run(Tensor::new(&[256, 256], vec![1.0_f32; 1 << 16])).unwrap();
    assert!(y == [Tensor::new(&[256, 256], vec![256.0_f32; 1 << 16])]);
}

#[test]
fn a_forked_child_runs_drops_and_exits() {
    if !is_alone() {
        return;
    }
    let load = |threads| {
        let options = SessionOptions::default().threads(threads);
        LoadedModel::load(&product().to_bytes().unwrap(), &options).unwrap()
    };
    let work = |models: &[LoadedModel]| {
        multiply(|x| run_cached(0, || Ok(product()), &[x]));
        models.iter().for_each(|model| multiply(|x| model.run_all(&[("x", &x)])));
    };
    let inherited = [load(0), load(3)];
    for _ in 0..5 {
        work(&inherited);
        // SAFETY: the other threads are the harness's and the runtime's, whose loss is under test.
        let child = unsafe { libc::fork() };
        if child == 0 {
            die_if_hung();
            work(&inherited);
            work(&[load(0), load(3)]);
            drop(inherited);
            process::exit(7);
        }
        let mut status = 0;
        // SAFETY: `status` is valid for a write.
        assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
        assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 7, "status {status:#x}");
    }
}

#[test]
fn the_process_exits_while_other_threads_use_the_runtime() {
    if !is_alone() {
        return;
    }
    let (progress, steps) = mpsc::channel();
    for loads_each_time in [0, 1, 1] {
        let progress = progress.clone();
        thread::spawn(move || {
            for step in 0.. {
                multiply(|x| run_cached(step * loads_each_time, || Ok(product()), &[x]));
                let _ = progress.send(());
            }
        });
    }
    drop(progress);
    assert_eq!(steps.iter().take(20).count(), 20);
}

#[test]
fn the_host_program_may_have_started_the_runtime_itself() {
    if !is_alone() {
        return;
    }
    let _theirs = ort::init_from(env::var_os(ALONE).unwrap()).unwrap().build().unwrap();
    multiply(|x| run_cached(0, || Ok(product()), &[x]));
}
