//! Finding, refusing and installing ONNX Runtime. A process loads one library, so each case runs
//! this program again, in a made-up home.

#![cfg(all(feature = "runtime", target_os = "linux"))]

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use onnxarray::{ErrorKind, load_runtime, runtime_info};
use tempfile::TempDir;

const IN_VENV: &str = "venv/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.30.0";
const IN_CACHE: &str = "xdg/onnxarray/onnxruntime-1.100.0/libonnxruntime.so.1.100.0";

/// The other process: it loads each of the paths in `LOAD`, then asks which runtime is in use.
#[test]
#[ignore = "the other tests run it"]
fn probe() {
    for path in env::var_os("LOAD").iter().flat_map(env::split_paths) {
        println!("load: {:?}", load_runtime(path));
    }
    match runtime_info() {
        Ok(info) => println!("using {:?}", info.path),
        Err(error) if error.kind() == ErrorKind::RuntimeUnavailable => println!("{error}"),
        Err(error) => panic!("{error:?}"),
    }
    println!("telemetry is disabled: {:?}", env::var("ORT_DISABLE_TELEMETRY"));
}

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// The full path of a file, whose folder exists.
    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().canonicalize().unwrap().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Adds a working library under a path of its own, which a symbolic link would not be.
    fn add_runtime(&self, name: &str) {
        let (real, path) = (runtime_info().unwrap().path, self.path(name));
        fs::hard_link(&real, &path).or_else(|_| fs::copy(&real, &path).map(drop)).unwrap();
    }

    /// Adds a library that claims to be of a release, and offers no API.
    fn add_stub(&self, name: &str, version: &str, entry_point: &str) {
        let source = format!(
            "static void *api(unsigned n) {{ return 0; }}
             static const char *version(void) {{ return \"{version}\"; }}
             static void *base[] = {{ api, version }};
             void *{entry_point}(void) {{ return base; }}"
        );
        fs::write(self.path("stub.c"), source).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"]).arg(self.path(name)).arg(self.path("stub.c"));
        assert!(cc.status().unwrap().success());
    }

    /// What [`probe`] prints, with `~` for the home in the variables and in the result.
    fn probe(&self, variables: &[(&str, &str)]) -> String {
        let home = self.path("").components().as_path().to_str().unwrap().to_owned();
        let output = Command::new(env::current_exe().unwrap())
            .args(["probe", "--exact", "--ignored", "--nocapture"])
            .current_dir(&home)
            .env_clear()
            .env("HOME", &home)
            .envs(variables.iter().map(|(name, value)| (name, value.replace('~', &home))))
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().replace(&home, "~")
    }

    /// Runs the installer, with a wheel of the folder `onnxruntime` as all that pip can find.
    fn install(&self, version: &str) -> Output {
        let info = format!("onnxruntime-{version}.dist-info");
        let metadata = format!("Metadata-Version: 2.1\nName: onnxruntime\nVersion: {version}\n");
        fs::write(self.path(&format!("{info}/METADATA")), metadata).unwrap();
        fs::write(self.path(&format!("{info}/WHEEL")), "Wheel-Version: 1.0\n").unwrap();
        let wheel = self.path(&format!("index/onnxruntime-{version}-py3-none-any.whl"));
        let mut zip = Command::new("python3");
        zip.args(["-m", "zipfile", "-c"]).args([wheel, self.path(&info), self.path("onnxruntime")]);
        assert!(zip.status().unwrap().success());
        Command::new("python3")
            .args(["scripts/install_runtime.py", "--version", version])
            .env("PIP_NO_INDEX", "1")
            .envs([("PIP_FIND_LINKS", self.path("index")), ("XDG_CACHE_HOME", self.path("xdg"))])
            .output()
            .unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in order in:\n{text}")).1;
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
    let mut names: Vec<_> = folder.read_dir().unwrap().flat_map(name).collect();
    names.sort();
    names
}

#[test]
fn places_are_tried_in_order() {
    let home = Home::new();
    let places = [
        (("LOAD", "given.so"), "given.so"),
        (("ORT_DYLIB_PATH", "~/naïve folder"), "naïve folder/libonnxruntime.so.1.22.1"),
        (("VIRTUAL_ENV", "~/venv"), IN_VENV),
        (("XDG_CACHE_HOME", "~/xdg"), IN_CACHE),
        (("HOME", "~/user"), "user/.cache/onnxarray/libonnxruntime.so"),
        (("LD_LIBRARY_PATH", "~/system"), "system/libonnxruntime.so"),
    ];
    places.iter().for_each(|(_, file)| home.add_runtime(file));
    home.add_runtime("xdg/onnxarray/onnxruntime-1.99.0/libonnxruntime.so.1.99.0");
    home.add_runtime("xdg/onnxarray/.draft-2/libonnxruntime.so");
    for (index, (_, file)) in places.iter().enumerate() {
        let variables: Vec<_> = places[index..].iter().map(|&(variable, _)| variable).collect();
        let expected = [&format!("using \"~/{file}\""), "telemetry is disabled: Ok(\"1\")"];
        assert_has(&home.probe(&variables), &expected);
    }
}

#[test]
fn a_failed_search_lists_each_place_and_the_remedy() {
    let home = Home::new();
    home.add_stub(IN_VENV, "1.9.0", "OrtGetApiBase");
    // These hide any library that the machine has.
    home.add_stub("system/libonnxruntime.so", "1.21.1", "OrtGetApiBase");
    home.add_stub("system/libonnxruntime.so.1", "1.21.1", "OrtGetApiBase");
    let mut variables = vec![("VIRTUAL_ENV", "~/venv"), ("LD_LIBRARY_PATH", "~/system")];
    let expected = [
        "no usable ONNX Runtime (1.22 or later)",
        "ORT_DYLIB_PATH: not set",
        &format!("{IN_VENV}\": version 1.9.0 is too old"),
        "\"~/.cache/onnxarray\" holds no library",
        "system's library path: \"libonnxruntime.so\": version 1.21.1 is too old",
        "pip install",
    ];
    assert_has(&home.probe(&variables), &expected);

    home.add_runtime(IN_CACHE);
    variables.push(("XDG_CACHE_HOME", "~/xdg"));
    assert_has(&home.probe(&variables), &[&format!("using \"~/{IN_CACHE}\"")]);
}

#[test]
fn a_named_library_is_never_replaced_by_another() {
    let home = Home::new();
    home.add_runtime(IN_VENV);
    let report = home.probe(&[("ORT_DYLIB_PATH", "~/absent.so"), ("VIRTUAL_ENV", "~/venv")]);
    assert_has(&report, &["no usable", "ORT_DYLIB_PATH: \"~/absent.so\": No such file"]);
}

#[test]
fn broken_libraries_are_refused_and_a_later_one_loads() {
    let home = Home::new();
    let real = fs::read(runtime_info().unwrap().path).unwrap();
    fs::write(home.path("half.so"), &real[..real.len() / 2]).unwrap();
    fs::write(home.path("header.so"), &real[..40]).unwrap();
    fs::write(home.path("empty.so"), "").unwrap();
    fs::write(home.path("text.so"), "not a library\n".repeat(100)).unwrap();
    home.add_stub("other.so", "1.30.0", "SomethingElse");
    home.add_stub("old.so", "1.21.0", "OrtGetApiBase");
    home.add_stub("hollow.so", "1.30.0", "OrtGetApiBase");
    home.add_runtime("good.so");
    home.add_runtime("second.so");
    symlink("good.so", home.path("link.so")).unwrap();
    let attempts = [
        ("", "holds no library"),
        ("absent.so", "No such file"),
        ("half.so", "truncated"),
        ("header.so", "truncated"),
        ("empty.so", "too short"),
        ("text.so", "invalid ELF header"),
        ("other.so", "it is not ONNX Runtime"),
        ("old.so", "version 1.21.0 is too old"),
        ("hollow.so", "lacks API 22"),
        ("good.so", "Ok(())"),
        ("link.so", "Ok(())"),
        ("second.so", "already uses \"~/good.so\""),
    ];
    let report = home.probe(&[("LOAD", &attempts.map(|(path, _)| path).join(":"))]);
    assert_has(&report, &attempts.map(|(_, outcome)| outcome));
    assert_has(&report, &["using \"~/good.so\""]);
}

#[test]
fn the_installer_fills_the_cache_whole_or_not_at_all() {
    let (home, library) = (Home::new(), "libonnxruntime.so.1.30.0");
    fs::write(home.path("onnxruntime/LICENSE"), "").unwrap();
    fs::write(home.path("onnxruntime/capi/onnxruntime_pybind11_state.so"), "").unwrap();
    let failure = home.install("1.30.0");
    assert!(!failure.status.success());
    assert_has(&String::from_utf8_lossy(&failure.stderr), &["holds no C library"]);
    assert!(names_in(&home.path("xdg/onnxarray")).is_empty());

    let installed = format!("xdg/onnxarray/onnxruntime-1.30.0/{library}");
    fs::write(home.path(&installed), "a damaged copy").unwrap();
    home.add_stub(&format!("onnxruntime/capi/{library}"), "1.30.0", "OrtGetApiBase");
    assert!(home.install("1.30.0").status.success());
    assert_eq!(names_in(&home.path("xdg/onnxarray")), ["onnxruntime-1.30.0"]);
    assert_eq!(names_in(home.path(&installed).parent().unwrap()), ["LICENSE", library]);

    fs::remove_file(home.path(&installed)).unwrap();
    home.add_runtime(&installed);
    assert_has(&home.probe(&[("XDG_CACHE_HOME", "~/xdg")]), &[&format!("using \"~/{installed}\"")]);
}
