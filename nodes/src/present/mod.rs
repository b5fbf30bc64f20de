//! The nodes that present a whole sweep: `table`, `plot`, `compare` and `calibrate`.

mod calibrate;
mod compare;
mod focus;
mod outlooks;
mod photos;
mod plot;
mod samples;
mod signals;
mod table;
mod typeset;
mod winners;

pub(crate) use calibrate::Calibrate;
pub(crate) use compare::Compare;
pub(crate) use focus::check_values;
use labsweep_engine::Report;
use labsweep_report::table::Table as Laid;
pub(crate) use plot::Plot;
use serde::{Deserialize, Serialize};
pub(crate) use table::Table;

/// What a task hands to the run's report page, and to a terminal that has a width and bold type.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Exhibits {
    pub tables: Vec<Laid>,
    /// Whether the tables are about the data, not the results.
    pub of_data: bool,
    /// The title and SVG of each figure.
    pub figures: Vec<(String, String)>,
}

impl Exhibits {
    pub fn of(report: &Report) -> Option<Self> {
        postcard::from_bytes(&report.exhibits).ok()
    }

    fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("exhibits are plain data")
    }
}

/// What the nodes here have in common: each takes a whole sweep, and has no part in prediction.
macro_rules! presents_a_sweep {
    () => {
        fn gathers(&self, _axis: &str) -> labsweep_engine::Gather {
            labsweep_engine::Gather::Every
        }

        fn names_inputs(&self) -> bool {
            true
        }

        fn at_prediction(&self) -> labsweep_engine::AtPrediction {
            labsweep_engine::AtPrediction::Skip
        }
    };
}
use presents_a_sweep;
