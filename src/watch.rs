//! Waiting for an experiment or its data to change, while an instrument writes that data.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

use labsweep_data::read::whole_lines;
use labsweep_engine::Registry;

use crate::console::log;
use crate::exit::Exit;
use crate::project::{Project, ProjectArgs};

/// Files are polled, as a network drive that an instrument writes to sends no notices.
const PAUSE: Duration = Duration::from_millis(200);

/// A file as it was when it was looked at.
struct Sighting {
    size: u64,
    modified: Option<SystemTime>,
    /// For delimited data, the bytes that are whole lines.
    whole: Option<u64>,
}

impl Sighting {
    fn is_mid_line(&self) -> bool {
        self.whole.is_some_and(|whole| whole < self.size)
    }

    /// The start of a line changes nothing yet.
    fn differs_from(&self, before: &Self) -> bool {
        self.whole != before.whole
            || !self.is_mid_line() && (self.size, self.modified) != (before.size, before.modified)
    }
}

/// What was last run, or last refused.
#[derive(Default)]
pub struct Watch {
    text: String,
    files: BTreeMap<PathBuf, Sighting>,
    refusal: String,
}

impl Watch {
    /// The project once it differs from the last, and how many bytes of its growing files to read.
    pub fn next(
        &mut self,
        arguments: &ProjectArgs,
        registry: &Registry,
        cancel: &AtomicBool,
    ) -> Result<(Project, HashMap<PathBuf, u64>), Exit> {
        while !cancel.load(Relaxed) {
            let started = Instant::now();
            match arguments.open(registry) {
                Ok(project) if self.has_changed(&project) => {
                    let lengths =
                        self.files.iter().filter_map(|(path, it)| Some((path.clone(), it.whole?)));
                    return Ok((project, lengths.collect()));
                }
                // The file may be halfway through an edit, or the instrument yet to start.
                Err(Exit::Usage(refusal)) if refusal != self.refusal => {
                    log(&format!("{}\nWaiting for that to change.", refusal.trim_end()));
                    *self = Self { refusal, ..Self::default() };
                }
                _ => {}
            }
            // A large sweep takes long to open, and should not keep a core busy.
            let until = Instant::now() + PAUSE.max(5 * started.elapsed());
            while Instant::now() < until && !cancel.load(Relaxed) {
                std::thread::sleep(PAUSE / 4);
            }
        }
        Err(Exit::Interrupted)
    }

    fn has_changed(&mut self, project: &Project) -> bool {
        // A file that cannot be looked at is left out, for the run to say why.
        let look = |(path, is_side): (&std::path::Path, bool)| {
            let about = path.metadata().ok()?;
            let whole = if is_side { None } else { whole_lines(path, about.len()).ok()? };
            Some((
                path.to_owned(),
                Sighting { size: about.len(), modified: about.modified().ok(), whole },
            ))
        };
        let files: BTreeMap<_, _> = project.graph.files().filter_map(look).collect();
        let has_changed = self.text != project.text
            || !files.keys().eq(self.files.keys())
            || files
                .values()
                .zip(self.files.values())
                .any(|(now, before)| now.differs_from(before));
        if has_changed {
            for (path, _) in files.iter().filter(|(_, it)| it.is_mid_line()) {
                log(&format!(
                    "The last line of {} is left out until it ends with a line break.",
                    path.display()
                ));
            }
            *self = Self { text: project.text.clone(), files, refusal: String::new() };
        }
        has_changed
    }
}
