//! Every kind of figure, with awkward labels and sizes: no text may be clipped or overlap another.
//!
//! To look at them, set `LABSWEEP_GALLERY` to a folder.

use labsweep_report::calibration::{Shape, Standards};
use labsweep_report::figure::{Chart, Figure, Format, History, Mark, Segment, Trace};
use labsweep_report::metrics::{Estimated, Metric, Outcomes};
use labsweep_report::{Axis, AxisKind, Predictions, Scores};
use resvg::usvg;

use crate::sweep::{axis, classified, models, names, score, swept};

const AWKWARD: [&str; 4] =
    ["=1+1", "<script>", "50%_a&b", "µM and a name that goes on for far too long to fit"];

/// Evenly spread over -0.5 to 0.5, in no order.
fn noise(at: usize) -> f64 {
    (at as f64 * 0.618_034 + (at * at) as f64 * 0.414_21).fract() - 0.5
}

fn grid(optimizers: &[&str], metric: Metric, scale: f64) -> Scores {
    let sizes = [10, optimizers.len(), 2, 3];
    let rows = (0..sizes.iter().product()).map(|at: usize| {
        let point = [at / 6 / sizes[1], at / 6 % sizes[1], at / 3 % 2, at % 3];
        let value =
            0.4 + 0.02 * point[0] as f64 + 0.08 * (point[1] % 4) as f64 + 0.1 * point[2] as f64;
        score(&point.map(Some), &[scale * (value + 0.06 * noise(at))])
    });
    let axes = vec![
        Axis::swept("hidden", (1..=10).map(|step| 50 * step)),
        Axis::swept("optimizer", optimizers),
        Axis::swept("direction", ["ULSTM", "BLSTM"]),
        axis("repeat", AxisKind::Repeat, &["1", "2", "3"]),
    ];
    Scores { axes, metrics: vec![metric], rows: rows.collect() }
}

fn chart(x: &str, series: &[&str], panels: &[&str]) -> Chart {
    let x = Some(x.to_string()).filter(|x| !x.is_empty());
    Chart { x, series: names(series), panels: names(panels), ..Chart::default() }
}

fn gallery() -> Vec<(&'static str, Figure)> {
    let mut usual = grid(&["Adam", "RMSProp", "SGDM"], Metric::Accuracy, 1.0);
    usual.rows[40].measured = None;
    usual.rows[100].measured.as_mut().unwrap().leakage = true;
    let awkward = grid(&AWKWARD, Metric::Rmse, 1e-9);
    let classes = swept(&["LSTM", "SVM"], |at| classified(26 - 6 * at, 1));
    let quantities = swept(&["MLP"], |_| {
        let truth: Vec<_> = (0..400).map(|at| f64::from(at % 8) * 2.5).collect();
        let predicted = truth.iter().enumerate().map(|(at, y)| 0.9 * y + 4.0 * noise(at)).collect();
        let outcomes = Outcomes::Numbers(Estimated { truth, predicted, tolerance: None });
        Predictions {
            target: "level (µM)".into(),
            classes: vec![],
            outcomes,
            groups: vec![],
            trained_on: 1,
        }
    });
    let mut losses = swept(&["LSTM", "GRU"], |at| at as f64).flat_map(|&model| {
        [("train", 0.1), ("validation", 0.5)].map(|(part, floor)| History {
            part: part.into(),
            losses: (0..50)
                .map(|epoch| floor + 1.5 * (-f64::from(epoch) / (8.0 + 6.0 * model)).exp())
                .collect(),
        })
    });
    losses.axes[1].name = "split".into();
    let fits = swept(&["Sensor A", "Sensor B"], |sensor| {
        let levels =
            [0.0, 0.01, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4].into_iter().flat_map(|level| [level; 3]);
        let respond = |(at, x): (usize, f64)| {
            (x, 1e-6 * (x / (x + 4.0 + 40.0 * sensor as f64) + 0.08 * noise(at)))
        };
        let (level, unit, response) =
            ("Concentration".into(), Some("nM".into()), "ΔI (A cm⁻²)".into());
        let points = levels.enumerate().map(respond).collect();
        Standards { shape: Shape::Logistic, points, level, unit, response, response_unit: None }
            .calibrate()
            .unwrap()
    });
    let traces = swept(&["run 1", "run 2"], |run| Trace {
        points: (0..30_000)
            .map(|at| (at as f64 / 10.0, -((at / 5000) as f64) + noise(at + run) / 3.0))
            .collect(),
        x_title: "Time (s)".into(),
        y_title: "Drain current (µA)".into(),
        segments: (["No analyte", "1 nM", "10 nM", "100 nM", "1 µM", "10 µM"].iter().zip(0..))
            .map(|(name, at)| {
                let start = 500.0 * f64::from(at);
                Segment {
                    start,
                    end: start + 499.0,
                    name: name.to_string(),
                    rejected: at == 2 && run == 1,
                }
            })
            .collect(),
    });
    let heat = |x, y: &str, panels| Chart { y: Some(y.into()), ..chart(x, &[], panels) };
    let all = [
        ("lines", chart("hidden", &["optimizer", "direction"], &[]).lines(&usual)),
        ("panels", chart("hidden", &["direction"], &["optimizer"]).lines(&usual)),
        ("unused-axis", chart("hidden", &["model"], &[]).lines(&models())),
        ("bars", chart("hidden", &["direction"], &[]).bars(&usual)),
        ("awkward-x", chart("optimizer", &["direction"], &[]).lines(&awkward)),
        ("awkward-series", chart("hidden", &["optimizer"], &["direction"]).lines(&awkward)),
        ("awkward-panels", chart("hidden", &[], &["direction", "optimizer"]).bars(&awkward)),
        ("heat-map", heat("hidden", "optimizer", &["direction"]).heat_maps(&usual)),
        ("awkward-heat-map", heat("optimizer", "hidden", &[]).heat_maps(&awkward)),
        ("confusion", chart("", &[], &["model"]).confusion(&classes)),
        ("roc", chart("", &["model"], &[]).roc(&classes)),
        ("precision-recall", chart("", &[], &[]).precision_recall(&classes)),
        ("parity", chart("", &[], &[]).parity(&quantities)),
        ("learning", Chart { height: Some(50.0), ..chart("", &["model"], &[]) }.learning(&losses)),
        ("calibration", chart("", &["model"], &[]).calibration(&fits)),
        ("signals", chart("", &[], &["model"]).signals(&traces, 0, 50)),
    ];
    all.into_iter().map(|(name, figures)| (name, figures.unwrap().remove(0))).collect()
}

/// Each text with its outline's box, and whether it is slanted, as a renderer sets them.
fn texts(group: &usvg::Group, found: &mut Vec<(String, usvg::Rect, bool)>) {
    for node in group.children() {
        match node {
            usvg::Node::Group(group) => texts(group, found),
            usvg::Node::Text(text) => {
                let turn = text.abs_transform();
                let outline = text.flattened().bounding_box().transform(turn).unwrap();
                found.push((
                    text.chunks()[0].text().into(),
                    outline,
                    (turn.sx * turn.kx).abs() > 0.1,
                ));
            }
            _ => {}
        }
    }
}

#[test]
fn no_text_is_clipped_or_overlaps() {
    let mut options = usvg::Options { dpi: 72.0, ..usvg::Options::default() };
    options
        .fontdb_mut()
        .load_font_data(include_bytes!("../../fonts/LiberationSans-Regular.ttf").to_vec());
    for (name, figure) in gallery() {
        let svg = figure.svg().unwrap();
        if let Some(folder) = std::env::var_os("LABSWEEP_GALLERY") {
            let path = std::path::Path::new(&folder).join(name).with_extension("png");
            std::fs::write(path, Format::Png.convert(&svg, 200).unwrap()).unwrap();
        }
        assert!(!svg.contains("NaN") && !svg.contains("<script") && svg.len() < 300_000, "{name}");
        let tree = usvg::Tree::from_str(&svg, &options).unwrap();
        let mut found = Vec::new();
        texts(tree.root(), &mut found);
        assert!(found.len() > 8, "{name}");
        for (at, (text, outline, slanted)) in found.iter().enumerate() {
            let inside =
                outline.right() <= tree.size().width() && outline.bottom() <= tree.size().height();
            assert!(
                inside && outline.left() >= 0.0 && outline.top() >= 0.0,
                "{name}: `{text}` is clipped"
            );
            for other in found[..at].iter().filter(|other| !slanted && !other.2) {
                assert!(
                    outline.intersect(&other.1).is_none(),
                    "{name}: `{text}` overlaps `{}`",
                    other.0
                );
            }
        }
    }
}

#[test]
fn files_have_the_column_width_and_are_the_same_each_time() {
    let svg = gallery()[0].1.svg().unwrap();
    let png = Format::Png.convert(&svg, 300).unwrap();
    assert_eq!(u32::from_be_bytes(png[16..20].try_into().unwrap()), 1051, "89 mm at 300 dpi");
    let pdf = Format::Pdf.convert(&svg, 0).unwrap();
    assert!(String::from_utf8_lossy(&pdf).contains("LiberationSans"));
    assert!(pdf == Format::Pdf.convert(&svg, 0).unwrap());
}

#[test]
fn warnings_stay_when_notes_are_turned_off() {
    let mut scores = models();
    scores.rows[0].measured = None;
    for measured in scores.rows.iter_mut().flat_map(|row| &mut row.measured) {
        (measured.simulated, measured.leakage) = (true, true);
    }
    let figures =
        Chart { no_notes: true, ..chart("hidden", &["model"], &[]) }.lines(&scores).unwrap();
    let starts: Vec<_> =
        figures[0].notes.iter().map(|note| note.split(' ').take(2).collect::<String>()).collect();
    assert_eq!(starts, ["Simulateddata.", "†Leakage:", "*Some"]);
    assert!(figures[0].panels[0].marks.iter().any(|mark| matches!(mark, Mark::Flag { .. })));
}

#[test]
fn an_axis_without_a_place_gives_a_figure_per_value() {
    let scores = grid(&["Adam", "SGDM"], Metric::Accuracy, 1.0);
    let figures = chart("", &["direction"], &[]).lines(&scores).unwrap();
    let titles: Vec<_> = figures.iter().map(Figure::title).collect();
    assert_eq!(titles, ["optimizer: Adam, part: test", "optimizer: SGDM, part: test"]);
    assert_eq!(figures[0].panels[0].x.title, "hidden");
}
