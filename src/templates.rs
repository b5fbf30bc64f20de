//! The studies in `experiments/`, built into the program for `init --template`.

/// Each file's path in the study's folder, and its text.
pub type Files = &'static [(&'static str, &'static str)];

macro_rules! study {
    ($name:literal: $($file:literal)*) => {
        ($name, &[$(($file, include_str!(concat!("../experiments/", $name, "/", $file)))),*])
    };
}

pub const STUDIES: [(&str, Files); 5] = [
    study!("aptasensor": "README.md" "quick.yaml" "paper.yaml" "drift.yaml"
        "protocols/adenosine-35.csv" "protocols/oestradiol-31.csv" "protocols/oestradiol-35.csv"
        "data/simulate.sh" "data/simulate.yaml" "data/additions.csv"
        "data/device01.csv" "data/device02.csv" "data/device03.csv" "data/device04.csv"
        "data/device05.csv" "data/device06.csv" "data/device07.csv" "data/device08.csv"
        "data/device09.csv" "data/device10.csv" "data/device11.csv" "data/device12.csv"),
    study!("spectra": "README.md" "quick.yaml" "paper.yaml"),
    study!("impedance": "README.md" "quick.yaml" "paper.yaml"),
    study!("qpcr": "README.md" "quick.yaml" "paper.yaml" "live.yaml"
        "data/simulate.sh" "data/simulate.yaml" "data/run.csv"
        "data/plate1.csv" "data/plate2.csv" "data/plate3.csv"),
    study!("pearl-chains": "README.md" "quick.yaml" "paper.yaml"),
];
