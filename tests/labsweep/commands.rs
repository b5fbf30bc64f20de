//! Users' own steps, through the `command` node.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::lab::{Lab, Ran};
use crate::predicting::{assert_reproduced, exported, predict};
use crate::processes::{finish, signal};
use crate::study::ran;

const EXPERIMENT: &str = "nodes:
  raw: {type: load, path: data.csv, as: table, id: name, target: y, values: [a, b], group: none}
  parts: {type: split, input: raw, parts: {test: 0.25}}
  own: {type: command, input: parts, KEYS}
";

/// Twelve samples whose `y` is ten times their `a`, and a `command` node with these keys.
fn lab(keys: &str) -> Lab {
    let lab = Lab::new(&EXPERIMENT.replace("KEYS", keys));
    let rows: String = (1..=12).map(|at| format!("s{at},{at},{},{at}0\n", at % 3)).collect();
    lab.write("data.csv", format!("name,a,b,y\n{rows}"));
    lab
}

/// A node that runs `script` with `sh`, for fitting and applying alike.
fn scripted(keys: &str, script: &str) -> Lab {
    let lab = lab(&format!("apply: [sh, bin/own.sh, apply], files: bin/*.sh, {keys}"));
    lab.write("bin/own.sh", script);
    lab
}

/// Predicts the mean target of `train`.
fn mean() -> Lab {
    let script = r#". bin/helper.sh
if [ "$1" = fit ]; then awk -F, 'NR > 1 { sum += $3 } END { print sum / (NR - 1) }' targets.csv > state/mean
else awk -F, -v mean="$(cat state/mean)" 'NR == 1 { print "sample,prediction" } NR > 1 { print $1 "," mean }' input.csv > output.csv
fi"#;
    let lab = scripted("task: regression, fit: [sh, bin/own.sh, fit]", script);
    lab.write("bin/helper.sh", "");
    lab
}

#[test]
fn fit_sees_only_training_rows_and_apply_sees_no_target() {
    let lab = mean();
    lab.write("bin/helper.sh", "mkdir \"$SEEN/$1\" && cp -r . \"$SEEN/$1\"");
    lab.edit("e.yaml", "task:", "inherit: SEEN, params: {depth: 3, kinds: [a]}, task:");
    let output = lab.command(&["run", "e.yaml"]).env("SEEN", lab.path("")).output();
    Ran::from(output.unwrap()).exits(0);

    let rows = lab.show("own");
    let train: Vec<_> = rows.iter().filter(|row| row["part"] == "train").collect();
    let number = |text: &String| text.parse::<f64>().unwrap();
    let targets: Vec<_> = train.iter().map(|row| number(&row["target"])).collect();
    let seen =
        |file, column: &str| Vec::from_iter(lab.csv(file).iter().map(|it| number(&it[column])));
    assert_eq!((targets.len(), &seen("fit/targets.csv", "target")), (9, &targets));
    assert_eq!(seen("fit/input.csv", "a"), Vec::from_iter(targets.iter().map(|it| it / 10.0)));
    assert!((number(&rows[0]["prediction"]) - targets.iter().sum::<f64>() / 9.0).abs() < 1e-3);

    assert!(lab.read("apply/input.csv").starts_with("sample,a,b\n1,1.0,1.0\n"));
    assert!(!lab.path("apply/targets.csv").exists() && !lab.path("apply/data.csv").exists());
    assert!(lab.read("apply/job.json").contains(r#""params":{"depth":3,"kinds":["a"]}"#));
}

#[test]
fn it_reruns_for_its_arguments_files_and_environment_and_for_nothing_else() {
    let lab = mean();
    lab.edit("e.yaml", "task:", "env: {LEVEL: 1}, timeout: 1h, task:");
    lab.run(&[]);
    for (file, from, to, reruns) in [
        ("bin/own.sh", "sum +=", "sum  +=", true),
        ("bin/helper.sh", "", "# changed", true),
        ("e.yaml", "own.sh, apply", "own.sh, apply, more", true),
        ("e.yaml", "LEVEL: 1", "LEVEL: 2", true),
        ("e.yaml", "1h", "2h", false),
    ] {
        lab.edit(file, from, to);
        assert_eq!(ran(&lab.run(&[])), &["own"][..usize::from(reruns)], "{to}");
    }
}

#[test]
fn arguments_meet_no_shell_and_undeclared_variables_are_not_passed_on() {
    let script = "#!/bin/sh\nprintf '%s|' \"$@\" \"$STRAY\" \"$SET\" >&2; exit 3";
    let lab = lab(r#"apply: [./own, "a b; touch x", "`id` *", "'"], files: own, env: {SET: 1}"#);
    lab.write("own", script);
    let output = lab.command(&["run", "e.yaml"]).env("STRAY", "stray").output();
    Ran::from(output.unwrap()).exits(1).says("exit status: 3").says("| a b; touch x|`id` *|'||1|");
}

#[test]
fn check_and_plan_run_nothing() {
    let lab = mean();
    lab.write("bin/helper.sh", format!("touch '{}'", lab.path("ran").display()));
    for command in ["check", "plan"] {
        lab.call(&[command, "e.yaml"]).exits(0);
    }
    assert!(!lab.path("ran").exists());
    lab.run(&[]);
    assert!(lab.path("ran").exists());
}

#[test]
fn a_time_out_or_ctrl_c_ends_the_program_and_all_that_it_started() {
    for timeout in ["1s", "1h"] {
        let lab = scripted(&format!("timeout: {timeout}"), "");
        let pid = lab.path("pid");
        lab.write("bin/own.sh", format!("sleep 600 & echo $! > '{}'; wait", pid.display()));
        let child = lab.command(&["run", "e.yaml"]).stderr(Stdio::piped()).spawn().unwrap();
        while !std::fs::read(&pid).is_ok_and(|text| text.ends_with(b"\n")) {
            std::thread::sleep(Duration::from_millis(5));
        }
        if timeout == "1h" {
            signal(&child, "INT");
            finish(child).exits(130);
        } else {
            finish(child).exits(1).says("its `timeout` of 1s");
        }
        let state = Command::new("ps").args(["-o", "stat=", "-p", lab.read("pid").trim()]).output();
        let state = String::from_utf8(state.unwrap().stdout).unwrap();
        assert!(state.trim().is_empty() || state.starts_with('Z'), "{state}");
    }
}

#[test]
fn a_transform_gives_series_or_a_table_and_a_fitted_one_may_not_be_split() {
    let script = r#"awk -F, 'NR == 1 { print "sample,time,v" } NR > 1 { print $1 ",0," $2; print $1 ",0.5,NA" }' input.csv > output.csv"#;
    let lab = scripted("gives: series", script);
    let rows = lab.show("own");
    let cells = |at: usize| ["id", "target", "v"].map(|name| rows[at][name].as_str());
    assert_eq!((rows.len(), cells(2), cells(3)), (24, ["s2", "20", "2"], ["s2", "20", "NaN"]));
    let more = "  same: {type: command, input: own, apply: [cp, input.csv, output.csv]}
  again: {type: split, input: same, parts: {validation: 0.3}}\n";
    lab.write("e.yaml", lab.read("e.yaml") + more);
    assert_eq!(lab.show("same"), rows);
    lab.edit("e.yaml", "gives:", "fit: [true], gives:");
    lab.call(&["check", "e.yaml"]).exits(2).says("`own`");
}

#[test]
fn each_mistake_is_named() {
    let written = |text: &str| format!("printf '{text}' > output.csv");
    let all = |cell: &str| (1..=12).map(|at| format!("{at},{cell}\\n")).collect::<String>();
    for (keys, script, message) in [
        ("", "true".to_owned(), "wrote no output.csv"),
        ("", "cat undeclared.txt".to_owned(), "only what is listed under `files`"),
        ("", written("id,a\\n"), "must start with `sample,`"),
        ("", written("sample,a\\n1,2\\n"), "no row for the sample 2"),
        ("", written("sample,a\\n0,2\\n"), "line 2 of output.csv is of the sample `0`"),
        ("", written("sample,a\\n1,2\\n1,2\\n"), "line 3 of output.csv repeats"),
        ("", written(&format!("sample,a\\n{}", all("x"))), "has `x` under `a`"),
        ("task: regression", written(&format!("sample,a\\n{}", all("1"))), "`prediction`"),
        ("task: regression", written(&format!("sample,prediction\\n{}", all(""))), "no finite"),
        ("task: classification", written(&format!("sample,prediction\\n{}", all("7"))), "no class"),
    ] {
        scripted(keys, &script).call(&["run", "e.yaml"]).exits(1).says(message);
    }
    for (keys, code, message) in [
        ("apply: python3 model.py", 1, "Each argument is an item"),
        ("apply: [sh, /bin/sh]", 1, "would go unnoticed"),
        ("apply: sh, files: ../own.sh", 2, "outside the experiment's folder"),
        ("apply: sh, files: absent.sh", 2, "there is no file"),
        ("apply: sh, timeout: soon", 2, "`timeout` is no time"),
    ] {
        lab(keys).call(&["run", "e.yaml"]).exits(code).says(message);
    }
}

#[test]
fn an_export_holds_the_program_and_runs_it_only_when_allowed() {
    let lab = mean();
    let elsewhere = exported(&lab, "input: own");
    elsewhere.write("new.csv", lab.read("data.csv"));
    elsewhere.call(&["predict", "m", "new.csv"]).exits(2).says("own.sh").says("--allow-commands");
    assert_reproduced(&lab, "own", &[], &predict(&elsewhere, &["new.csv", "--allow-commands"]));
}

#[test]
#[ignore = "needs python3 with scikit-learn and pandas"]
fn the_scikit_learn_example_sweeps_caches_and_exports() {
    let lab = Lab::example("own-model", "quick.yaml");
    lab.edit("e.yaml", "repeats: 3", "repeats: 1");
    lab.edit(
        "e.yaml",
        "../qpcr",
        &crate::lab::repository("experiments/qpcr").display().to_string(),
    );
    let trained = || lab.run(&["--out", "out"])["nodes"]["boosted"]["ran"].clone();
    assert_eq!([trained(), trained()], [2, 0]);
    let scores = lab.csv("out/scores.csv");
    assert!(scores.iter().all(|row| row["accuracy"].parse::<f64>().unwrap() > 0.9), "{scores:?}");
    for file in ["boosting.py", "exchange.py"] {
        lab.write(file, lab.read(file) + "# changed\n");
        assert_eq!(trained(), 2);
    }

    let elsewhere = Lab::new("");
    elsewhere.write("m", std::fs::read(lab.path("out/model.lsmodel")).unwrap());
    let plates = crate::lab::repository("experiments/qpcr/data/plate*.csv");
    let rows = predict(&elsewhere, &[plates.to_str().unwrap(), "--allow-commands"]);
    assert_reproduced(&lab, "boosted", &["depth=3"], &rows);
}
