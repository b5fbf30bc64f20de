//! MiniRocket (Dempster, Schmidt and Webb, 2021): fixed convolutions, then ridge regression.

mod bank;
mod convolve;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::bank::Bank;
use self::convolve::{KERNELS, LANES, TAPS};
use crate::algebra::check_shape;
use crate::error::{Result, ensure, require};
use crate::examples::Goal;
use crate::linear::{Affine, Centred, ridge_by_leaving_one_out};
use crate::matrix::{Matrix, View, unit_scales};
use crate::{Host, Inputs};

const MAX_FEATURES: usize = 100_000;
/// Samples times features: 4 GB.
const MAX_VALUES: usize = 500_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MiniRocket {
    /// The number of features made of each series, rounded down to a multiple of 84.
    #[schemars(range(min = KERNELS.len(), max = MAX_FEATURES))]
    pub features: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rocket {
    bank: Bank,
    ridge: Affine,
}

impl Default for MiniRocket {
    fn default() -> Self {
        Self { features: 10_000 }
    }
}

impl MiniRocket {
    pub(crate) fn check(&self) -> Result<()> {
        let is_valid = (KERNELS.len()..=MAX_FEATURES).contains(&self.features);
        let allowed = format_args!("from {} to {MAX_FEATURES}", KERNELS.len());
        require(is_valid, "features", self.features, allowed)
    }

    pub(crate) fn fit(
        &self,
        inputs: &Inputs,
        goal: Goal,
        seed: u64,
        host: &dyn Host,
    ) -> Result<Rocket> {
        let (count, per_kernel) = (inputs.len(), self.features / KERNELS.len());
        let width = per_kernel * KERNELS.len();
        let longest = (0..count).map(|sample| inputs.steps(sample)).max().unwrap_or(0);
        ensure(longest >= TAPS, || {
            format!(
                "`minirocket` needs series of {TAPS} steps or more, and the longest has {longest}"
            )
        })?;
        ensure(count > 1, || "`minirocket` needs two samples or more".into())?;
        ensure(count * width <= MAX_VALUES, || {
            format!(
                "{count} samples of {width} features are over {MAX_VALUES} values; lower `features`"
            )
        })?;
        check_shape(count, width)?;
        let bank = Bank::fit(inputs, longest, per_kernel, seed, host)?;
        let mut features = Matrix::zeros(count, width);
        each_group(inputs, &mut features, host, |samples, rows| {
            bank.transform(inputs, samples, rows, host)
        })?;
        let means = features.view().means();
        let scales = unit_scales(&features.view().variances(&means));
        let alphas: [f64; 10] = std::array::from_fn(|at| 10_f64.powf(at as f64 / 1.5 - 3.0));
        let data = Centred::new(features, goal, -1.0);
        Ok(Rocket { bank, ridge: ridge_by_leaving_one_out(data, &scales, &alphas, host)? })
    }
}

impl Rocket {
    pub fn predict(&self, inputs: &Inputs, outputs: usize, host: &dyn Host) -> Result<Vec<f64>> {
        let mut out = Matrix::zeros(inputs.len(), outputs);
        each_group(inputs, &mut out, host, |samples, out| {
            let mut features = Matrix::zeros(samples.len(), self.bank.features());
            self.bank.transform(
                inputs,
                samples,
                &mut features.rows_mut().collect::<Vec<_>>(),
                host,
            )?;
            for (out, row) in out.iter_mut().zip(features.view().rows()) {
                out.copy_from_slice(&self.ridge.outputs(View::new(row, row.len())));
            }
            Ok(())
        })?;
        Ok(out.values)
    }
}

/// Gives `work` groups of samples of like length, with their rows of `out`.
fn each_group(
    inputs: &Inputs,
    out: &mut Matrix,
    host: &dyn Host,
    work: impl Fn(&[usize], &mut [&mut [f64]]) -> Result<()> + Sync,
) -> Result<()> {
    let mut order: Vec<_> = out.rows_mut().enumerate().collect();
    order.sort_by_key(|it| std::cmp::Reverse(inputs.steps(it.0)));
    let (samples, mut rows): (Vec<_>, Vec<_>) = order.into_iter().unzip();
    let groups = samples.chunks(LANES).zip(rows.chunks_mut(LANES));
    host.map_with_progress(groups, |(samples, rows)| work(samples, rows))?;
    Ok(())
}
