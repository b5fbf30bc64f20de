//! Mistakes in an experiment: each is reported once, with its place and a hint, before any work.

use crate::lab::Lab;
use crate::study::{STUDY, study};

#[test]
fn each_mistake_has_its_place_and_a_hint() {
    let lab = study();
    for (from, to, place, message, hint) in [
        (
            "threshold: 6",
            "treshold: 6",
            "15:45",
            "has no key `treshold`",
            "did you mean `threshold`?",
        ),
        (
            "threshold: 6",
            "threshold: high",
            "15:56",
            "`threshold` cannot be `high`",
            "write a number",
        ),
        ("type: normalize", "type: normalise", "16:18", "no node type `normalise`", "`normalize`?"),
        (
            ", per: sample",
            "",
            "16:3",
            "`normalize` needs `per`",
            "`sample`, `feature` or `dataset`",
        ),
        ("input: clean", "input: claen", "16:36", "no node `claen`", "did you mean `clean`?"),
        ("input: raw", "input: segments", "15:40", "form a cycle", "change one `input`"),
        (
            "evaluate, input: net",
            "evaluate, input: mixed",
            "29:35",
            "but `mixed` gives series",
            "a model",
        ),
        (
            "hidden: [3, 5]",
            "hidden: [3, 5]\n  depth: [1, 2]",
            "7:3",
            "no node uses the axis `depth`",
            "$depth",
        ),
        ("$hidden", "$hiden", "24:33", "no param or axis `hiden`", "did you mean `hidden`?"),
        ("[3, 5]", "[3, 0]", "6:15", "`hidden` cannot be 0", "at least 1"),
        ("$hidden", "$hidden, bidirectional: yes", "24:57", "cannot be `yes`", "`true` or `false`"),
        ("l2: 0.01", "l2: 0.01\n    l2: 0.1", "27:5", "`l2` is given twice", "26 |     l2: 0.01"),
        ("l2: 0.01", "l2: [0.1, 0.2]", "26:9", "cannot be a list", "under `sweep`"),
        ("data/*.csv", "dta/*.csv", "10:11", "no file matches", "folder of the experiment"),
        ("train: 0.7", "train: 70", "18:48", "add up to 1", "write shares"),
        ("l2: 0.01", "early_stopping: {}", "26:21", "needs a `validation` part", "`split`"),
        ("[accuracy, ", "[rmse, ", "29:50", "no metric for classification", "`accuracy`"),
        ("[accuracy, ", "[sensitivity, ", "29:50", "the positive class", "add `positive:`"),
        (
            "per: sample",
            "per: dataset",
            "18:31",
            "`scaled` is fitted on samples",
            "move `scaled` after `parts`",
        ),
        ("threshold: 6", "per_class: true", "15:56", "may not use targets", "after `split`"),
        ("name: study", "name: [study", "", "this is not YAML", "brackets"),
    ] {
        lab.write("e.yaml", STUDY.replacen(from, to, 1));
        let ran = lab
            .call(&["run", "e.yaml"])
            .exits(2)
            .says(message)
            .says(hint)
            .says(&format!("e.yaml:{place}"));
        assert_eq!(ran.err.matches("error: ").count(), 1, "{}", ran.err);
        assert!(ran.out.is_empty() && !lab.path(".labsweep").exists());
    }
}

#[test]
fn mistakes_are_reported_together_and_once_for_all_points() {
    let lab = study();
    lab.edit("e.yaml", "batch_size", "batchsize");
    lab.edit("e.yaml", "method: mixup", "method: mix");
    lab.edit("e.yaml", "train: 0.7", "train: 0.9");
    lab.edit("e.yaml", "seed: 1", "seed: -1");
    assert_eq!(lab.call(&["check", "e.yaml"]).exits(2).err.matches("error: ").count(), 4);
}

#[test]
fn a_bad_call_exits_with_2() {
    let lab = study();
    lab.call(&["run", "absent.yaml"]).exits(2).says("absent.yaml");
    lab.call(&["run", "e.yaml", "--set", "epoch=3"]).exits(2).says("did you mean `epochs`?");
    lab.call(&["run", "e.yaml", "--set", "epochs=many"]).exits(2).says("--set epochs");
    lab.call(&["run", "e.yaml", "-j", "0"]).exits(2);
    lab.call(&["show", "e.yaml", "nte"]).exits(2).says("there is no node `nte`");
    lab.call(&["show", "e.yaml", "net", "--at", "hidden=7"]).exits(2).says("has no value `7`");
    lab.call(&["nodes", "trian"]).exits(2).says("did you mean `train`?");
    lab.call(&["cache", "info"]).exits(2).says("there is no cache");
}

#[test]
fn what_depends_on_the_data_is_refused_before_training() {
    let lab = study();
    lab.edit("e.yaml", "roc_auc]", "sensitivity], positive: 1 nN");
    lab.edit("e.yaml", "epochs: 2", "epochs: 1000000");
    lab.call(&["run", "e.yaml"]).exits(1).says("`positive` is `1 nN`").says("did you mean `1 nM`?");
}

#[test]
fn input_past_a_limit_is_refused() {
    let axes: String = (1..=9).map(|at| format!("  a{at}: {{from: 1, to: 10}}\n")).collect();
    let chain: String = (1..=9)
        .map(|at| format!("  n{at}: {{type: segment, input: n{}, length: $a{at}}}\n", at - 1))
        .collect();
    let bomb: String = (1..12)
        .map(|at| format!("  a{at}: &a{at} [{}]\n", format!("*a{},", at - 1).repeat(9)))
        .collect();
    let names: String = (1..30).map(|at| format!("  a{at}: [$a{0}, $a{0}]\n", at - 1)).collect();
    let noise = "{type: simulate, signal: noise}";
    let net = |model| {
        format!(
            "nodes:\n  a: {noise}\n  b: {{type: train, input: a, task: regression, model: {model}}}"
        )
    };
    for (text, message) in [
        (format!("sweep:\n{axes}nodes:\n  n0: {noise}\n{chain}"), "over 1000000 points"),
        (
            format!("params:\n  a0: &a0 x\n{bomb}nodes: {{a: {noise}}}"),
            "once its aliases are expanded",
        ),
        (format!("params:\n  a0: x\n{names}nodes: {{a: $a29}}"), "with its `$names` filled in"),
        (format!("nodes: {}{}", "[".repeat(100), "]".repeat(100)), "nested more than 48 deep"),
        ("# padding\n".repeat(500_000), "larger than 4 MiB"),
        ("sweep: {a: {from: 1, to: 1e12}}\nnodes: {a: $a}".to_owned(), "over 100000 values"),
        (net("{type: lstm, hidden: 10000000}"), "at most 16384"),
        (net("{type: lstm, hidden: 16000}"), "over 500000000 parameters"),
    ] {
        Lab::new(&text).call(&["run", "e.yaml"]).exits(2).says(message);
    }
    let lab = Lab::new(&net("{type: lstm, hidden: 4000}"));
    lab.call(&["run", "e.yaml", "--memory", "100MB"]).exits(1).says("raise `--memory`");
}
