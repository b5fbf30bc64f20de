//! The one training loop: batch order, schedule, early stopping and checkpoints.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Best, Progress};
use crate::random::{self, Purpose};
use crate::{Backend, EarlyStopping, Error, Host, Position, Saved, Schedule, Step};

/// The settings that concern the loop, whatever the back end.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub samples: usize,
    pub batch_size: usize,
    pub epochs: u32,
    pub learning_rate: f64,
    pub schedule: Option<Schedule>,
    pub early_stopping: Option<EarlyStopping>,
    pub seed: u64,
}

/// One point of a learning curve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over the training samples, each scored as its batch was learned. Without L2.
    pub loss: f64,
    pub validation_loss: Option<f64>,
    pub accuracy: Option<f64>,
    pub validation_accuracy: Option<f64>,
    pub learning_rate: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fitted {
    pub history: Vec<Epoch>,
    /// With early stopping, the epoch whose weights the back end now holds, counted from 1.
    pub best_epoch: Option<u32>,
}

/// Trains `backend`, from the host's latest checkpoint if it has one.
pub fn fit(plan: &Plan, backend: &mut dyn Backend, host: &dyn Host) -> Result<Fitted, Error> {
    if plan.early_stopping.is_some() && !backend.validates() {
        return Err(Error::Data(
            "`early_stopping` needs samples in the `validation` part; add one to the split".into(),
        ));
    }
    let progress = Progress::load(plan.epochs, backend, host).unwrap_or_default();
    let mut run = Run { plan, backend, host, saved: progress.position, progress };
    let outcome = run.epochs();
    if matches!(outcome, Ok(()) | Err(Error::Cancelled)) {
        run.checkpoint()?;
    }
    outcome?;

    let Progress { history, best, .. } = run.progress;
    if let Some(best) = &best {
        backend.load(Saved::Weights, &best.weights)?;
    }
    host.progress(1.0);
    Ok(Fitted { history, best_epoch: best.map(|best| best.epoch) })
}

impl Plan {
    fn batches(&self) -> usize {
        self.samples.div_ceil(self.batch_size)
    }

    fn learning_rate(&self, epoch: u32) -> f64 {
        let drop = |s: Schedule| s.drop_factor.powf(f64::from(epoch / s.drop_every));
        self.learning_rate * self.schedule.map_or(1.0, drop)
    }

    pub(crate) fn order(&self, epoch: u32) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.samples).collect();
        order.shuffle(&mut random::stream(self.seed, Purpose::Order, epoch.into()));
        order
    }
}

struct Run<'a> {
    plan: &'a Plan,
    backend: &'a mut dyn Backend,
    host: &'a dyn Host,
    progress: Progress,
    /// Where the latest checkpoint stands.
    saved: Position,
}

impl Run<'_> {
    fn epochs(&mut self) -> Result<(), Error> {
        while self.progress.position.epoch < self.plan.epochs && !self.out_of_patience() {
            self.rest_of_epoch()?;
            self.close_epoch()?;
        }
        Ok(())
    }

    fn rest_of_epoch(&mut self) -> Result<(), Error> {
        let Position { epoch, batch: done } = self.progress.position;
        let (batches, learning_rate) = (self.plan.batches() as u64, self.plan.learning_rate(epoch));
        for batch in self.plan.order(epoch).chunks(self.plan.batch_size).skip(done as usize) {
            if self.host.cancelled() {
                return Err(Error::Cancelled);
            }
            if self.progress.position != self.saved && self.host.checkpoint_due() {
                self.checkpoint()?;
            }
            let number = u64::from(epoch) * batches + u64::from(self.progress.position.batch);
            let tally = self.backend.step(Step { batch, number, learning_rate })?;
            self.require_finite(tally.loss.is_finite())?;
            self.progress.tally += tally;
            self.progress.position.batch += 1;
            self.host.progress((number + 1) as f64 / (batches as f64 * self.plan.epochs as f64));
        }
        Ok(())
    }

    fn close_epoch(&mut self) -> Result<(), Error> {
        self.require_finite(self.backend.is_finite())?;
        let validation = self.backend.validates().then(|| self.backend.predict()).transpose()?;
        let validation_loss = validation.map(|tally| tally.mean_loss());
        self.require_finite(validation_loss.is_none_or(f64::is_finite))?;

        let progress = &mut self.progress;
        let tally = std::mem::take(&mut progress.tally);
        progress.history.push(Epoch {
            loss: tally.mean_loss(),
            validation_loss,
            accuracy: tally.accuracy(),
            validation_accuracy: validation.and_then(|tally| tally.accuracy()),
            learning_rate: self.plan.learning_rate(progress.position.epoch),
        });
        let epoch = progress.position.epoch + 1;
        progress.position = Position { epoch, batch: 0 };

        if let (Some(stopping), Some(loss)) = (self.plan.early_stopping, validation_loss)
            && progress.best.as_ref().is_none_or(|best| loss < best.loss - stopping.min_delta)
        {
            let mut weights = Vec::new();
            self.backend.save(Saved::Weights, &mut weights);
            progress.best = Some(Best { epoch, loss, weights });
        }
        Ok(())
    }

    fn out_of_patience(&self) -> bool {
        let (Some(stopping), Some(best)) = (self.plan.early_stopping, &self.progress.best) else {
            return false;
        };
        self.progress.position.epoch - best.epoch >= stopping.patience
    }

    fn checkpoint(&mut self) -> Result<(), Error> {
        if self.progress.position != self.saved {
            self.require_finite(self.backend.is_finite())?;
            self.progress.save(self.backend, self.host);
            self.saved = self.progress.position;
        }
        Ok(())
    }

    fn require_finite(&self, finite: bool) -> Result<(), Error> {
        if finite {
            Ok(())
        } else {
            Err(Error::Diverged { epoch: self.progress.position.epoch + 1 })
        }
    }
}
