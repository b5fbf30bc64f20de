//! What the nodes for images did, in a sentence each.

use serde_json::Value;

use super::Settings;
use super::settings::{list, word};

pub(super) fn describe(kind: &str, it: &Settings) -> String {
    let say = |path| it.say(path).unwrap_or_default();
    match kind {
        "image" => {
            let all = |steps: &&Value| {
                Some(list(&Vec::from_iter(steps.as_array()?.iter().map(step)), "and"))
            };
            let orders: Vec<_> = it.values("/steps").iter().filter_map(all).collect();
            format!("Each image was {}.", orders.join(", or "))
        }
        "detect" => format!(
            "Beads were found by {} normalised cross-correlation with a template at the scales {}, with a least score of {}.",
            say("/method"),
            say("/scales").replace(['[', ']'], ""),
            it.say("/threshold").unwrap_or(labsweep_imaging::Search::USUAL_THRESHOLD.to_string())
        ),
        "chains" => format!(
            "Beads were linked into chains across gaps of under {} radii and turns of at most {}°, and the chains of each length up to {} were counted.",
            say("/gap"),
            say("/bend"),
            say("/longest")
        ),
        _ => {
            let networks: Vec<_> = it.by("/model/type").iter().map(network).collect();
            format!(
                "Each image was described by the features of a frozen {}.",
                list(&networks, "or")
            )
        }
    }
}

fn step(step: &Value) -> String {
    let element = || format!("({}, radius {})", word(&step["shape"]), word(&step["radius"]));
    match step["type"].as_str().unwrap_or_default() {
        "grey" => "turned grey".into(),
        "stretch" => "stretched in contrast".into(),
        "threshold" if step["at"].is_null() => "thresholded by Otsu's method".into(),
        "threshold" => format!("thresholded at {}", word(&step["at"])),
        "fill-holes" => "filled".into(),
        "clear-border" => "cleared of objects on its border".into(),
        "resize" => {
            let height = if step["height"].is_null() { &step["width"] } else { &step["height"] };
            format!("resized to {} × {} pixels", word(&step["width"]), word(height))
        }
        verb => format!("{}ed {}", verb.trim_end_matches('e'), element()),
    }
}

pub(super) fn network((name, it): (&&str, &Settings)) -> String {
    let known = [
        ("alexnet", "AlexNet"),
        ("resnet50", "ResNet-50"),
        ("mobilenet-v2", "MobileNetV2"),
        ("googlenet", "GoogLeNet"),
    ];
    let size = it.say("/model/size").unwrap_or_default();
    let starts = [("", "pretrained"), ("random", "random")]
        .into_iter()
        .filter(|start| it.is("/model/weights", start.0));
    match known.iter().find(|known| known.0 == *name) {
        Some((_, name)) => format!(
            "{name} ({} weights, {size} pixels a side)",
            list(&Vec::from_iter(starts.map(|it| it.1.into())), "or")
        ),
        None => format!(
            "convolutional networks ({} channels, {size} pixels a side)",
            it.say("/model/channels").unwrap_or_default()
        ),
    }
}
