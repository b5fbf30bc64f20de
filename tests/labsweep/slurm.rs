//! `run --executor slurm`, on a real Slurm.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::cluster::{Cluster, wait_until};
use crate::lab::{Lab, Ran};
use crate::processes::{epochs, finish, one_point, signal};
use crate::selecting::searching;
use crate::study::{files, study, tables};

fn command(cluster: &Cluster, lab: &Lab, more: &[&str]) -> Command {
    let mut command = lab.command(&[&["run", "e.yaml", "--executor", "slurm"], more].concat());
    cluster.aim(&mut command).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn start(cluster: &Cluster, lab: &Lab, more: &[&str]) -> Child {
    command(cluster, lab, more).spawn().unwrap()
}

fn run(cluster: &Cluster, lab: &Lab, more: &[&str]) -> Ran {
    finish(start(cluster, lab, more))
}

/// Writes a shell script that can be started, in which `$LABSWEEP` is the program.
fn script(lab: &Lab, name: &str, text: &str) {
    let program = env!("CARGO_BIN_EXE_labsweep");
    lab.write(name, format!("#!/bin/sh\nLABSWEEP='{program}'\n{text}\n"));
    std::fs::set_permissions(lab.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

/// The text of each task's log.
fn logs(lab: &Lab, cache: &str) -> Vec<String> {
    let all = files(lab.path(cache).join("slurm")).into_iter();
    let of_tasks = all.filter(|path| path.parent().unwrap().ends_with("tasks"));
    of_tasks.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_sweep_and_a_search_give_the_local_tables_and_run_each_task_once() {
    let (cluster, lab, cache) = (Cluster::start(), study(), "it's a \"cache\" $HOME 100%a");
    lab.edit("e.yaml", "[3, 5]", "{from: 1, to: 23}");
    let local = lab.run(&["--out", "local"]);
    lab.write("profile.yaml", "partition: main\ntime: 1h\nmemory: 1GB\npack: 0s\nmax_jobs: 12\n");
    let options = ["--profile", "profile.yaml", "--cache", cache, "--out", "far away", "--json"];
    let ran = run(&cluster, &lab, &options).exits(0).says("as 5 jobs");
    assert_eq!((ran.json(), tables(&lab, "far away")), (local, tables(&lab, "local")));
    let logs = logs(&lab, cache);
    assert_eq!(logs.iter().filter(|log| log.contains(" net ")).count(), 23);
    assert!(logs.iter().all(|log| log.lines().count() == 2 && log.contains("took")), "{logs:?}");
    assert_eq!(run(&cluster, &lab, &options).exits(0).json()["ran"], 0);

    let lab = searching("{type: halving, trials: 9}");
    lab.run(&["--out", "local", "--cache", "own"]);
    // Each job's tickets show a moment late.
    let late = r#"mv "$SLURM_ARRAY_TASK_ID.json" "$$"; (sleep 0.3; mv "$$" "$SLURM_ARRAY_TASK_ID.json") &"#;
    script(&lab, "late", &format!("{late}\nexec \"$LABSWEEP\" \"$@\""));
    let ran = run(&cluster, &lab, &["--out", "far", "--cores", "2", "--worker", "late"]).exits(0);
    assert!(ran.err.matches("as 1 job").count() > 1 && !ran.err.contains("again"), "{}", ran.err);
    for file in ["best.csv", "results.csv"] {
        assert_eq!(lab.read(&format!("far/{file}")), lab.read(&format!("local/{file}")));
    }
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_cancelled_job_is_submitted_again_and_goes_on_from_its_checkpoint() {
    let (cluster, lab, unbroken) = (Cluster::start(), one_point(), one_point());
    [&lab, &unbroken].iter().for_each(|it| it.edit("e.yaml", "epochs: 2", "epochs: 1500"));
    let child = start(&cluster, &lab, &["--checkpoint-every", "10ms"]);
    wait_until(|| epochs(&lab).iter().any(|&epoch| epoch > 20));
    cluster.call(&["scancel", "--partition=main"]).exits(0);
    finish(child).exits(0).says("ended as CANCELLED. 1 task will be submitted again");
    let log = logs(&lab, ".labsweep").concat();
    assert!(log.contains("stopped with") && !log.contains("with 0% saved"), "{log}");
    unbroken.run(&[]);
    assert_eq!(tables(&lab, "results/study"), tables(&unbroken, "results/study"));
    assert_eq!(lab.show("net"), unbroken.show("net"));
}

#[test]
#[ignore = "needs Slurm, and root"]
fn the_same_command_reattaches_and_ctrl_c_cancels_its_own_jobs_only() {
    let (cluster, lab) = (Cluster::start(), study());
    let other = cluster.call(&["sbatch", "--parsable", "--wrap=sleep 600"]).exits(0).out;
    let options = ["--sbatch=--hold", "--pack=0s", "--json"];
    run(&cluster, &lab, &[&options[..], &["--detach"]].concat()).exits(0).says("Detached from 2");
    let ours = || Vec::from_iter(cluster.jobs("PD,R").into_iter().filter(|it| it != other.trim()));
    let held = ours();
    let child = start(&cluster, &lab, &options);
    wait_until(|| !files(lab.path(".labsweep/v1/claims")).is_empty());
    run(&cluster, &lab, &options).exits(1).says("another labsweep is following");
    assert_eq!((held.len(), &ours()), (2, &held));
    cluster.call(&["scontrol", "release", &held.join(",")]).exits(0);
    let ran = finish(child).exits(0).says("Reattached to 2 Slurm jobs");
    assert!(!ran.err.contains("Submitted") && ran.json()["nodes"]["net"]["ran"] == 2);

    wait_until(|| ours().is_empty());
    let child =
        start(&cluster, &lab, &["--set=epochs=1000000", "--checkpoint-every=10ms", "--pack=0s"]);
    // The checkpoints of the earlier run are replaced once both trainings are under way.
    wait_until(|| epochs(&lab).len() >= 2 && !epochs(&lab).contains(&2));
    signal(&child, "INT");
    finish(child).exits(130);
    assert_eq!(cluster.jobs("PD,R"), [other.trim()]);
    wait_until(|| cluster.jobs("CG").is_empty());
    lab.call(&["cache", "gc"]).exits(0);
    assert_eq!(epochs(&lab).len(), 2, "progress is kept");
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_refusal_a_lost_job_a_crash_and_another_version_are_each_named() {
    let (cluster, lab) = (Cluster::start(), one_point());
    let refused = run(&cluster, &lab, &["--partition", "absent"]).exits(1);
    refused.says("Slurm refused the jobs").says("invalid partition");

    script(&lab, "older", r#"exec "$LABSWEEP" "$1" 0.0.1 "$3" "$4""#);
    run(&cluster, &lab, &["--worker", "older"]).exits(1).says("and the run is 0.0.1");

    script(&lab, "crashing", "echo out of luck; exit 9");
    let crashed = run(&cluster, &lab, &["--worker", "crashing"]).exits(1);
    crashed.says("3 jobs in a row did not finish it").says("ends with: out of luck");

    script(&lab, "bin/sbatch", "echo 999");
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let lost = command(&cluster, &lab, &["--latency=0s"]).env("PATH", path).output();
    Ran::from(lost.unwrap()).exits(1).says("999_0 was lost").says("do all nodes share");
}

#[test]
fn a_wrong_call_or_profile_is_refused_before_anything_is_submitted() {
    let lab = study();
    lab.call(&["run", "e.yaml", "--partition", "main"]).exits(2).says("need `--executor slurm`");
    lab.write("p.yaml", "partiton: main\ncores: many\n");
    let ran = lab.call(&["run", "e.yaml", "--executor", "slurm", "--profile", "p.yaml"]).exits(2);
    ran.says("p.yaml:1:1").says("`partition`").says("`cores` cannot be");
    let nowhere = lab.command(&["run", "e.yaml", "--executor", "slurm"]).env("PATH", "").output();
    Ran::from(nowhere.unwrap()).exits(1).says("no machine that can submit to Slurm");
}
