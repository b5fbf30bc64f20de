//! What a `train` node with `task: forecast` adds to its dataset.

use labsweep_data::forecast::Curve;
use labsweep_data::{Dataset, Label, Targets};
use serde::{Deserialize, Serialize};

use super::Stored;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Forecasts {
    pub origin: f64,
    pub to: f64,
    /// The position of the channel that was forecast.
    pub channel: usize,
    /// For each sample, its forecast if it has one.
    pub curves: Vec<Option<Curve>>,
}

impl Stored for Forecasts {
    const NAME: &'static str = "forecasts";
}

impl Forecasts {
    /// A sample as it was measured, after the origin too.
    pub fn measured(&self, data: &Dataset, sample: usize) -> Curve {
        let values = data.values.channel(sample, self.channel).collect();
        Curve { times: data.times.grids[sample].0.clone(), values }
    }

    /// The measured value of each sample at the end of the forecast, where it has one.
    pub fn end_points(&self, data: &Dataset) -> Targets {
        let label = |sample| {
            let value = self.measured(data, sample).at(self.to)?;
            Some(Label { text: value.to_string(), quantity: Some(value) })
        };
        let channel = &data.values.shape.channels[self.channel];
        let (name, unit) = (format!("{} at {}", channel.name, self.to), channel.unit.clone());
        Targets { name, unit, labels: (0..data.len()).map(label).collect() }
    }
}
