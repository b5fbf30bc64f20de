//! `inspect` and `init`, and files as people save them.

use crate::lab::{Lab, Ran, real_data};

/// Forty curves in two classes, from eight sensors.
fn curves() -> String {
    let times: Vec<_> = (0..12).map(|step| (f64::from(step) * 0.5).to_string()).collect();
    let row = |at: u32| {
        let value = |step: u32| {
            format!(
                "{:.4}",
                f64::from(step * (1 + at % 2)) / 9.0
                    + f64::from(at * step * 7 % 11) / 20.0
                    + f64::from(at) / 99.0
            )
        };
        let values: Vec<_> = (0..12).map(value).collect();
        format!("S{},{},{}\n", at / 5, ["0.5 µM", "2 µM"][at as usize % 2], values.join(","))
    };
    format!("Sensor,Level,{}\n{}", times.join(","), (0..40).map(row).collect::<String>())
}

/// Inspects some data, and runs what was printed as it is.
#[track_caller]
fn pasted(lab: &Lab, arguments: &[&str]) -> Ran {
    let ran = lab.call(&[&["inspect"], arguments].concat()).exits(0);
    lab.write("e.yaml", &ran.out);
    let summary = ran.out.lines().find_map(|line| line.strip_prefix("# Read as")).unwrap().trim();
    lab.call(&["run", "e.yaml"]).exits(0).says(summary);
    ran
}

#[test]
fn a_resaved_file_gives_the_same_scores() {
    let lab = Lab::new("");
    lab.write("d.csv", curves());
    lab.call(&["init", "d.csv"]).exits(0);
    let scores = || {
        lab.call(&["run", "experiment.yaml"]).exits(0).says("GRU");
        lab.read("results/experiment/scores.csv")
    };
    let (clean, text) = (scores(), curves());
    let quoted = text.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\"")));
    for resaved in [
        format!("\u{feff}{}", text.replace(',', ";").replace('.', ",")).into_bytes(),
        text.replace(',', "\t").replace("Sensor\tLevel", " SENSOR\tlevel ").into_bytes(),
        format!("Run 7\n\n{}", text.replace('\n', "\r\n\r\n")).into_bytes(),
        quoted.collect::<String>().into_bytes(),
        text.chars().map(|letter| letter as u8).collect(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        lab.write("d.csv", resaved);
        assert_eq!(scores(), clean);
    }
}

#[test]
fn init_never_replaces_a_file_and_keeps_paths_working() {
    let lab = Lab::new("mine");
    lab.write("data/t.csv", format!("a,b,class\n{}", "1,2,p\n4,,q\n2,1,p\n5,6,q\n".repeat(4)));
    lab.call(&["init", "data", "--out", "e.yaml"]).exits(2).says("exists already");
    assert_eq!(lab.read("e.yaml"), "mine");
    lab.call(&["init", "data", "--out", "work/e.yaml"]).exits(0).says("`group: none` claims");
    lab.call(&["run", "work/e.yaml"]).exits(0).says("filled in 4");
}

#[test]
fn init_without_data_simulates() {
    let lab = Lab::new("");
    lab.call(&["init"]).exits(0);
    lab.call(&["run", "experiment.yaml", "--set", "hidden=4"]).exits(0).says("imulated");
}

#[test]
fn inspect_finds_labels_in_names_and_beside_the_data() {
    let lab = Lab::new("");
    for (name, level) in [("a", "5 nM"), ("b", "1 µM"), ("c", "5 nM"), ("d", "1 µM")] {
        let recording = format!("t (s);I (nA)\n0;1,5\n1;2\n2;{}\n", level.len());
        lab.write(&format!("named/{name}_{level}.csv"), &recording);
        lab.write(&format!("sorted/$x: {}/{name}.txt", level.len()), &recording);
        lab.write(&format!("listed/{name}.csv"), &recording);
    }
    lab.write("listed/labels.csv", "file,class\nd,up\nc,up\nb,up\na,down\n");
    pasted(&lab, &["named"]).says("5 nM (2), 1 µM (2)").says("Decimal mark  comma");
    pasted(&lab, &["sorted"]).says("$x: 4 (2)");
    pasted(&lab, &["sorted/$x: 4/a.txt"]).says("1 series of 3 points");
    pasted(&lab, &["listed"]).says("down (1), up (3)");
}

#[test]
fn inspect_asks_about_what_is_ambiguous() {
    let lab = Lab::new("");
    lab.write("t.txt", "a\tb\n1,234\t5\n2,345\t9\n1,111\t2\n");
    lab.call(&["inspect", "t.txt"]).exits(1).says("t.txt: row 2").says("`decimal: comma`");
    pasted(&lab, &["t.txt", "--set", "decimal=comma"]);
    assert_eq!(lab.show("data")[0]["a"], "1.234");
    lab.call(&["inspect", "t.txt", "--set", "decimals=comma"]).exits(2).says("`decimal`");
    lab.call(&["inspect", "nothing.txt"]).exits(2).says("no file");
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn what_inspect_prints_for_real_files_works_as_pasted() {
    for (path, expected) in [
        ("instruments/b1500/*.csv", "1 series of 801 points in 2 channels"),
        ("instruments/biorad_cfx/Quant*.csv", "96 series of 40 points"),
        ("instruments/biorad_cfx/admin*.csv", "52 samples of 1 feature"),
        ("instruments/ch_instruments/MPRN_comma.txt", "1 series of 400 points"),
        ("instruments/ch_instruments/MPRN_tab.txt", "1 series of 175 points"),
        ("instruments/ch_instruments/PN_tab_time.txt", "1 series of 125 points"),
        ("instruments/eis/*Autolab.txt", "1 series of 41 points"),
        ("instruments/eis/*.mpt", "1 series of 43 points"),
        ("instruments/ocean_optics/*.txt", "1 series of 2048 points"),
        ("instruments/palmsens/multi_column.csv", "7 series of 89 points"),
        ("instruments/palmsens/single_column.csv", "1 series of 89 points"),
        ("instruments/quantstudio/*.xlsx", "96 series of 40 points"),
        ("instruments/quantstudio/*04.txt", "6 series of 40 points"),
        ("breast-tissue", "106 samples of 9 features, with 6 values of `Class`"),
        ("bsa-kinetics", "387 series of 250 points in 1 channel, with 13 values"),
        ("covid-raman", "465 series of 900 points in 1 channel, with 3 values of `Y`"),
        ("coffee", "56 series of 286 points in 1 channel, with 2 values"),
        ("ecg200", "200 series of 96 points in 1 channel, with 2 values"),
        ("h5n1-impedance", "21 series of 51 points in 4 channels, with 7 values"),
        ("pcredux/RAS002.rdml", "192 series of 40 points"),
        ("pcredux/derived/RAS003_curves.csv", "192 series of 40 points"),
        ("pcredux/derived/kbqPCR.csv", "400 series of 40 points"),
        ("rdml/stepone_std.rdml", "24 series of 40 points"),
        ("reflectance", "50 series of 3648 points in 1 channel, with 3 values of `phase`"),
        ("staircase/*.txt", "1 series of 15063 points in 2 channels"),
        ("tecator/TecatorX.mat", "240 series of 100 points"),
    ] {
        pasted(&Lab::new(""), &[real_data(path).to_str().unwrap()]).says(expected);
    }
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn labels_with_typing_errors_give_nine_ordered_levels() {
    pasted(&Lab::new(""), &[real_data("aptasensor-titles").to_str().unwrap()])
        .says("27 series of 2501 points")
        .says("Blank (3), 0.5 mM (3), 1.0 mM (3), 1.5 mM (3), 2.0 mM (3), 4.0 mM (3), 6.0 mM (3), 8.0 mM (3), 10.0 mM (3)");
}

/// The publishers give no times. These are model-labelled from a plot: ten steps in the level, and
/// three bursts of stirring noise once the sensor is saturated, where a cut is allowed.
#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn the_staircase_is_cut_at_its_additions() {
    let steps = [302.0, 329.5, 351.5, 377.5, 396.0, 420.0, 442.5, 467.5, 500.5, 534.5];
    let bursts = [588.0, 633.0, 721.0];
    for sign in [1, -1] {
        let lab = Lab::new(&format!(
            "nodes:
  raw: {{type: load, path: {:?}, layout: files, time: Time, values: WE(1).Current}}
  signed: {{type: derive, input: raw, columns: {{I: '{sign} * `WE(1).Current`', t: time}}, keep: [I, t]}}
  steps: {{type: segment, input: signed, detect: true}}",
            real_data("staircase/chrono 500mM.txt")
        ));
        let rows = lab.show("steps");
        let segments = rows.chunk_by(|a, b| a["id"] == b["id"]).skip(1);
        let cuts: Vec<f64> = segments.map(|rows| rows[0]["t"].parse().unwrap()).collect();
        let near = |times: &[f64], time, by| times.iter().any(|it| f64::abs(it - time) < by);
        assert!(steps.iter().all(|&step| near(&cuts, step, 3.5)), "{cuts:?}");
        assert!(
            cuts.iter().all(|&cut| near(&steps, cut, 3.5) || near(&bursts, cut, 6.0)),
            "{cuts:?}"
        );
    }
}
