//! The nodes that make, rank and map features.

use crate::lab::{Lab, Row};
use crate::study::ran;

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

pub fn mean(rows: &[Row], column: &str) -> f64 {
    rows.iter().map(|row| number(row, column)).sum::<f64>() / rows.len() as f64
}

/// 120 rows whose `y` follows `a` strongly, `c` weakly, and neither `b` nor `d`. Every fourth is tested.
fn table(nodes: &str) -> Lab {
    let lab = Lab::new(&format!(
        "nodes:
  raw: {{type: load, path: a.csv, target: y, values: [a, b, c, d], group: none}}
  parts: {{type: split, input: raw, where: {{set: new}}}}
  classes: {{type: derive, input: parts, target: 'if(y > 0, \"high\", \"low\")'}}
{nodes}"
    ));
    let row = |at: u32| {
        let [a, b, c, d] = [1.0, 2.3, 3.7, 5.9].map(|pace| (f64::from(at * at) * pace).sin());
        format!(
            "{a},{b},{c},{d},{},{}\n",
            3.0 * a + c,
            if at.is_multiple_of(4) { "new" } else { "old" }
        )
    };
    lab.write("a.csv", "a,b,c,d,y,set\n".to_owned() + &(1..=120).map(row).collect::<String>());
    lab
}

#[test]
fn each_channel_of_series_of_any_length_gives_its_own_columns() {
    let lab = Lab::new(
        "nodes:
  raw: {type: load, path: a.csv, as: series, layout: long, id: run, time: t, target: y}
  summary: {type: features, input: raw, extract: [{type: statistics, of: [max, slope]}, peak]}",
    );
    lab.write("a.csv", "run,t,u,v,y\nA,0,0,5,p\nA,2,4,3,p\nA,4,0,1,p\nB,0,1,0,q\nB,1,3,0,q\n");
    let rows = lab.show("summary");
    let columns = ["u_max", "u_slope", "u_peak_position", "v_max", "v_slope", "v_peak_position"];
    assert_eq!(columns.map(|it| number(&rows[0], it)), [4.0, 0.0, 2.0, 5.0, -1.0, 0.0]);
    assert_eq!(columns.map(|it| number(&rows[1], it)), [3.0, 2.0, 1.0, 0.0, 0.0, 0.0]);
    assert_eq!((&*rows[1]["id"], &*rows[1]["target"]), ("B", "q"));

    lab.edit("e.yaml", "peak]", "fourier]");
    lab.call(&["run", "e.yaml"]).exits(1).says("sample `A`").says("fewer `bands`");
    lab.edit("e.yaml", "fourier]", "peak, peak]");
    lab.call(&["check", "e.yaml"]).exits(2).says("two features would be called `peak_position`");
}

#[test]
fn components_and_rankings_see_only_train() {
    let lab = table(
        "  few: {type: pca, input: parts, components: 2}
  best: {type: rank, input: parts, method: rrelieff, keep: 2}",
    );
    lab.run(&[]);
    let fitted = || ["few", "best"].map(|node| lab.read(&format!("results/e/{node}.csv")));
    let before = fitted();
    let train = lab.show("few").into_iter().filter(|row| row["part"] == "train");
    assert!(mean(&train.collect::<Vec<_>>(), "pc1").abs() < 1e-12);

    lab.write("a.csv", lab.read("a.csv") + "90,-70,3,8,1000,new\n");
    assert_eq!(ran(&lab.run(&[])), ["raw", "parts", "classes"]);
    assert_eq!(fitted(), before);
    assert_eq!(lab.show("few").len(), 121);
}

#[test]
fn every_method_ranks_the_features_that_matter_first_and_keeps_them() {
    for (input, method) in [
        ("classes", "relieff"),
        ("parts", "rrelieff"),
        ("sorter", "permutation"),
        ("line", "permutation"),
    ] {
        let lab = table(&format!(
            "  sorter: {{type: train, input: classes, task: classification, model: knn}}
  line: {{type: train, input: parts, task: regression, model: knn}}
  best: {{type: rank, input: {input}, method: {method}, keep: 2}}
  same: {{type: derive, input: best, columns: {{sum: a + c}}}}
  listed: {{type: table, input: best, kind: ranking, top: 3}}"
        ));
        lab.call(&["run", "e.yaml"]).exits(0).says("The first 3 of 4 features.");
        let ranking = lab.csv("results/e/best.csv");
        let order: Vec<_> = ranking.iter().map(|row| (&*row["feature"], &*row["kept"])).collect();
        assert_eq!(order[..2], [("a", "true"), ("c", "true")], "{input}");
        assert!(!lab.show("same")[0].contains_key("b"));
    }
}

#[test]
fn a_model_can_be_explained_on_test_but_features_are_not_chosen_there() {
    let lab = table(
        "  line: {type: train, input: parts, task: regression, model: {type: mlp, hidden: []}, optimizer: sgdm, epochs: 200}
  best: {type: rank, input: line, method: {type: permutation, part: test, shuffles: 200}}",
    );
    // Shuffling a feature of an exact linear model costs twice its share of the variance.
    let test: Vec<_> = lab.show("parts").into_iter().filter(|row| row["part"] == "test").collect();
    let spread = |column: &str| -> f64 {
        test.iter().map(|row| (number(row, column) - mean(&test, column)).powi(2)).sum()
    };
    for (row, squares) in lab.show("best").iter().zip([9.0 * spread("a"), spread("c"), 0.0]) {
        let expected = 2.0 * squares / spread("target");
        assert!((number(row, "importance") - expected).abs() <= 0.05 * expected + 1e-6, "{row:?}");
    }
    lab.edit("e.yaml", "200}}", "200}, keep: 2}");
    lab.call(&["check", "e.yaml"]).exits(2).says("would flatter its scores");
}

#[test]
fn choosing_features_of_pure_noise_scores_chance_unless_it_is_allowed_to_leak() {
    let lab = Lab::new(
        "repeats: 4
nodes:
  raw: {type: simulate, signal: {type: noise, samples: 40, length: 2000}}
  parts: {type: split, input: raw, folds: 5}
  best: {type: rank, input: parts, method: {type: relieff, neighbors: 20}, keep: 30}
  net: {type: train, input: best, task: classification, model: knn}
  scores: {type: evaluate, input: net}",
    );
    assert!(mean(&lab.show("scores"), "accuracy") < 0.65);
    lab.edit("e.yaml", "keep: 30", "keep: 30, allow_leakage: true");
    let scores = lab.show("scores");
    assert!(mean(&scores, "accuracy") > 0.85 && scores.iter().all(|row| row["leakage"] == "true"));
}

#[test]
fn what_is_fitted_may_not_be_split_and_a_map_may_not_be_learned_from() {
    table(
        "  few: {type: pca, input: raw, components: 2}
  late: {type: split, input: few, folds: 2}
  best: {type: rank, input: raw, method: rrelieff}
  later: {type: split, input: best, folds: 2}
  map: {type: tsne, input: parts}
  net: {type: train, input: map, task: regression, model: knn}",
    )
    .call(&["check", "e.yaml"])
    .exits(2)
    .says("move `few` after `late`")
    .says("move `best` after `later`")
    .says("`map` places each sample by all others");
}

#[test]
fn a_map_is_the_same_for_any_number_of_cores_and_is_drawn_by_class() {
    let maps = ["1", "4"].map(|jobs| {
        let lab = Lab::new(
            "nodes:
  raw: {type: simulate, signal: {type: cytometry, beads: 150}}
  scaled: {type: normalize, input: raw, per: feature}
  map: {type: tsne, input: scaled, iterations: 250}
  drawn: {type: plot, input: map, formats: svg}",
        );
        lab.run(&["-j", jobs]);
        (lab.show("map"), lab.read("results/e/drawn.svg"))
    });
    assert!(maps[0] == maps[1]);
    assert!(["t-SNE 2", "class 100", "Simulated data"].iter().all(|it| maps[0].1.contains(it)));
}

#[test]
fn a_scatter_plot_takes_any_columns_and_shades_a_continuous_target() {
    let lab = table("  drawn: {type: plot, input: parts, x: c, y: a, panels: set, formats: svg}");
    lab.run(&[]);
    let svg = lab.read("results/e/drawn.svg");
    assert!(svg.contains(">c<") && svg.contains(") old<") && svg.matches(" to ").count() >= 9);
    lab.edit("e.yaml", "x: c", "x: cc");
    lab.call(&["run", "e.yaml"]).exits(1).says("there is no column `cc`");
}
