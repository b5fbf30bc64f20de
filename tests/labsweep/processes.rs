//! Several processes on one cache, and signals.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::lab::{Lab, Ran};
use crate::study::{files, study, tables};

const GROUP: u32 = 61_000;

/// The program with umask 002 and, where the tests may switch users, as `user`.
pub fn as_user(lab: &Lab, user: u32, arguments: &str) -> Command {
    // Another user may not be able to reach the build folder. A child copies the program, as a
    // file that this process has open for writing could not be started by its other threads.
    Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_labsweep"))
        .arg(lab.path("labsweep"))
        .status()
        .unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("umask 002; exec ./labsweep {arguments}")])
        .current_dir(lab.path(""));
    if is_root(lab) {
        command.uid(user).gid(GROUP);
    }
    command
}

fn is_root(lab: &Lab) -> bool {
    lab.path("e.yaml").metadata().unwrap().uid() == 0
}

fn start(lab: &Lab, more: &[&str]) -> Child {
    let mut command = lab.command(&[&["run", "e.yaml", "--json"], more].concat());
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

pub fn signal(child: &Child, name: &str) {
    Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap();
}

/// The epochs that the checkpoints have reached.
pub fn epochs(lab: &Lab) -> Vec<u32> {
    let names = files(lab.path(".labsweep/v1/checkpoints"));
    names
        .iter()
        .filter_map(|it| it.file_name()?.to_str()?.split_once('-')?.0.parse().ok())
        .collect()
}

/// One training that will not end by itself, once it has passed `epoch`.
fn endless(lab: &Lab, epoch: u32) -> Child {
    let mut child = start(lab, &["--set", "epochs=1000000", "--checkpoint-every", "10ms"]);
    while epochs(lab).iter().all(|&reached| reached < epoch) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

pub fn one_point() -> Lab {
    let lab = study();
    lab.edit("e.yaml", "[3, 5]", "[40]");
    lab.edit("e.yaml", "type: lstm", "type: lstm, dropout: 0.2");
    lab.edit("e.yaml", "l2: 0.01", "schedule: {drop_factor: 0.9, drop_every: 5}");
    lab
}

#[test]
fn a_stopped_training_resumes_from_its_checkpoint_to_the_same_weights() {
    for (name, code) in [("INT", Some(130)), ("TERM", Some(130)), ("KILL", None)] {
        let (lab, unbroken) = (one_point(), one_point());
        let child = endless(&lab, 7);
        signal(&child, name);
        assert_eq!(finish(child).code, code);
        let reached = epochs(&lab).into_iter().max().unwrap();
        [&lab, &unbroken]
            .iter()
            .for_each(|it| it.edit("e.yaml", "epochs: 2", &format!("epochs: {}", reached + 13)));
        assert_eq!(lab.show("net"), unbroken.show("net"));
        assert!(!epochs(&lab).contains(&reached), "the checkpoint was taken up and replaced");
    }
}

#[test]
fn plan_show_and_gc_work_during_a_run_and_leave_it_alone() {
    let lab = one_point();
    let mut child = endless(&lab, 1);
    lab.call(&["plan", "e.yaml", "--set", "epochs=1000000"])
        .exits(0)
        .says("6 cached")
        .says("is left on");
    lab.call(&["show", "e.yaml", "parts"]).exits(0).says("device01#1");
    lab.call(&["cache", "info"]).exits(0).says("1 run in progress");
    let records = files(lab.path(".labsweep/v1/records"));
    lab.call(&["cache", "gc"]).exits(0);
    assert!(child.try_wait().unwrap().is_none());
    signal(&child, "INT");
    finish(child).exits(130).says("Progress is kept");
    lab.call(&["cache", "gc"]).exits(0);
    assert!(files(lab.path(".labsweep/v1/records")) == records && !epochs(&lab).is_empty());
    assert!(!lab.path("results").exists());
    lab.call(&["cache", "gc", "--older-than", "1d"]).exits(0);
    assert!(!epochs(&lab).is_empty());
    lab.call(&["cache", "gc", "--older-than", "0s"]).exits(0);
    assert!(epochs(&lab).is_empty(), "a run that stopped long ago is given up");
}

#[test]
fn plan_counts_only_the_epochs_that_are_left() {
    let lab = one_point();
    lab.edit("e.yaml", "epochs: 2", "epochs: 40");
    lab.run(&[]);
    let seconds = |epochs: &str| {
        let plan = lab.call(&["plan", "e.yaml", "--json", "--set", epochs]).exits(0).json();
        plan["seconds"].as_f64().unwrap()
    };
    // A checkpoint at epoch 40 is of no use to a shorter training.
    assert!(seconds("epochs=41") < seconds("epochs=39"));
}

#[test]
fn ten_processes_share_out_the_work_of_one_cold_cache() {
    let (lab, alone) = (study(), study());
    [&lab, &alone].iter().for_each(|it| it.edit("e.yaml", "[3, 5]", "{from: 11, to: 40}"));
    let work = alone.run(&[])["ran"].as_u64().unwrap();
    let out = |at: usize| format!("out{}", at / 2);
    let children: Vec<_> = (0..10).map(|at| start(&lab, &["--out", &out(at)])).collect();
    let total: u64 =
        children.into_iter().map(|it| finish(it).exits(0).json()["ran"].as_u64().unwrap()).sum();
    assert!(total >= work && total * 10 < work * 12, "{total} tasks against {work}");
    (0..10).for_each(|at| assert_eq!(tables(&lab, &out(at)), tables(&alone, "results/study")));
}

#[test]
fn two_users_of_a_shared_folder_reuse_each_others_work() {
    let lab = study();
    if is_root(&lab) {
        std::os::unix::fs::chown(lab.path(""), None, Some(GROUP)).unwrap();
    }
    fs::set_permissions(lab.path(""), fs::Permissions::from_mode(0o2775)).unwrap();
    let trainings = |user, sizes: &str| {
        lab.write("e.yaml", crate::study::STUDY.replace("[3, 5]", sizes));
        let ran = Ran::from(as_user(&lab, user, "run e.yaml --json").output().unwrap());
        ran.exits(0).json()["nodes"]["net"]["ran"].clone()
    };
    assert_eq!(
        [trainings(61_001, "[3]"), trainings(61_002, "[3, 4]"), trainings(61_001, "[3, 4]")],
        [1, 1, 0]
    );
    let written = [files(lab.path(".labsweep")), files(lab.path("results"))].concat();
    assert!(written.iter().all(|path| path.metadata().unwrap().mode() & 0o777 == 0o664));
}

#[test]
fn a_run_under_nohup_outlives_a_hang_up() {
    let lab = one_point();
    let mut nohup = Command::new("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_labsweep")).current_dir(lab.path("")).stdout(Stdio::piped());
    nohup.args(["run", "e.yaml", "--set", "epochs=1000000", "--checkpoint-every", "10ms"]);
    let mut child = nohup.stderr(Stdio::piped()).spawn().unwrap();
    let mut hung_up_at = None;
    while hung_up_at.is_none_or(|then| epochs(&lab).iter().all(|&now| now < then + 20)) {
        assert!(child.try_wait().unwrap().is_none());
        hung_up_at = hung_up_at.or(epochs(&lab).pop().inspect(|_| signal(&child, "HUP")));
        std::thread::sleep(Duration::from_millis(5));
    }
    signal(&child, "TERM");
    finish(child).exits(130);
}
