//! Asking a compiler which release it is.

use std::io::{Read, Seek};
use std::path::{self, Path};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use irmod_core::requirements::Requirements;

use crate::dialects::Registry;
use crate::error::{Error, InFile, Result};
use crate::schema::Table;

const PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// How much of what a compiler prints is read.
const OUTPUT_BYTES: u64 = 4096;

/// Whether `text` is meant as a program, and not as `DIALECT@RELEASE`. A folder's name may have an `@`.
pub(super) fn is_path(text: &str) -> bool {
    match text.split_once('@') {
        Some((before, _)) => before.contains(path::is_separator) || is_file_in_folder(text),
        None => true,
    }
}

fn is_file_in_folder(text: &str) -> bool {
    text.contains(path::is_separator) && Path::new(text).is_file()
}

/// The op table of the release that a program says it is. Only one with a compiler's name is run.
pub(super) fn table_of<'r>(registry: &'r Registry, program: &Path) -> Result<&'r Table> {
    let file_name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut names = Vec::new();
    for plugin in registry.plugins() {
        let Some(compiler) = plugin.requirements().and_then(Requirements::compiler) else {
            continue;
        };
        let Some(option) = compiler.version_option() else { continue };
        if file_name.contains(compiler.name()) {
            let release = ask(program, option).in_file(program)?;
            let table = plugin.schema().table(release.strip_prefix('v').unwrap_or(&release));
            let doing = format_args!("with {option}, it prints {release:?}");
            return table.map_err(|error| error.context(doing)).in_file(program);
        }
        names.push(compiler.name());
    }
    Err(Error::invalid(format_args!(
        "`{}` is not DIALECT@RELEASE, such as slang@latest, nor the path of a {}",
        program.display(),
        names.join(" or ")
    )))
}

/// The last line that the program prints, to either stream. A loader's warnings come before it.
fn ask(program: &Path, option: &str) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    let mut command = Command::new(program);
    command.arg(option).stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file.try_clone()?);
    let status = wait(command.spawn()?)?;
    let mut output = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_BYTES).read_to_end(&mut output)?;
    let output = String::from_utf8_lossy(&output);
    let line = output.trim().lines().last().unwrap_or_default().trim();
    if !status.success() {
        return Err(Error::invalid(format_args!("with {option}, it fails ({status}): {line:?}")));
    }
    Ok(line.to_owned())
}

fn wait(mut child: Child) -> Result<ExitStatus> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(POLL_INTERVAL);
    }
    child.kill()?;
    child.wait()?;
    Err(Error::invalid(format_args!("it did not give its release in {} s", PATIENCE.as_secs())))
}
