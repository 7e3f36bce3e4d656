//! The commands about ONNX Runtime itself.

use std::path::Path;
use std::process::{Command, Stdio};

use clap::{Args, Subcommand};
use onnxarray::{Error, ErrorKind, Result, runtime_info};
use serde_json::json;

use crate::console::Console;

/// The script that `make demo` runs too.
const INSTALLER: &str = include_str!("../install_runtime.py");
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

#[derive(Args)]
pub(crate) struct Runtime {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Download ONNX Runtime into the cache folder. It needs Python with pip
    Install {
        /// The release, such as 1.22.1 [default: the newest]
        #[arg(long)]
        version: Option<String>,
    },
}

impl Runtime {
    pub(crate) fn run(self, console: &Console, python: Option<&Path>) -> Result<()> {
        if let Some(Action::Install { version }) = self.action {
            console.stage("downloading");
            let message = install(python.unwrap_or(Path::new(PYTHON)), version)?;
            return console.report(&json!({ "message": message.trim_end() }), &message);
        }
        let info = runtime_info()?;
        let (path, providers) = (info.path.to_string_lossy(), info.providers.join(", "));
        console.report(
            &json!({ "version": info.version, "path": path, "providers": info.providers }),
            format_args!(
                "ONNX Runtime {}\n  library    {:?}\n  providers  {providers}\n",
                info.version, info.path
            ),
        )
    }
}

/// Runs the installer, and returns what it says.
fn install(python: &Path, version: Option<String>) -> Result<String> {
    let fail = |message: String| Error::new(ErrorKind::RuntimeUnavailable, message);
    let mut command = Command::new(python);
    // Isolated, so that no file in the working directory passes for a standard module.
    command
        .args(["-I", "-c", INSTALLER])
        .args(version.map(|version| format!("--version={version}")));
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|cause| {
        fail(format!("installing needs Python, but {python:?} does not start: {cause}"))
    })?;
    if !output.status.success() {
        return Err(fail(String::from_utf8_lossy(&output.stderr).trim_end().into()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
