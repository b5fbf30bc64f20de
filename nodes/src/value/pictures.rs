//! The images of a dataset, which are made one at a time as they are needed.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context as _, Result};
use labsweep_engine::{Artifact, Cancelled, Context, Cost};
use labsweep_imaging::{Bead, Image, Picture};
use labsweep_learn as learn;
use serde::{Deserialize, Serialize};

use super::Stored;
use super::dataset::Ids;

/// The images between two chances to take up idle cores.
const ROUND: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Pictures(pub Vec<Picture>);

/// As JSON, since its steps are told apart by name.
impl Stored for Pictures {
    const NAME: &'static str = "pictures";

    fn read(task: &Context, artifact: &Artifact) -> Result<Self> {
        Ok(serde_json::from_slice(&task.read(artifact, Self::NAME)?)?)
    }

    fn onto(&self, artifact: Artifact) -> Artifact {
        artifact.with(Self::NAME, serde_json::to_vec(self).expect("pictures are plain data"))
    }
}

/// What was found in each image.
#[derive(Serialize, Deserialize)]
pub struct Finds(pub Vec<Found>);

#[derive(Default, Serialize, Deserialize)]
pub struct Found {
    pub beads: Vec<Bead>,
    /// Once they are linked: the links, and the number of each bead's chain.
    pub links: Vec<[usize; 2]>,
    pub chains: Vec<usize>,
}

impl Stored for Finds {
    const NAME: &'static str = "finds";
}

pub fn make(task: &Context, picture: &Picture) -> Result<Image> {
    picture.make(|hash| task.fetch(&hash.parse()?))
}

/// The cost of making each image of a task's input, and then `passes` passes over its pixels.
pub fn cost(task: &Context, passes: usize) -> Result<Cost> {
    let Pictures(all) = Stored::read(task, task.input())?;
    let work: usize = all.iter().map(|it| it.pixels() * (4 + it.steps.len() + passes)).sum();
    Ok(Cost {
        seconds: work as f64 * 2e-9,
        bytes: 40 * all.iter().map(Picture::pixels).max().unwrap_or(0) as u64,
    })
}

/// What `work` gives for each of these pictures, which are those of the task's input.
pub fn each<T: Send + Sync>(
    task: &Context,
    pictures: &[Picture],
    work: impl Fn(Image) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (ids, done) = (Ids::read(task, task.input())?.0, AtomicUsize::new(0));
    let mut results = Vec::with_capacity(pictures.len());
    for (pictures, ids) in pictures.chunks(ROUND).zip(ids.chunks(ROUND)) {
        let slots: Vec<_> = pictures.iter().map(|_| OnceLock::new()).collect();
        task.for_each(slots.len(), &|at| {
            let result = || {
                make(task, &pictures[at])
                    .and_then(&work)
                    .with_context(|| format!("image `{}`", ids[at]))
            };
            slots[at]
                .get_or_init(|| if task.cancelled() { Err(Cancelled.into()) } else { result() });
            task.progress((done.fetch_add(1, Relaxed) + 1) as f64 / results.capacity() as f64);
        });
        for slot in slots {
            results.push(slot.into_inner().expect("each piece has run")?);
        }
    }
    Ok(results)
}

/// Pictures as a network reads them.
pub struct Feed<'a> {
    task: &'a Context<'a>,
    pictures: &'a [Picture],
    /// The network knows only its own errors, and the engine must see this one as it is.
    fault: OnceLock<anyhow::Error>,
}

impl<'a> Feed<'a> {
    pub fn new(task: &'a Context<'a>, pictures: &'a [Picture]) -> Self {
        Self { task, pictures, fault: OnceLock::new() }
    }

    /// Fails if an image could not be made.
    pub fn close(self) -> Result<()> {
        self.fault.into_inner().map_or(Ok(()), Err)
    }
}

impl learn::Images for Feed<'_> {
    fn count(&self) -> usize {
        self.pictures.len()
    }

    fn read(&self, image: usize, side: usize) -> Result<Vec<f32>, learn::Error> {
        let made =
            make(self.task, &self.pictures[image]).with_context(|| format!("image {}", image + 1));
        made.map(|it| it.resize(side, side).to_rgb()).map_err(|error| {
            self.fault.get_or_init(|| error);
            learn::Error::Cancelled
        })
    }
}
