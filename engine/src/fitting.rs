//! Fitting a chain otherwise than the file says: on more samples, or for other rounds.
//!
//! A fitting is a value of a hidden axis. Nodes that it concerns [adapt](crate::Node::adapt) their
//! parameters, so their keys are those of a file that had been written that way.

use std::fmt;

use labsweep_schema::Point;
use serde::Serialize;

use crate::{Bindings, Graph};

/// The default is the chain as written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Fitting {
    /// What would be held out as `validation` stays in `train`.
    pub with_validation: bool,
    /// What would be held out in any other folds stays in `train`.
    pub with_folds: bool,
    pub rounds: Rounds,
}

/// How long the last model of a chain is trained.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Rounds {
    #[default]
    AsWritten,
    /// Those written, divided by this and rounded up.
    DividedBy(u64),
    Exactly(u64),
}

/// A point of its input that a running node wants.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Request {
    pub point: Bindings,
    pub fitting: Fitting,
}

impl fmt::Display for Fitting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let samples = match (self.with_validation, self.with_folds) {
            (false, false) => None,
            (true, false) => Some("refit".to_owned()),
            (false, true) => Some("all folds".to_owned()),
            (true, true) => Some("refit on all folds".to_owned()),
        };
        let rounds = match self.rounds {
            Rounds::AsWritten => None,
            Rounds::DividedBy(divisor) => Some(format!("1/{divisor} of the epochs")),
            Rounds::Exactly(rounds) => Some(format!("{rounds} epochs")),
        };
        f.write_str(&samples.into_iter().chain(rounds).collect::<Vec<_>>().join(" for "))
    }
}

impl Graph {
    pub(crate) fn fitting_at(&self, point: &Point) -> Fitting {
        point.get(self.fitting_axis).map_or_else(Fitting::default, |at| self.fittings[at])
    }

    /// `point` under another fitting.
    pub(crate) fn refitted(&mut self, point: &Point, fitting: Fitting) -> Point {
        let mut point = point.only(|axis| axis != self.fitting_axis);
        if fitting != Fitting::default() {
            let at = self.experiment.sweep.admit(self.fitting_axis, &fitting.to_string());
            if at == self.fittings.len() {
                self.fittings.push(fitting);
            }
            point.bind(self.fitting_axis, at);
        }
        point
    }
}
