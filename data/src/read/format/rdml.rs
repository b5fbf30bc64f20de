//! Reads the amplification or melting curves of an RDML file, the exchange format of qPCR.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use roxmltree::{Document, Node};

use super::arrays::{Array, Entries};
use super::lines::decode;
use crate::read::Column;

const DESCRIBED: [&str; 8] =
    ["experiment", "run", "well", "sample", "type", "quantity", "target", "cq"];
const MOST_VALUES: usize = 1 << 28;

/// Gives a row of `fluorescence` for each target in each well, and what is known about it.
pub fn read(bytes: Vec<u8>, sheet: Option<&Column>) -> Result<Vec<Array>> {
    let (point, axis, along) = match sheet.map(Column::to_string).as_deref() {
        None | Some("amplification") => ("adp", "cyc", "cycle"),
        Some("melting") => ("mdp", "tmp", "temperature (°C)"),
        Some(other) => bail!("there is no sheet `{other}`; write `amplification` or `melting`"),
    };
    let xml = if bytes.starts_with(b"PK") { unpack(&bytes) } else { Ok(bytes) };
    let xml = xml.context("the RDML file is damaged or incomplete")?;
    let xml = decode(&xml);
    let document = Document::parse(&xml).context("the RDML file is damaged or incomplete")?;
    let root = document.root_element();
    let samples: HashMap<_, _> =
        children(root, "sample").map(|sample| (id(sample), sample)).collect();
    let (mut described, mut curves) = (Vec::new(), Vec::new());
    let runs = children(root, "experiment").flat_map(|experiment| children(experiment, "run"));
    for (run, react) in runs.flat_map(|run| children(run, "react").map(move |react| (run, react))) {
        let name = children(react, "sample").next().map_or("", id);
        let about =
            |path: &[&'static str]| samples.get(name).map_or("", |sample| text(*sample, path));
        for data in children(react, "data").filter(|data| children(*data, point).next().is_some()) {
            let read = |point| {
                let number = |name| text(point, &[name]).parse::<f64>().ok();
                number(axis).filter(|it| it.is_finite()).zip(number("fluor"))
            };
            let curve: Option<Vec<_>> = children(data, point).map(read).collect();
            let well = well(run, id(react));
            curves.push(curve.with_context(|| format!("a point of well {well} is not a number"))?);
            described.push(
                [
                    run.parent().map_or("", id),
                    id(run),
                    &well,
                    name,
                    about(&["type"]),
                    about(&["quantity", "value"]),
                    children(data, "tar").next().map_or("", id),
                    // The standard writes -1 where no value was found.
                    Some(text(data, &["cq"])).filter(|cq| !cq.starts_with('-')).unwrap_or(""),
                ]
                .map(str::to_owned),
            );
        }
    }
    ensure!(
        !curves.is_empty(),
        "it holds no curves over {along}; `sheet` is `amplification` or `melting`"
    );

    let mut steps: Vec<_> = curves.iter().flatten().map(|point| point.0).collect();
    steps.sort_by(f64::total_cmp);
    steps.dedup();
    ensure!(curves.len() * steps.len() <= MOST_VALUES, "its curves share too few of their steps");
    let mut values = vec![f64::NAN; curves.len() * steps.len()];
    for (row, curve) in values.chunks_mut(steps.len()).zip(&curves) {
        for (step, value) in curve {
            let slot = &mut row[steps.partition_point(|known| known < step)];
            ensure!(slot.is_nan(), "a curve has two points at {along} {step}");
            *slot = *value;
        }
    }
    let mut arrays = vec![
        Array::new("fluorescence", &[curves.len(), steps.len()], Entries::Numbers(values)),
        Array::new(along, &[steps.len()], Entries::Numbers(steps)),
    ];
    let column = |at: usize| Entries::Texts(described.iter().map(|row| row[at].clone()).collect());
    arrays.extend(
        DESCRIBED
            .iter()
            .enumerate()
            .map(|(at, name)| Array::new(name, &[curves.len()], column(at))),
    );
    Ok(arrays)
}

/// The standard names the member `rdml_data.xml`, but some instruments do not.
fn unpack(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let any =
        || archive.file_names().position(|name| name.is_ok_and(|name| name.ends_with(".xml")));
    let at = archive.index_for_name("rdml_data.xml").or_else(any).context("it holds no XML")?;
    let mut xml = Vec::new();
    archive.by_index(at)?.read_to_end(&mut xml)?;
    Ok(xml)
}

fn children<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn id<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute("id").unwrap_or_default()
}

fn text<'a>(node: Node<'a, 'a>, path: &[&'static str]) -> &'a str {
    let found = path.iter().try_fold(node, |node, name| children(node, name).next());
    found.and_then(|node| node.text()).unwrap_or_default().trim()
}

/// Wells are counted along the rows of the plate, and are named `B3` if its size is stated.
fn well(run: Node, id: &str) -> String {
    let columns = text(run, &["pcrFormat", "columns"]).parse::<usize>().ok().filter(|it| *it > 1);
    let at = id.parse::<usize>().ok().and_then(|id| id.checked_sub(1));
    let named = at.zip(columns).and_then(|(at, columns)| {
        Some(format!("{}{}", ('A'..='Z').nth(at / columns)?, at % columns + 1))
    });
    named.unwrap_or_else(|| id.to_owned())
}
