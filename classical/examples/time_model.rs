//! Times models for `benches/classical`: `time_model CORES`, then one JSON job on each line of
//! standard input. It answers each with the seconds to fit and predict, and writes the outputs.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use labsweep_classical::{Examples, Host, Inputs, Model, Targets};
use labsweep_learn as learn;
use rayon::prelude::*;
use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Job {
    model: Learner,
    /// It holds `train`, `targets` and `test`, as raw doubles.
    folder: PathBuf,
    features: usize,
    channels: usize,
    /// 0 in regression.
    classes: usize,
    epochs: u32,
    batch_size: usize,
    optimizer: learn::Optimizer,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Learner {
    Classical(Model),
    Network(learn::Model),
}

struct Pool;

impl Host for Pool {
    fn cancelled(&self) -> bool {
        false
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).into_par_iter().for_each(work);
    }

    fn progress(&self, _done: f64) {}
}

impl learn::Host for Pool {
    fn cancelled(&self) -> bool {
        false
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        Host::for_each(self, count, work);
    }

    fn progress(&self, _done: f64) {}

    fn checkpoint_due(&self) -> bool {
        false
    }

    fn save_checkpoint(&self, _at: learn::Position, _state: &[u8]) {}

    fn load_checkpoint(&self, _epochs: u32) -> Option<Vec<u8>> {
        None
    }
}

impl Job {
    fn read(&self, name: &str) -> Result<Vec<f64>> {
        let bytes = std::fs::read(self.folder.join(name))?;
        Ok(bytes.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)).collect())
    }

    fn inputs(&self, name: &str) -> Result<Inputs> {
        let (values, channels) = (self.read(name)?, self.channels);
        let offsets = (0..=values.len() / channels).step_by(self.features / channels).collect();
        Ok(Inputs { channels, offsets, values })
    }

    fn index(&self) -> Result<Vec<u32>> {
        Ok(self.read("targets")?.into_iter().map(|class| class as u32).collect())
    }

    fn classical(&self, model: &Model) -> Result<(Duration, Vec<f64>)> {
        let targets = match self.classes {
            0 => Targets::Values(self.read("targets")?),
            count => Targets::Classes { count, index: self.index()? },
        };
        let (train, test) =
            (Examples { inputs: self.inputs("train")?, targets }, self.inputs("test")?);
        let start = Instant::now();
        let outputs = model.fit(&train, None, 0, &Pool)?.predict(&test, &Pool)?;
        Ok((start.elapsed(), outputs))
    }

    fn network(&self, model: &learn::Model) -> Result<(Duration, Vec<f64>)> {
        let single = |Inputs { channels, offsets, values }| learn::Inputs {
            channels,
            offsets,
            values: values.iter().map(|&it| it as f32).collect(),
        };
        let targets = learn::Targets::Classes { count: self.classes, index: self.index()? };
        let train = learn::Examples { inputs: single(self.inputs("train")?), targets };
        let test = single(self.inputs("test")?);
        let training = learn::Training {
            model: model.clone(),
            optimizer: self.optimizer.clone(),
            schedule: None,
            l2: 0.0,
            clip: None,
            class_weights: None,
            early_stopping: None,
            epochs: self.epochs,
            batch_size: self.batch_size,
            seed: 0,
            device: Default::default(),
        };
        let start = Instant::now();
        let outputs =
            learn::train(&training, &train, None, &Pool)?.network.predict(&test, &Pool)?;
        Ok((start.elapsed(), outputs.into_iter().map(f64::from).collect()))
    }
}

fn main() -> Result<()> {
    let cores = std::env::args().nth(1).ok_or("usage: time_model CORES")?.parse()?;
    rayon::ThreadPoolBuilder::new().num_threads(cores).use_current_thread().build_global()?;
    for line in std::io::stdin().lines() {
        let job: Job = serde_json::from_str(&line?)?;
        let (time, outputs) = match &job.model {
            Learner::Classical(model) => job.classical(model)?,
            Learner::Network(model) => job.network(model)?,
        };
        let bytes: Vec<_> = outputs.into_iter().flat_map(f64::to_le_bytes).collect();
        std::fs::write(job.folder.join("outputs"), bytes)?;
        println!("{}", time.as_secs_f64());
    }
    Ok(())
}
