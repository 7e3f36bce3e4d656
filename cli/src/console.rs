//! Reports, messages and progress.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use onnxarray::{Error, ErrorKind, Result};
use serde::Serialize;

pub(crate) struct Console {
    json: bool,
    /// A line on standard error, if that is a terminal.
    progress: ProgressBar,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, progress: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear) }
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.json
    }

    /// Shows what is being done, and the time so far.
    pub(crate) fn stage(&self, doing: &'static str) {
        self.restyle(doing, "{spinner} {msg} ({elapsed})");
    }

    /// Shows a bar for work of so many steps, which [`advance`](Self::advance) counts.
    pub(crate) fn steps(&self, doing: &'static str, count: usize) {
        self.progress.set_length(count as u64);
        self.restyle(doing, "{spinner} {msg} {bar:30} {pos}/{len} ({elapsed})");
    }

    pub(crate) fn advance(&self) {
        self.progress.inc(1);
    }

    fn restyle(&self, doing: &'static str, template: &str) {
        if !self.progress.is_hidden() {
            self.progress
                .set_style(ProgressStyle::with_template(template).expect("the template is valid"));
            self.progress.set_message(doing);
            self.progress.enable_steady_tick(Duration::from_millis(100));
        }
    }

    /// Prints a report in the form that was asked for.
    pub(crate) fn report(&self, data: &impl Serialize, text: impl Display) -> Result<()> {
        if !self.json {
            return self.print(text);
        }
        let json = serde_json::to_string_pretty(data)
            .map_err(|cause| Error::new(ErrorKind::Value, cause.to_string()))?;
        // JSON allows some characters that act on a terminal. They can only be inside strings.
        let units = |c: char| {
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        };
        self.print(format_args!("{}\n", defuse(&json, units)))
    }

    /// Reports a file or a folder that was written. As text, success is silent.
    pub(crate) fn wrote(&self, path: &Path) -> Result<()> {
        self.report(&serde_json::json!({ "written": path.to_string_lossy() }), "")
    }

    pub(crate) fn print(&self, text: impl Display) -> Result<()> {
        let written = self.progress.suspend(|| {
            let mut out = BufWriter::new(io::stdout().lock());
            write!(out, "{text}").and_then(|()| out.flush())
        });
        match written {
            // A reader that has seen enough, such as `head`, changes nothing about the verdict.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(ErrorKind::Io, format!("cannot print: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Prints an error or a warning. Those of ONNX Runtime quote a model's names as they are.
    pub(crate) fn complain(&self, severity: &str, message: impl Display) {
        let message = defuse(&message.to_string(), |c| c.escape_debug().to_string());
        // There is nowhere to report a failure to print.
        let _ = self.progress.suspend(|| writeln!(io::stderr(), "{severity}: {message}"));
    }
}

/// Replaces the characters that are not printable, except line ends.
fn defuse(text: &str, replace: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '\n' | ' '..='~') || c.escape_debug().len() == 1 {
            safe.push(c);
        } else {
            safe += &replace(c);
        }
    }
    safe
}
