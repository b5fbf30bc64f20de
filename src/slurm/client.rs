//! Calling Slurm's own commands. Nothing passes through a shell.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

/// The script of every job. Its arguments are the worker's command.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";
const SCRIPT_FILE: &str = "job.sh";

/// An element of a job array: the name of the array's folder, and its index.
pub type Element = (String, usize);

pub struct Listed {
    /// As `scancel` takes it.
    pub id: String,
    pub state: String,
}

impl Listed {
    pub fn has_ended(&self) -> bool {
        let ends = "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY \
                    PREEMPTED TIMEOUT";
        ends.split(' ').any(|end| end == self.state)
    }
}

fn call(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    // These would narrow what is listed or cancelled.
    let is_filter = |name: &str| name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_");
    for (variable, _) in std::env::vars_os().filter(|it| it.0.to_str().is_some_and(is_filter)) {
        command.env_remove(variable);
    }
    // Ctrl-C must not cut a submission short, or its jobs would be unknown.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let output = command.stdin(Stdio::null()).output().with_context(|| {
        format!("`{name}` could not be started, so this is no machine that can submit to Slurm")
    })?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most elements that an array may have.
pub fn largest_array() -> Result<usize> {
    let config = call(Command::new("scontrol").args(["show", "config"]))?;
    let limits = ["MaxArraySize", "max_array_tasks"].into_iter().filter_map(|key| {
        let value = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        value.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    });
    Ok(limits.min().context("`scontrol show config` gives no MaxArraySize")?.max(1))
}

/// Submits an array that runs `command` in `folder` so many times, and gives its id.
pub fn submit(
    name: &str,
    (folder, count): (&Path, usize),
    options: &[String],
    command: &[OsString],
) -> Result<String> {
    fs_err::write(folder.join(SCRIPT_FILE), SCRIPT)?;
    let mut sbatch = Command::new("sbatch");
    sbatch.args(["--parsable", "--nodes=1", "--ntasks=1", "--export=ALL"]).args(options);
    sbatch.args([format!("--job-name={name}"), format!("--array=0-{}", count - 1)]);
    // Slurm would take a percent sign in the folder's name for a pattern, too.
    let logs = format!("--output={}/%a.log", folder.to_string_lossy().replace('%', "%%"));
    sbatch.args([&logs, "--open-mode=append", "--chdir"]).arg(folder);
    let id = call(sbatch.arg(folder.join(SCRIPT_FILE)).args(command))?;
    Ok(id.trim().split(';').next().unwrap_or_default().to_owned())
}

/// The user's jobs of this name. Slurm lists those that have ended for some minutes more.
pub fn list(name: &str) -> Result<HashMap<Element, Listed>> {
    let mut squeue = Command::new("squeue");
    squeue.args(["--me", "--all", "--array", "--noheader", "--states=all"]);
    let text = call(squeue.args(["--format=%F %K %T %Z", "--name", name]))?;
    let parse = |line: &str| {
        let [array, index, state, folder] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let element = (folder.rsplit('/').next()?.to_owned(), index.parse().ok()?);
        Some((element, Listed { id: format!("{array}_{index}"), state: state.to_owned() }))
    };
    Ok(text.lines().filter_map(parse).collect())
}

pub fn cancel(ids: &[&str]) -> Result<()> {
    call(Command::new("scancel").arg("--quiet").args(ids)).map(drop)
}
