//! The fault harness: kills, damage, a full disk and a read-only cache.
//!
//! `LABSWEEP_FAULTS` is the number of kills, and of damaged files. CI uses the default.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::lab::{Lab, Ran};
use crate::processes::as_user;
use crate::study::{files, study, tables};

const RUN: [&str; 4] = ["run", "e.yaml", "--checkpoint-every", "5ms"];

fn rounds() -> usize {
    std::env::var("LABSWEEP_FAULTS").map_or(12, |count| count.parse().unwrap())
}

/// A sweep with shuffling, dropout and a rate drop, whose tables show any change in the weights.
fn sweep() -> Lab {
    let lab = study();
    lab.edit("e.yaml", "seed: 1", "seed: 1\nrepeats: 2");
    lab.edit("e.yaml", "[3, 5]", "[8, 24]");
    lab.edit("e.yaml", "epochs: 2", "epochs: 12");
    lab.edit("e.yaml", "type: lstm", "type: lstm, dropout: 0.2");
    lab.edit("e.yaml", "l2: 0.01", "schedule: {drop_factor: 0.5, drop_every: 5}");
    lab.edit("e.yaml", "task: classification", "task: regression");
    lab.edit("e.yaml", "accuracy, macro_f1, roc_auc", "rmse");
    lab.edit("data/additions.csv", "No Analyte", "0 nM");
    lab
}

fn clear(lab: &Lab, folders: &[&str]) {
    folders.iter().for_each(|folder| drop(fs::remove_dir_all(lab.path(folder))));
}

#[test]
fn a_sweep_killed_at_any_moment_finishes_with_the_same_tables() {
    let (lab, started) = (sweep(), Instant::now());
    lab.call(&RUN).exits(0);
    let (mut whole, unbroken) = (started.elapsed(), tables(&lab, "results/study"));
    let (mut random, mut kills) = (ChaCha8Rng::seed_from_u64(1), 0);
    while kills < rounds() {
        clear(&lab, &[".labsweep", "results"]);
        let mut child =
            lab.command(&RUN).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(random.random()));
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            None => kills += 1,
            Some(_) => whole = whole.mul_f64(0.95),
        }
        lab.call(&RUN).exits(0);
        assert_eq!(tables(&lab, "results/study"), unbroken, "after kill {kills}");
    }
}

#[test]
fn a_sweep_whose_cache_is_damaged_finishes_with_the_same_tables() {
    let lab = sweep();
    lab.call(&RUN).exits(0);
    let (unbroken, mut random) = (tables(&lab, "results/study"), ChaCha8Rng::seed_from_u64(2));
    for round in 0..rounds() {
        // Damage to a blob shows only if a record goes too, so that something has to read it.
        let all = files(lab.path(".labsweep"));
        for path in all.sample(&mut random, 1 + round % 4 * all.len() / 6) {
            let mut bytes = fs::read(path).unwrap();
            let at = random.random_range(0..bytes.len().max(1));
            match random.random_range(0..4) {
                0 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << (at % 8)),
                1 => bytes.truncate(at),
                2 => bytes = fs::read(all.choose(&mut random).unwrap()).unwrap_or_default(),
                _ => {
                    fs::remove_file(path).unwrap();
                    continue;
                }
            }
            fs::write(path, bytes).unwrap();
        }
        clear(&lab, &["results"]);
        lab.call(&RUN).exits(0);
        assert_eq!(tables(&lab, "results/study"), unbroken, "in round {round}");
    }
}

#[test]
fn a_full_disk_gives_a_clear_error_and_loses_nothing() {
    let (lab, reference) = (sweep(), sweep());
    lab.call(&["run", "e.yaml", "--set", "hidden=8", "--out", "out"]).exits(0);
    let before = tables(&lab, "out");
    // With a limit on the size of files, writes fail partway as they do on a full disk.
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$0\" run e.yaml --out out"]);
    let output = limited.arg(env!("CARGO_BIN_EXE_labsweep")).current_dir(lab.path("")).output();
    Ran::from(output.unwrap()).exits(1).says("The disk is full");
    assert_eq!(tables(&lab, "out"), before);
    lab.call(&["cache", "verify"]).exits(0);
    assert_eq!(lab.run(&["--out", "out"])["nodes"]["net"]["cached"], 2);
    reference.run(&["--out", "out"]);
    assert_eq!(tables(&lab, "out"), tables(&reference, "out"));
}

#[test]
fn a_read_only_cache_gives_a_clear_error_and_can_still_be_read() {
    let lab = study();
    lab.run(&[]);
    let before = (files(lab.path(".labsweep")), tables(&lab, "results/study"));
    let chmod = |mode| {
        Command::new("chmod").args(["-R", mode]).arg(lab.path(".labsweep")).status().unwrap()
    };
    fs::set_permissions(lab.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    chmod("a+rX,a-w");
    let call = |arguments| Ran::from(as_user(&lab, 61_001, arguments).output().unwrap());
    call("run e.yaml").exits(1).says("The cache is read-only for you");
    call("plan e.yaml").exits(0).says("Nothing is left to do");
    call("show e.yaml results").exits(0).says("Accuracy");
    chmod("u+w");
    assert_eq!((files(lab.path(".labsweep")), tables(&lab, "results/study")), before);
}
