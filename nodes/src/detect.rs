//! The `detect` node.

use anyhow::{Context as _, Result};
use labsweep_data::Channel;
use labsweep_engine::{
    Artifact, Check, Context, Cost, Facts, Kind, Node, Output, Report, Rows, Wanted,
};
use labsweep_features::Matrix;
use labsweep_imaging::{Correlation, Image, Objects, Search};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::DETECTED;
use crate::value::dataset::Ids;
use crate::value::pictures::{self, Finds, Found, Pictures};
use crate::value::{Stored, features};

/// The key that names the template's file, and the blob that keeps it for an exported model.
const TEMPLATE: &str = "template";

/// Finds the beads or cells in each image that look like a template, and gives a table of their number.
///
/// `show` lists each one, a `plot` draws them on their images, and `chains` links them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Detect {
    /// An image of one bead, cut out closely. Its radius is taken as (width + height) / 4.
    template: Template,
    #[serde(flatten)]
    search: Search,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum Template {
    File(String),
    Disc {
        /// In place of a file, a plain disc of this radius in pixels.
        #[schemars(range(min = 2, max = 1000))]
        radius: usize,
        /// How it stands out.
        #[serde(default)]
        objects: Objects,
    },
}

impl Detect {
    fn template(&self, task: &Context) -> Result<Image> {
        match (&self.template, task.files(TEMPLATE).first()) {
            (&Template::Disc { radius, objects }, _) => Ok(Image::disc(radius, objects)),
            (_, Some(file)) => Image::decode(&std::fs::read(&file.path)?)
                .with_context(|| file.path.display().to_string()),
            (_, None) => Image::decode(&task.read(task.fitted(), TEMPLATE)?),
        }
    }
}

impl Node for Detect {
    fn identity() -> (&'static str, u32) {
        ("detect", 1)
    }

    fn files(&self) -> Vec<Wanted> {
        let Template::File(path) = &self.template else { return Vec::new() };
        vec![Wanted { role: TEMPLATE.to_owned(), patterns: vec![path.clone()], side: true }]
    }

    fn check(&self, check: &mut Check) -> Facts {
        if self.search.method == Correlation::Plain && self.search.threshold.is_none() {
            let hint = "add one such as `threshold: 0.95`, and check it in a `plot`";
            check.refuse(
                "method",
                "with `plain`, the background scores high too, so it needs a threshold",
                hint,
            );
        }
        check.input(&[Kind::Images]).giving(Kind::Table).with(DETECTED, check.name())
    }

    fn cost(&self, task: &Context) -> Result<Cost> {
        pictures::cost(task, 4 * self.search.scales.len())
    }

    fn keep(&self, output: &Artifact, task: &Context) -> Result<Artifact> {
        Ok(Artifact::default().with(TEMPLATE, task.read(output, TEMPLATE)?.into_owned()))
    }

    fn run(&self, task: &Context) -> Result<Output> {
        let (all, template) = (Pictures::read(task, task.input())?, self.template(task)?);
        let find = |image| {
            Ok(Found {
                beads: self.search.find(
                    image,
                    &template,
                    matches!(self.template, Template::Disc { .. }),
                )?,
                ..Found::default()
            })
        };
        let finds = pictures::each(task, &all.0, find)?;
        let counts: Vec<_> = finds.iter().map(|it| it.beads.len() as f64).collect();
        let (total, empty) =
            (counts.iter().sum::<f64>(), counts.iter().filter(|it| **it == 0.0).count());
        let none = if empty > 0 { format!(", and none in {empty} of them") } else { String::new() };
        let notes = vec![format!("found {total} matches in {} images{none}", counts.len())];
        let table = features::table(
            task,
            vec![Channel::named("beads")],
            Matrix { values: counts, width: 1 },
        );
        let value = Finds(finds).onto(all.onto(table)).with(TEMPLATE, template.to_png()?);
        Ok(Output { value, report: Report { notes, ..Report::default() } })
    }

    fn show(&self, output: &Artifact, task: &Context) -> Result<Option<Report>> {
        let mut rows = Rows::new(["id", "x", "y", "radius", "score"]);
        for (id, found) in Ids::read(task, output)?.0.iter().zip(Finds::read(task, output)?.0) {
            for bead in found.beads {
                let numbers = [bead.x, bead.y, bead.radius, bead.score].map(|it| it.to_string());
                rows.push([id].into_iter().chain(&numbers));
            }
        }
        Ok(Some(rows.into()))
    }
}
