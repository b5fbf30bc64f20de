//! The Slurm executor: it submits tickets as job arrays, and follows them to their verdicts.
//!
//! All that it knows is in Slurm's queue and in [`papers`], so a later process can take over.

mod client;
mod packing;
pub mod papers;
mod settings;
mod submission;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use labsweep_cache::{Claim, Digest, Store};
use labsweep_engine::{Executor, Offer, Options, Registry, Reply, Ticket, Verdict};

use self::client::{Element, Listed};
use self::papers::Line;
pub use self::settings::{Profile, Settings};
use self::submission::Desk;
use crate::console::counted;

/// A task fails once so many of its jobs in a row have ended without getting anywhere.
const MOST_SETBACKS: u32 = 3;
/// While the run is still finding tasks, they are gathered for this long.
const GATHERING: Duration = Duration::from_secs(10);
/// The pause between two looks at the queue grows with the age of the run and of its last
/// submission, within these bounds.
const PAUSES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(30));
/// How long the controller may be out of reach, as when it restarts.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// A ticket that awaits its verdict.
struct Task {
    ticket: Ticket,
    setbacks: u32,
    /// The share of it that its checkpoint holds.
    saved: f32,
    /// Whether it shared a job that crashed, and so now gets one to itself.
    is_suspect: bool,
}

#[derive(Default)]
struct Job {
    element: Element,
    id: String,
    /// Those of its tickets whose verdicts have not been passed on.
    keys: HashSet<Digest>,
    is_running: bool,
    /// Whether it has finished a task, or moved a checkpoint on.
    got_somewhere: bool,
    ended: Option<Instant>,
}

pub struct Slurm {
    desk: Desk,
    detaches: bool,
    largest_array: usize,
    most_jobs: usize,
    tasks: HashMap<Digest, Task>,
    jobs: Vec<Job>,
    unsubmitted: Vec<Digest>,
    started: Instant,
    /// When there last was nothing to submit, and when something last was submitted.
    gathering: Instant,
    submitted: Instant,
    /// When the queue was last asked, and when it last answered.
    asked: Instant,
    answered: Instant,
    reply: Reply,
    ending: Option<Result<()>>,
    _sole_follower: Claim,
}

impl Slurm {
    /// Takes over any jobs that the same command has left in the queue.
    pub fn attach(
        (store, results): (&Store, &Path),
        (profile, detaches): (Profile, bool),
        options: &Options,
        registry: &Registry,
    ) -> Result<Self> {
        let desk =
            Desk::new([store.folder(), results].map(Path::to_owned), profile, options, registry)?;
        let (largest_array, mut jobs) = (client::largest_array()?, Vec::new());
        let claim = store.claim(&Digest::of(desk.name.as_bytes()))?;
        let claim =
            claim.context("another labsweep is following this run's jobs; stop it first")?;
        for (element, Listed { id, .. }) in
            client::list(&desk.name)?.into_iter().filter(|(_, it)| !it.has_ended())
        {
            let path = papers::Job(&desk.folder.join(&element.0), element.1).tickets();
            let tickets: Vec<Ticket> = papers::read(&path).unwrap_or_default();
            let keys = tickets.iter().map(|ticket| ticket.key).collect();
            jobs.push(Job { element, id, keys, ..Job::default() });
        }
        let mut reply = Reply::default();
        if !jobs.is_empty() {
            reply.notices.push(format!("Reattached to {}.", counted(jobs.len(), "Slurm job")));
        }
        let now = Instant::now();
        Ok(Self {
            most_jobs: desk.profile.max_jobs(),
            desk,
            detaches,
            largest_array,
            tasks: HashMap::new(),
            jobs,
            unsubmitted: Vec::new(),
            started: now,
            gathering: now,
            submitted: now,
            asked: now,
            answered: now,
            reply,
            ending: None,
            _sole_follower: claim,
        })
    }

    /// Gives the number of tasks that it has detached from, if it has. Otherwise it cancels the
    /// jobs that nobody waits for any more.
    pub fn finish(self) -> Result<Option<usize>> {
        if let Some(Ok(())) = self.ending {
            return Ok(Some(self.tasks.len()));
        }
        let left = self.jobs.iter().filter(|job| !job.keys.is_empty() && job.ended.is_none());
        let ids: Vec<_> = left.map(|job| job.id.as_str()).collect();
        let cancelled = if ids.is_empty() { Ok(()) } else { client::cancel(&ids) };
        self.ending.transpose()?;
        let name = self.desk.name;
        cancelled.with_context(|| format!("jobs are left: try `scancel --name {name}`"))?;
        Ok(None)
    }

    /// Gives `false` once it has detached.
    fn advance(&mut self, Offer { tickets, is_waiting, files }: Offer) -> Result<bool> {
        if self.unsubmitted.is_empty() {
            self.gathering = Instant::now();
        }
        if !tickets.is_empty() {
            let queued: HashSet<_> = self.jobs.iter().flat_map(|job| &job.keys).collect();
            for ticket in tickets {
                self.unsubmitted.extend(Some(ticket.key).filter(|key| !queued.contains(key)));
                let task = Task { ticket, setbacks: 0, saved: 0.0, is_suspect: false };
                self.tasks.insert(task.ticket.key, task);
            }
        }
        let pause = (self.submitted.elapsed() / 10).max(self.started.elapsed() / 60);
        let pause = pause.clamp(PAUSES.0, PAUSES.1);
        if !self.jobs.is_empty() && self.asked.elapsed() >= pause {
            self.follow()?;
        }
        let is_waiting = is_waiting && self.reply.verdicts.is_empty();
        if (is_waiting || self.gathering.elapsed() >= GATHERING)
            && !self.unsubmitted.is_empty()
            && self.jobs.len() < self.most_jobs
        {
            self.submit(files)?;
        }
        Ok(!(self.detaches && is_waiting && !self.tasks.is_empty()))
    }

    fn submit(&mut self, files: &dyn Fn() -> labsweep_engine::KnownFiles) -> Result<()> {
        let weigh = |key: Digest| match &self.tasks[&key] {
            task if task.is_suspect => (f64::INFINITY, key),
            task => (task.ticket.cost.seconds, key),
        };
        let room = self.desk.profile.pack().as_secs_f64() * self.desk.profile.cores() as f64;
        let mut packs = packing::pack(self.unsubmitted.drain(..).map(weigh).collect(), room);
        while !packs.is_empty() && self.jobs.len() < self.most_jobs {
            let count = packs.len().min(self.largest_array).min(self.most_jobs - self.jobs.len());
            let tickets = |keys: &Vec<_>| keys.iter().map(|key| &self.tasks[key].ticket).collect();
            let jobs: Vec<Vec<_>> = packs[..count].iter().map(tickets).collect();
            let (array, id) = match self.desk.submit(&jobs, files()) {
                Ok(submitted) => submitted,
                // The user may have only so many jobs in the queue, so fewer are kept there.
                Err(error)
                    if format!("{error:#}").contains("MaxSubmit")
                        && self.jobs.len() + count > 1 =>
                {
                    self.most_jobs = self.jobs.len() + count / 2;
                    continue;
                }
                Err(error) => return Err(error),
            };
            let (tasks, jobs) = (jobs.iter().map(Vec::len).sum(), counted(count, "job"));
            let notice = format!("Submitted {} as {jobs} of array {id}.", counted(tasks, "task"));
            self.reply.notices.push(notice);
            self.jobs.extend(packs.drain(..count).enumerate().map(|(index, keys)| Job {
                element: (array.clone(), index),
                id: format!("{id}_{index}"),
                keys: keys.into_iter().collect(),
                ..Job::default()
            }));
            let now = Instant::now();
            (self.submitted, self.answered) = (now, now);
        }
        self.unsubmitted = packs.concat();
        Ok(())
    }

    /// Asks the queue, and takes in what each job has said.
    fn follow(&mut self) -> Result<()> {
        let listed = client::list(&self.desk.name);
        self.asked = Instant::now();
        let listed = match listed {
            Ok(listed) => listed,
            Err(_) if self.answered.elapsed() < LONGEST_OUTAGE => return Ok(()),
            Err(error) => return Err(error.context("Slurm's queue has been out of reach too long")),
        };
        self.answered = self.asked;
        let (mut jobs, mut outcome) = (std::mem::take(&mut self.jobs), Ok(()));
        jobs.retain_mut(|job| {
            let listed = listed.get(&job.element);
            job.is_running = listed.is_some_and(|it| it.state != "PENDING" && !it.has_ended());
            let has_ended = listed.is_none_or(Listed::has_ended);
            job.ended = has_ended.then(|| job.ended.unwrap_or(self.asked));
            if !has_ended && !job.is_running {
                return true;
            }
            self.hear(job, listed.map(|it| it.state.as_str())).unwrap_or_else(|error| {
                outcome = Err(error);
                false
            })
        });
        self.jobs = jobs;
        outcome
    }

    /// Passes on a job's verdicts, and gives whether it must still be followed. `state` is `None`
    /// if Slurm knows of no such job.
    fn hear(&mut self, job: &mut Job, state: Option<&str>) -> Result<bool> {
        let folder = self.desk.folder.join(&job.element.0);
        let files = papers::Job(&folder, job.element.1);
        let lines = files.lines();
        for line in &lines {
            let Line::Verdict(key, verdict) = line else { continue };
            match (verdict, self.tasks.get_mut(key)) {
                (&Verdict::Stopped(saved), Some(task)) if saved > task.saved => {
                    (task.saved, job.got_somewhere) = (saved, true);
                }
                (Verdict::Stopped(_), _) => {}
                (_, task) => {
                    job.got_somewhere = true;
                    if task.is_some() && job.keys.remove(key) {
                        self.tasks.remove(key);
                        self.reply.verdicts.push((*key, verdict.clone()));
                    }
                }
            }
        }
        let Some(ended) = job.ended else { return Ok(true) };
        let was_orderly = matches!(state, None | Some("COMPLETED" | "TIMEOUT" | "PREEMPTED"));
        let has_said_all = matches!(lines.last(), Some(Line::End));
        job.keys.retain(|key| self.tasks.contains_key(key));
        if job.keys.is_empty() {
            return Ok(false);
        } else if was_orderly && !has_said_all && ended.elapsed() < self.desk.profile.latency() {
            return Ok(true);
        }
        let words = files.last_words();
        if let (Some("FAILED"), [], Some(words)) = (state, &lines[..], &words)
            && let Some(refusal) = words.strip_prefix("error: ")
        {
            bail!("the job {} could not start its work: {refusal}", job.id);
        }
        let fate = match state {
            None => "was lost: Slurm no longer knows it".to_owned(),
            Some(state) => format!("ended as {state}"),
        };
        let hint = match state {
            Some("TIMEOUT") => "raise `--time`".to_owned(),
            Some("OUT_OF_MEMORY") => "raise `--memory`".to_owned(),
            _ => match words {
                Some(words) => format!("{} ends with: {words}", files.log().display()),
                None => format!("it left no log: do all nodes share {}?", folder.display()),
            },
        };
        let has_crashed = matches!(state, Some("FAILED" | "OUT_OF_MEMORY"));
        let (id, before) = (&job.id, self.unsubmitted.len());
        for key in job.keys.drain() {
            let task = self.tasks.get_mut(&key).expect("only wanted keys are left");
            task.setbacks = if job.got_somewhere { 0 } else { task.setbacks + 1 };
            task.is_suspect |= has_crashed;
            if task.setbacks < MOST_SETBACKS {
                self.unsubmitted.push(key);
                continue;
            }
            self.tasks.remove(&key);
            let message =
                format!("{MOST_SETBACKS} jobs in a row did not finish it, and {id} {fate}; {hint}");
            self.reply.verdicts.push((key, Verdict::Failed(message)));
        }
        if let again @ 1.. = self.unsubmitted.len() - before {
            let again = counted(again, "task");
            self.reply
                .notices
                .push(format!("The job {id} {fate}. {again} will be submitted again."));
        }
        Ok(false)
    }
}

impl Executor for Slurm {
    fn exchange(&mut self, offer: Offer) -> Option<Reply> {
        match self.advance(offer) {
            Ok(true) => {}
            ending => {
                self.ending = Some(ending.map(drop));
                return None;
            }
        }
        let running = self.jobs.iter().filter(|job| job.is_running).count();
        let (running, waiting) = (counted(running, "job"), self.jobs.len() - running);
        let summary =
            (!self.jobs.is_empty()).then(|| format!("{running} running, {waiting} waiting"));
        Some(Reply { summary, ..std::mem::take(&mut self.reply) })
    }
}
