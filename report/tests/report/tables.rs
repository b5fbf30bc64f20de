//! Laying out scores, and rendering them as text.

use labsweep_report::table::{Format, Pivot, Spread, Table, csv};
use labsweep_report::{Scores, SpreadKind};

use crate::assert_close;
use crate::sweep::{models, names};

const TEXT_FORMATS: [Format; 4] = [Format::Md, Format::Csv, Format::Tex, Format::Txt];

fn text(format: Format, tables: &[Table]) -> String {
    String::from_utf8(format.render(tables).unwrap()).unwrap()
}

fn plain(scores: &Scores) -> Vec<Table> {
    Pivot::default().tables(scores).unwrap()
}

#[test]
fn folds_are_averaged_and_a_point_without_an_axis_is_listed_once() {
    let expected = "\
part: test
─────────────────────────────────────────────
model  hidden     Accuracy        Macro F1
─────────────────────────────────────────────
LSTM   50      0.600 ± 0.016   0.500 ± 0.016
       100     0.800 ± 0.016*  0.700 ± 0.016*

SVM    –       0.700 ± 0.016   0.600 ± 0.016
─────────────────────────────────────────────
Mean ± SD over 5 folds, with different held-out samples.
Scored on test: 20 samples from 4 groups.
The best value of each metric is highlighted.
";
    assert_eq!(text(Format::Txt, &plain(&models())), expected);
}

#[test]
fn an_axis_without_a_place_gives_a_table_per_value() {
    let pivot = Pivot { rows: names(&["model"]), ..Pivot::default() };
    let tables = pivot.tables(&models()).unwrap();
    let titles: Vec<_> = tables.iter().map(Table::title).collect();
    assert_eq!(titles, ["hidden: 50, part: test", "hidden: 100, part: test"]);
    assert!(tables.iter().all(|table| table.rows.len() == 2));
    let csv = text(Format::Csv, &tables);
    assert!(csv.starts_with("hidden,part,model,Accuracy,Accuracy SD,Macro F1,Macro F1 SD\n"));
    assert_eq!(csv.lines().count(), 5);
}

#[test]
fn where_fixes_an_axis_and_names_what_it_could_be() {
    let fixed = |value| {
        let selection = [("hidden".to_string(), names(&[value]))].into();
        Pivot { rows: names(&["model"]), selection, ..Pivot::default() }.tables(&models())
    };
    let tables = fixed("1e2").unwrap();
    assert_eq!((tables.len(), tables[0].rows.len()), (1, 2));
    let error = fixed("75").unwrap_err().to_string();
    assert_eq!(error, "`hidden` has no value `75` here: choose from `50`, `100`");
}

#[test]
fn a_cell_with_a_failed_run_says_so_and_is_never_best() {
    let mut scores = models();
    scores.rows[5].measured = None;
    let tables = plain(&scores);
    let bold: Vec<_> = tables[0].rows.iter().map(|row| row.cells[0].bold).collect();
    assert_eq!(bold, [false, false, true]);
    TEXT_FORMATS.iter().for_each(|&format| assert!(text(format, &tables).contains("4 of 5")));
    let top = Pivot { top: Some(1), ..Pivot::default() }.tables(&scores).unwrap();
    assert_eq!(top[0].rows.len(), 1);
    assert_eq!(top[0].rows[0].labels[0], "SVM");
}

#[test]
fn a_sweep_that_failed_everywhere_still_gives_a_table() {
    let mut scores = models();
    scores.rows.iter_mut().for_each(|row| row.measured = None);
    assert!(text(Format::Md, &plain(&scores)).contains("failed (0 of 5)"));
}

#[test]
fn leaky_and_simulated_scores_are_marked_in_every_format() {
    let mut scores = models();
    for (at, row) in scores.rows.iter_mut().enumerate() {
        let measured = row.measured.as_mut().unwrap();
        (measured.simulated, measured.leakage) = (true, at == 7);
    }
    let tables = plain(&scores);
    for format in TEXT_FORMATS {
        let text = text(format, &tables).to_lowercase();
        assert!(text.contains("leakage") && text.contains("simulated data"), "{text}");
    }
    assert!(text(Format::Md, &tables).contains("| 0.800 ± 0.016† |"), "leaky, so it beats nothing");
}

#[test]
fn an_interval_over_folds_is_widened_for_their_overlap() {
    let tables = Pivot { spread: SpreadKind::Ci, ..Pivot::default() }.tables(&models()).unwrap();
    let Some(Spread::Interval(low, _)) = tables[0].rows[0].cells[0].number().unwrap().spread else {
        panic!("no interval");
    };
    let reach = 2.776_445_105_197_793 * 0.00025f64.sqrt() * (1.0 / 5.0 + 20.0 / 80.0f64).sqrt();
    assert_close(low, 0.6 - reach, 1e-9, "lower bound");
}

#[test]
fn labels_stay_text() {
    let mut scores = models();
    scores.axes[0].labels = names(&["=1+1", "<script>"]);
    scores.axes[1].labels = names(&["50%_a&b", "µM|\x1b[2J"]);
    let tables = plain(&scores);
    assert!(text(Format::Csv, &tables).starts_with('\u{feff}'));
    assert!(text(Format::Csv, &tables).contains("'=1+1,50%_a&b"));
    assert!(text(Format::Md, &tables).contains(r"| &lt;script&gt; |"));
    assert!(text(Format::Md, &tables).contains(r"| µM\| \[2J |"));
    assert!(text(Format::Tex, &tables).contains(r"=1+1 & 50\%\_a\&b"));
    assert!(!text(Format::Txt, &tables).contains('\x1b'));
    assert_eq!(csv::write_rows([["-1.5", "-a", "@b", "a,b"]]), "-1.5,'-a,'@b,\"a,b\"\n");
}
