//! Statistics against SciPy and statsmodels.

use labsweep_report::calibration::{Curve, Shape, Standards};
use labsweep_report::metrics::{Estimated, Metric, Outcomes};
use labsweep_report::table::Pivot;
use labsweep_report::{Axis, Predictions, Scores, stats};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::assert_close;
use crate::sweep::score;

struct Case(Value);

impl Case {
    fn get<T: DeserializeOwned>(&self, key: &str) -> T {
        serde_json::from_value(self.0[key].clone()).unwrap()
    }

    fn x(&self) -> Vec<f64> {
        self.get("x")
    }

    fn standards(&self, shape: Shape) -> Standards {
        let points = self.x().into_iter().zip(self.get::<Vec<f64>>("y")).collect();
        Standards { shape, points, ..Standards::default() }
    }
}

#[track_caller]
fn check(name: &str, tolerance: f64, compute: impl Fn(&Case) -> Vec<f64>) {
    let all: Value = serde_json::from_str(include_str!("../fixtures/statistics.json")).unwrap();
    for case in all[name].as_array().unwrap().iter().cloned().map(Case) {
        let (actual, expected) = (compute(&case), case.get::<Vec<f64>>("want"));
        assert_eq!(actual.len(), expected.len());
        actual.iter().zip(expected).for_each(|(&a, e)| assert_close(a, e, tolerance, name));
    }
}

fn both(tested: stats::Tested) -> Vec<f64> {
    vec![tested.statistic, tested.p]
}

#[test]
fn paired_tests_match() {
    check("t", 1e-8, |case| {
        let (low, high) = stats::interval(&case.x(), case.get("overlap")).unwrap();
        [both(stats::corrected_t(&case.x(), case.get("overlap")).unwrap()), vec![low, high]]
            .concat()
    });
    check("wilcoxon", 1e-8, |case| both(stats::wilcoxon(&case.x())));
    check("friedman", 1e-8, |case| both(stats::friedman(&case.get::<Vec<_>>("x")).unwrap()));
    check("mcnemar", 1e-8, |case| {
        vec![stats::mcnemar(case.x()[0] as usize, case.x()[1] as usize).p]
    });
    check("holm", 1e-12, |case| stats::holm(&case.x(), 7));
    check("swap", 1e-12, |case| {
        let x = case.x();
        let signed = |traded: &[bool]| {
            x.iter().zip(traded).map(|(x, &t)| if t { -x } else { *x }).sum::<f64>()
        };
        both(stats::swap_test(x.len(), |traded| Some(signed(traded) / x.len() as f64)).unwrap())
    });
}

#[test]
fn equal_differences_are_no_proof() {
    assert_eq!(stats::corrected_t(&[0.1; 5], 0.25), None);
    assert_eq!(stats::corrected_t(&[0.0; 5], 0.25).unwrap().p, 1.0);
    assert_eq!(stats::wilcoxon(&[0.0; 5]).p, 1.0);
}

#[test]
fn calibrations_match() {
    check("line", 1e-9, |case| {
        let fit = case.standards(Shape::Linear).calibrate().unwrap();
        let Curve::Linear(line) = fit.curve else { panic!("not a line") };
        let limit = fit.detection_limit.unwrap();
        assert_close(fit.quantification_limit.unwrap(), limit * 10.0 / 3.3, 1e-12, "LOQ");
        vec![line.slope, line.intercept, line.r2, line.slope_error, line.intercept_error, limit]
    });
    check("logistic", 1e-5, |case| {
        let fit = case.standards(Shape::Logistic).calibrate().unwrap();
        let Curve::Logistic(curve) = fit.curve else { panic!("not logistic") };
        let [below, above] = [0.9999, 1.0001].map(|factor| curve.at(factor * curve.midpoint));
        assert_close(
            fit.curve.sensitivity(),
            (above - below) / (0.0002 * curve.midpoint),
            1e-6,
            "slope",
        );
        let fitted = [curve.bottom, curve.top, curve.midpoint, curve.hill];
        [&fitted[..], &curve.errors, &[fit.detection_limit.unwrap()]].concat()
    });
}

#[test]
fn a_log_linear_limit_is_where_the_line_clears_the_blanks() {
    let points = vec![(0.0, 0.9), (0.0, 1.0), (0.0, 1.1), (1.0, 2.0), (10.0, 3.0), (100.0, 4.0)];
    let fit =
        Standards { shape: Shape::LogLinear, points, ..Standards::default() }.calibrate().unwrap();
    assert_close(fit.curve.at(fit.detection_limit.unwrap()), 1.33, 1e-12, "response at the limit");
}

#[test]
fn a_response_that_never_levels_off_is_not_logistic() {
    let points =
        (0..12).map(|x| (f64::from(x), 2.0 * f64::from(x) + f64::from(x % 2) * 0.01)).collect();
    let error = Standards { shape: Shape::Logistic, points, ..Standards::default() }.calibrate();
    assert!(error.unwrap_err().to_string().contains("curve: linear"));
}

#[test]
fn importance_matches_an_analysis_of_variance() {
    check("importance", 1e-10, |case| {
        let rows = case
            .x()
            .into_iter()
            .enumerate()
            .map(|(at, y)| score(&[Some(at / 4), Some(at % 4)], &[y]));
        let axes = vec![Axis::swept("a", 0..3), Axis::swept("b", 0..4)];
        let scores = Scores { axes, metrics: vec![Metric::Accuracy], rows: rows.collect() };
        let tables = Pivot::default().importance(&scores, &[]).unwrap();
        tables[0].rows.iter().map(|row| row.cells[0].number().unwrap().value / 100.0).collect()
    });
}

#[test]
fn intervals_resample_groups_and_not_samples() {
    check("bootstrap", 0.01, |case| {
        let predicted: Vec<_> = case.x().into_iter().flat_map(|error| [error; 4]).collect();
        let outcomes =
            Outcomes::Numbers(Estimated { truth: vec![0.0; 120], predicted, tolerance: None });
        let groups = (0..120).map(|sample| sample / 4).collect();
        let predictions =
            Predictions { target: "y".into(), classes: vec![], outcomes, groups, trained_on: 1 };
        let (low, high) = predictions.intervals(&[Metric::Mae], 20_000, 0)[0].unwrap();
        vec![low, high]
    });
}
