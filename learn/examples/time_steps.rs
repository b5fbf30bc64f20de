//! Times training steps on noise, for tuning the kernels.
//!
//! `time_steps STEPS BATCH CHANNELS MODEL...`, where each model is JSON, or short as `lstm:200`.

use std::sync::Mutex;
use std::time::Instant;

use labsweep_learn::{
    Examples, Host, Inputs, Model, Optimizer, Position, Targets, Training, train,
};

const CLASSES: usize = 6;
const SECONDS: f64 = 0.15;

/// Notes when each step ends.
#[derive(Default)]
struct Stopwatch(Mutex<Vec<Instant>>);

impl Host for Stopwatch {
    fn cancelled(&self) -> bool {
        false
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    fn progress(&self, _done: f64) {
        self.0.lock().unwrap().push(Instant::now());
    }

    fn checkpoint_due(&self) -> bool {
        false
    }

    fn save_checkpoint(&self, _at: Position, _state: &[u8]) {}

    fn load_checkpoint(&self, _epochs: u32) -> Option<Vec<u8>> {
        None
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [steps, batch_size, channels, models @ ..] = &arguments[..] else {
        return Err("usage: time_steps STEPS BATCH CHANNELS MODEL...".into());
    };
    let (steps, batch_size, channels): (usize, usize, usize) =
        (steps.parse()?, batch_size.parse()?, channels.parse()?);
    let samples =
        if steps == 1 { 50_000_usize.next_multiple_of(batch_size) } else { 2 * batch_size };
    let values = (0..samples * steps * channels).map(|i| ((i * i % 1009) as f32).sin()).collect();
    let inputs = Inputs { channels, offsets: (0..=samples).map(|i| i * steps).collect(), values };
    let index = (0..CLASSES as u32).cycle().take(samples).collect();
    let examples = Examples { inputs, targets: Targets::Classes { count: CLASSES, index } };

    for name in models {
        let model: Model = serde_json::from_str(&match name.split_once(':') {
            Some((kind, hidden)) if !name.starts_with('{') => {
                format!(r#"{{"type": "{kind}", "hidden": {hidden}}}"#)
            }
            _ => name.clone(),
        })?;
        let rows = if model.is_recurrent() { steps * batch_size } else { batch_size };
        let operations = 6.0 * rows as f64 * model.parameters(channels, CLASSES) as f64;
        let mut training = Training {
            model,
            optimizer: Optimizer::default(),
            schedule: None,
            l2: 0.01,
            clip: None,
            class_weights: None,
            early_stopping: None,
            epochs: 1,
            batch_size,
            seed: 0,
            device: Default::default(),
        };
        let epoch = training.cost(channels, CLASSES, &vec![steps; samples]).seconds;
        training.epochs = (SECONDS / epoch).ceil().max(2.0) as u32;

        let (stopwatch, start) = (Stopwatch::default(), Instant::now());
        train(&training, &examples, None, &stopwatch)?;
        let mut ends = stopwatch.0.into_inner()?;
        ends.pop();
        let mut times: Vec<_> = ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
        times.sort();
        let median = times[times.len() / 2];
        println!(
            "{name:12} {median:10.3?} a step (best {:10.3?}) {:6.1} GFLOP/s   first step {:10.3?}   estimate {:.2}x",
            times[0],
            operations / median.as_secs_f64() / 1e9,
            ends[0] - start,
            epoch * batch_size as f64 / samples as f64 / median.as_secs_f64(),
        );
    }
    Ok(())
}
