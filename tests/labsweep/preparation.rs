//! Dropping outliers and cutting recordings, as an experiment file asks for them.

use crate::study::study;

#[test]
fn listed_recordings_are_dropped_with_their_reasons() {
    let lab = study();
    lab.edit("e.yaml", "threshold: 6", "exclude: {device03: cracked, device05.csv: bubbles}");
    lab.call(&["run", "e.yaml"]).exits(0).says("dropped device03: cracked");
    let dropped: Vec<_> =
        lab.csv("results/study/clean.csv").iter().map(|row| row["reason"].clone()).collect();
    assert_eq!(dropped, ["cracked", "bubbles"]);
    lab.edit("e.yaml", "device03", "devise03");
    lab.call(&["run", "e.yaml"]).exits(1).says("did you mean `device03`?");
}

#[test]
fn a_steps_file_gives_the_same_segments_however_it_was_saved() {
    let lab = study();
    let (clean, text) = (lab.show("segments"), lab.read("data/additions.csv"));
    for saved in [
        format!("\u{feff}Additions\r\n\r\n{}", text.replace(',', ";").replace('\n', "\r\n")),
        text.replace("file,start,end,label", "File, Start (s), End (s), Label").replace(".csv", ""),
        text.replace("device", "data\\Device"),
    ] {
        lab.write("data/additions.csv", saved);
        assert_eq!(lab.show("segments"), clean);
    }
}

#[test]
fn steps_that_do_not_fit_the_recordings_are_errors() {
    let lab = study();
    lab.edit("data/additions.csv", "device02", "device2");
    lab.call(&["run", "e.yaml"])
        .exits(1)
        .says("no steps are listed for `device02`")
        .says("device2.csv");
    lab.write("data/additions.csv", "start,end,label\n360000,600000,1 nM\n");
    lab.call(&["run", "e.yaml"]).exits(1).says("holds no points").says("same unit");
}
