//! Forecasts that learn nothing, for a model to beat.

use anyhow::Result;
use labsweep_classical::Host;
use labsweep_data::forecast::{Curve, Forecast};
use labsweep_report::stats::Logistic;

use super::Simple;

/// More points than the sigmoid has parameters.
const FEWEST_POINTS: usize = 5;

pub(super) fn forecast(
    baseline: Simple,
    forecast: &Forecast,
    pasts: &[Curve],
    host: &dyn Host,
    notes: &mut Vec<String>,
) -> Result<Vec<Curve>> {
    let fits = baseline == Simple::Sigmoid;
    let sigmoids = host.map(pasts, |past| Ok(fits.then(|| sigmoid(past)).flatten()))?;
    let unsettled = sigmoids.iter().filter(|it| fits && it.is_none()).count();
    notes.extend((unsettled > 0).then(|| {
        format!(
            "no sigmoid fits {unsettled} of {} series, which keep their last value",
            pasts.len()
        )
    }));
    let curve = |(past, sigmoid): (&Curve, Option<_>)| {
        let times = forecast.times(past, forecast.steps(past)?);
        let at = |&time: &f64| {
            sigmoid.as_ref().map_or(past.end().1, |(zero, it): &(f64, Logistic)| it.at(time - zero))
        };
        Ok(Curve { values: times.iter().map(at).collect(), times })
    };
    pasts.iter().zip(sigmoids).map(curve).collect()
}

/// The time from which the curve counts, as it takes no negative ones, and the curve.
fn sigmoid(past: &Curve) -> Option<(f64, Logistic)> {
    let zero = (past.times[0] - past.interval()).max(0.0).min(past.times[0]);
    let points: Vec<_> = past.points().iter().map(|&(time, value)| (time - zero, value)).collect();
    let curve = Logistic::fit(Some(&points).filter(|it| it.len() >= FEWEST_POINTS)?)?;
    // A plateau that is less certain than it is high would make the baseline too easy to beat.
    (curve.errors[1] < (curve.top - curve.bottom).abs()).then_some((zero, curve))
}
