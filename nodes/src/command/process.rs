//! Running a user's program to its end, or to the end of its time.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use labsweep_engine::{Cancelled, Context};

/// What a program needs to find itself, its libraries, its licence and its card. Any other
/// variable could change its output behind the cache's back.
const INHERITED: &str = "PATH HOME USER LOGNAME LANG TMPDIR LD_LIBRARY_PATH VIRTUAL_ENV \
    CONDA_PREFIX PYENV_VERSION R_HOME R_LIBS R_LIBS_USER LM_LICENSE_FILE MLM_LICENSE_FILE \
    CUDA_VISIBLE_DEVICES SYSTEMROOT USERPROFILE APPDATA LOCALAPPDATA PATHEXT TEMP TMP";
/// A task has one core, so numerical libraries are told to start no more threads.
const THREADS: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];
/// How much of the end of its messages is shown.
const SHOWN_BYTES: u64 = 4000;
const SHOWN_LINES: usize = 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub struct Call<'a> {
    /// The program, and then its arguments.
    pub words: &'a [String],
    pub folder: &'a Path,
    pub env: &'a BTreeMap<String, String>,
    pub inherit: &'a [String],
    pub timeout: Duration,
}

/// A program and all that it has started, which end when this is dropped.
struct Family(Child);

impl Drop for Family {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Call<'_> {
    fn command(&self) -> Result<Command> {
        let (program, arguments) = (Path::new(&self.words[0]), &self.words[1..]);
        let is_file = |word: &&String| Path::new(word).is_absolute() && Path::new(word).is_file();
        if let Some(path) = arguments.iter().find(is_file) {
            bail!(
                "a change to `{path}` would go unnoticed: put it beside the experiment, list it \
                 under `files`, and give its relative path"
            );
        }
        let is_on_path = program.components().count() == 1;
        let mut command =
            Command::new(if is_on_path { program.to_owned() } else { self.folder.join(program) });
        let inherited = INHERITED.split(' ').chain(self.inherit.iter().map(String::as_str));
        command.args(arguments).current_dir(self.folder).env_clear();
        command.envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(THREADS.map(|name| (name, "1"))).envs(self.env);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(command)
    }

    pub fn run(&self, task: &Context) -> Result<()> {
        let (name, mut messages) = (self.words.join(" "), tempfile::tempfile()?);
        let mut command = self.command()?;
        command.stdin(Stdio::null()).stdout(messages.try_clone()?).stderr(messages.try_clone()?);
        let started = Instant::now();
        let pause = || (started.elapsed() / 20).clamp(Duration::from_micros(200), LONGEST_PAUSE);
        let mut family = loop {
            match command.spawn() {
                Ok(child) => break Family(child),
                // Another thread's new process may still hold open the file that was just written.
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                    anyhow::ensure!(started.elapsed().as_secs() < 5, error);
                    std::thread::sleep(pause());
                }
                Err(error) => bail!(
                    "`{}` could not be started: {error}. It must be on the PATH, have an absolute \
                     path, or be among the `files` and written as `./name`. Each argument is an \
                     item of the list, as in `[python3, model.py]`",
                    self.words[0]
                ),
            }
        };
        let fate = loop {
            match family.0.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => {
                    // Slurm signals all of a job's processes, and this one may hear of it last.
                    if status.code().is_none() {
                        std::thread::sleep(Duration::from_millis(200));
                    }
                    break format!("failed ({status})");
                }
                None if task.cancelled() => break String::new(),
                None if started.elapsed() > self.timeout => {
                    let limit = humantime::format_duration(self.timeout);
                    break format!("was stopped at its `timeout` of {limit}");
                }
                None => std::thread::sleep(pause()),
            }
        };
        drop(family);
        if task.cancelled() {
            return Err(Cancelled.into());
        }
        let (length, mut bytes) = (messages.metadata()?.len(), Vec::new());
        messages.seek(SeekFrom::Start(length.saturating_sub(SHOWN_BYTES)))?;
        messages.take(SHOWN_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.trim_end().lines().map(|line| format!("\n  | {line}")).collect();
        let lacks_file = ["No such file", "No module named", "cannot open"];
        let hint = match lacks_file.iter().any(|words| text.contains(words)) {
            true => "\n  Its folder holds only what is listed under `files`.",
            false => "",
        };
        bail!("`{name}` {fate}{}{hint}", lines[lines.len().saturating_sub(SHOWN_LINES)..].concat())
    }
}
