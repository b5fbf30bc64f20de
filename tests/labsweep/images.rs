//! Images: loading them, their steps, beads and chains, and convolutional networks.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use labsweep_imaging::{Image, Micrographs, Origin, Picture};

use crate::features::number;
use crate::lab::{Lab, Ran, Row, parse_csv, real_data};
use crate::studies::those;
use crate::study::{files, ran};

/// Twelve simulated images in each of the folders `low` and `high`, and then these nodes.
fn lab(nodes: &str) -> Lab {
    let lab = Lab::new(&format!(
        "nodes:\n  raw: {{type: load, path: 'images/*/*.png', file_pattern: '{{level}}/*', target: level}}\n{nodes}"
    ));
    for at in 0..24 {
        let (volts, name) = (if at < 12 { 0 } else { 9 }, if at < 12 { "low" } else { "high" });
        lab.write(&format!("images/{name}/{at}.png"), draw(20 * volts + at % 12).to_png().unwrap());
    }
    lab
}

fn draw(number: usize) -> Image {
    let micrographs = Micrographs { size: 128, beads: 14, ..Micrographs::default() };
    let origin = Origin::Simulated { micrographs, seed: 1, number };
    Picture { origin, size: (128, 128), steps: Vec::new() }.make(|_| unreachable!()).unwrap()
}

const SMALL: &str = "  small: {type: image, input: raw, steps: [threshold, {type: resize, width: 32}]}
  parts: {type: split, input: small, parts: {test: 0.25}}
  more: {type: augment, input: parts, method: {type: flip_shift, shift: 3}, copies: 1}
  net: {type: train, input: more, task: classification, model: {type: cnn, channels: [8, 8], size: 32}, epochs: 4, batch_size: 7}
  scores: {type: evaluate, input: net}
";

/// Runs an export of `node`, and asserts that it gives from the files what the run gave.
fn assert_exported(lab: &Lab, node: &str) {
    lab.write("e.yaml", format!("{}\n  out: {{type: export, input: {node}}}", lab.read("e.yaml")));
    lab.run(&["--out", "out"]);
    let expected = lab.show(node);
    fs::remove_dir_all(lab.path(".labsweep")).unwrap();
    let call = ["predict", "out/out.lsmodel", "images/*/*.png", "--format", "csv"];
    let outputs = |row: &Row| ["id", "prediction", "p(high)"].map(|it| row[it].clone());
    let found = parse_csv(&lab.call(&call).exits(0).out);
    assert_eq!(
        Vec::from_iter(found.iter().map(outputs)),
        Vec::from_iter(expected.iter().map(outputs))
    );
}

#[test]
fn a_network_reruns_only_for_a_changed_training_image_and_is_the_same_on_any_cores() {
    let lab = lab(SMALL);
    lab.run(&["-j", "1"]);
    let before = lab.show("net");
    assert_eq!((before.len(), those(&before, "part", "test").len()), (24, 6));
    let path = |part| format!("images/{}.png", those(&before, "part", part)[0]["id"]);

    // Continued from fewer epochs on other cores, with half of the cached images lost.
    fs::remove_dir_all(lab.path(".labsweep")).unwrap();
    lab.edit("e.yaml", "epochs: 4", "epochs: 2");
    lab.run(&["-j", "3"]);
    let is_image = |it: &std::path::PathBuf| fs::read(it).unwrap().starts_with(b"\x89PNG");
    let cached: Vec<_> = files(lab.path(".labsweep")).into_iter().filter(is_image).collect();
    assert_eq!(cached.len(), 24);
    fs::remove_file(&cached[0]).unwrap();
    fs::write(&cached[1], "damaged").unwrap();
    lab.edit("e.yaml", "epochs: 2", "epochs: 4");
    lab.run(&["-j", "3"]);
    assert_eq!(lab.show("net"), before);
    lab.call(&["cache", "gc"]).exits(0);
    assert!(cached.iter().all(|it| it.exists()));

    lab.write(&path("test"), draw(50).to_png().unwrap());
    assert!(!ran(&lab.run(&[])).contains(&"net"));
    lab.write(&path("train"), draw(51).to_png().unwrap());
    assert!(ran(&lab.run(&[])).contains(&"net"));
    assert_exported(&lab, "net");
}

#[test]
fn counts_of_chains_tell_voltages_apart_and_are_exported_with_their_template() {
    let lab = lab("  beads: {type: detect, input: raw, template: bead.png}
  counts: {type: chains, input: beads, longest: 4}
  overlay: {type: plot, input: counts, most: 2}
  parts: {type: split, input: counts, parts: {test: 0.3}}
  net: {type: train, input: parts, task: classification, model: knn}
  scores: {type: evaluate, input: net}");
    lab.write("bead.png", Image::disc(5, labsweep_imaging::Objects::Dark).to_png().unwrap());
    assert_eq!(lab.show("scores")[0]["accuracy"], "1");
    for row in those(&lab.show("counts"), "target", "low") {
        let beads: f64 =
            (1..=4).map(|it| f64::from(it) * number(&row, &format!("chains_{it}"))).sum();
        assert_eq!(beads, 14.0, "{row:?}");
    }
    assert_exported(&lab, "net");
    assert_eq!(lab.read("out/overlay.svg").matches("<image").count(), 2);
    fs::remove_file(lab.path("bead.png")).unwrap();
    lab.call(&["predict", "out/out.lsmodel", "images/low/0.png"]).exits(0).says("low");
}

#[test]
fn copies_of_an_image_stay_in_one_part() {
    let lab = lab("  parts: {type: split, input: raw, folds: 4}");
    (0..6)
        .for_each(|at| lab.write(&format!("images/low/copy{at}.png"), draw(at).to_png().unwrap()));
    let rows = those(&lab.show("parts"), "part", "test");
    let fold = |id: String| those(&rows, "id", &id)[0]["fold"].clone();
    (0..6).for_each(|at| assert_eq!(fold(format!("low/{at}")), fold(format!("low/copy{at}"))));
}

#[test]
fn init_labels_images_by_their_folders() {
    let lab = lab("");
    lab.call(&["inspect", "images"])
        .exits(0)
        .says("24 images of 128 × 128 pixels")
        .says("high (12)");
    lab.call(&["init", "images"]).exits(0);
    lab.edit("experiment.yaml", "epochs: 30", "epochs: 1");
    lab.call(&["run", "experiment.yaml"]).exits(0).says("Accuracy");
}

#[test]
fn mistakes_with_images_are_named() {
    let cnn = "{type: cnn, channels: [8, 8], size: 32}";
    for (from, to, code, message) in [
        (cnn, "resnet50", 2, "timm/resnet50.a1_in1k"),
        (cnn, "{type: alexnet, weights: none.safetensors}", 2, "there is no file"),
        (cnn, "{type: alexnet, weights: alexnet.pth}", 2, "neither a `.safetensors` file nor"),
        (cnn, "{type: alexnet, weights: junk.safetensors}", 1, "no safetensors file"),
        (cnn, "mlp", 2, "cannot read images"),
        ("threshold, ", "fill-holes, ", 1, "put `threshold` before them"),
        ("type: flip_shift, shift: 3", "type: noise", 2, "gives images"),
        ("type: evaluate", "type: stack", 2, "which reads images"),
    ] {
        let lab = lab(SMALL);
        lab.write("junk.safetensors", "junk");
        lab.edit("e.yaml", from, to);
        lab.call(&["run", "e.yaml"]).exits(code).says(message);
    }
    let table = lab("");
    table.edit("e.yaml", "type: load,", "type: load, as: table,");
    table.call(&["run", "e.yaml"]).exits(1).says("is an image; write `as: images`");
    let lab = lab(SMALL);
    lab.write("images/low/3.png", &fs::read(lab.path("images/low/3.png")).unwrap()[..900]);
    lab.call(&["run", "e.yaml"]).exits(1).says("image `low/3`").says("damaged");
}

/// Serves these bodies on loopback, one for each request, and gives the address and the requests.
fn hub(bodies: Vec<Vec<u8>>) -> (String, std::thread::JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let serve = move |body: Vec<u8>| {
        let mut stream = listener.accept().unwrap().0;
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
        request[0].clone()
    };
    (address, std::thread::spawn(move || bodies.into_iter().map(serve).collect()))
}

#[test]
fn weights_are_downloaded_once_and_keyed_by_content_and_frozen_features_serve_a_whole_sweep() {
    let trained = lab(
        "  net: {type: train, input: raw, task: classification, model: {type: mobilenet-v2, weights: random, size: 64}, epochs: 1}
  out: {type: export, input: net}",
    );
    let weights = |seed: &str| {
        trained.run(&["--set", seed, "--out", "out"]);
        fs::read(trained.path("out/out.safetensors")).unwrap()
    };
    let lab = lab(
        "  frozen: {type: embed, input: raw, model: {type: mobilenet-v2, weights: lab/net, size: 64}}
  parts: {type: split, input: frozen, parts: {test: 0.25}}
  net: {type: train, input: parts, task: classification, model: {type: knn, k: $k}}
sweep: {k: [1, 2, 3]}",
    );
    let (address, server) = hub(vec![b"<html>Please log in</html>".to_vec(), weights("seed=1")]);
    let run = || {
        let mut command = lab.command(&["run", "e.yaml", "--json"]);
        Ran::from(
            command.env("HF_ENDPOINT", &address).env("HF_HOME", lab.path("home")).output().unwrap(),
        )
    };
    run().exits(2).says("`lab/net` could not be downloaded");
    let nodes = &run().exits(0).json()["nodes"];
    assert_eq!([&nodes["frozen"]["ran"], &nodes["net"]["ran"]], [1, 3]);
    assert_eq!(server.join().unwrap()[1], "GET /lab/net/resolve/main/model.safetensors HTTP/1.1");
    assert_eq!(run().exits(0).json()["ran"], 0);
    lab.write("home/labsweep/lab--net.safetensors", weights("seed=2"));
    assert_eq!(run().exits(0).json()["nodes"]["frozen"]["ran"], 1);

    lab.edit("e.yaml", "lab/net", "home/labsweep/lab--net.safetensors");
    lab.edit("e.yaml", "$k}}\nsweep: {k: [1, 2, 3]}", "3}}");
    assert_exported(&lab, "net");
    lab.edit("e.yaml", "mobilenet-v2", "resnet50");
    lab.call(&["run", "e.yaml"]).exits(1).says("they have no `conv1.weight`");
}

#[test]
fn the_examples_end_in_tables() {
    let lab = Lab::example("pearl-chains", "quick.yaml");
    lab.call(&["run", "e.yaml", "--out", "out"]).exits(0).says("Small CNN").says("Simulated data");
    for scores in ["by_chains", "by_network"] {
        assert!(number(&lab.csv(&format!("out/{scores}.csv"))[0], "r2") > 0.7, "{scores}");
    }
    assert!(lab.read("out/overlay.svg").contains("Simulated data."));

    let lab = Lab::example("pearl-chains", "paper.yaml");
    let sets = [
        "each=2",
        "epochs=1",
        "size=64",
        "resnet=random",
        "mobilenet=random",
        "particle=Yeast",
        "optimizer=SGDM",
    ];
    lab.run(&[sets.map(|set| ["--set", set]).as_flattened(), &["--out", "out"]].concat());
    assert_eq!([lab.csv("out/classical.csv").len(), lab.csv("out/deep.csv").len()], [5, 4]);
    assert!(lab.read("out/methods.md").contains("thresholded by Otsu's method"));
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn the_real_micrograph_has_25_beads_as_ten_singles_and_four_chains() {
    let folder = real_data("pearl-chains");
    let lab = Lab::new(&format!(
        "nodes:
  raw: {{type: load, path: '{0}/img1.jpg'}}
  beads: {{type: detect, input: raw, template: '{0}/img1_template.png'}}
  counts: {{type: chains, input: beads, longest: 6}}",
        folder.display()
    ));
    assert_eq!(lab.show("beads").len(), 25);
    let counts = &lab.show("counts")[0];
    assert_eq!(
        [1, 2, 3, 4, 5, 6].map(|it| number(counts, &format!("chains_{it}"))),
        [10.0, 0.0, 2.0, 1.0, 1.0, 0.0]
    );
}

#[test]
#[ignore = "needs LABSWEEP_DATA, and downloads weights"]
fn a_pretrained_backbone_counts_red_cells_better_than_the_training_mean() {
    let folder = real_data("blood-cells");
    let listed = fs::read_to_string(folder.join("test.txt")).unwrap();
    let test: Vec<_> = listed.split_whitespace().map(|it| format!("{it}.jpg")).collect();
    let lab = Lab::new(&format!(
        "sweep: {{model: {{cases: {{Ridge: {{type: linear, method: ridge, alpha: 1000}}, Mean: baseline}}}}}}
nodes:
  raw: {{type: load, path: '{0}/JPEGImages/*.jpg', join: '{0}/derived/counts.csv', target: RBC}}
  frozen: {{type: embed, input: raw, model: {{type: mobilenet-v2, weights: timm/mobilenetv2_100.ra_in1k}}}}
  parts: {{type: split, input: frozen, where: {{file: {test:?}}}}}
  scaled: {{type: normalize, input: parts, per: feature}}
  net: {{type: train, input: scaled, task: regression, model: $model}}
  scores: {{type: evaluate, input: net}}",
        folder.display()
    ));
    let scores = lab.show("scores");
    println!("{scores:?}");
    assert_eq!(scores[0]["n"], "72");
    assert!(number(&scores[0], "rmse") < number(&scores[1], "rmse"));
}
