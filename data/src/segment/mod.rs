//! Cutting recordings into segments: at listed steps, at detected steps, or into windows.

mod detect;
mod steps;

use std::ops::Range;

use anyhow::{Result, ensure};

pub use detect::{Detection, Direction};
pub(crate) use steps::with_ends;
pub use steps::{Step, read_steps};

use crate::{Dataset, Grid, Source, Targets};

/// Where the steps of each recording come from.
pub enum Boundaries<'a> {
    /// The whole recording is one step.
    None,
    Listed(&'a [Step]),
    Detected(&'a Detection),
}

pub struct Segmentation<'a> {
    pub boundaries: Boundaries<'a>,
    /// The time left out at the start of each step.
    pub skip: f64,
    /// The points in each window and between their starts, to cut each step further.
    pub windows: Option<(usize, usize)>,
}

/// Some points of one recording.
pub struct Piece {
    pub recording: usize,
    pub points: Range<usize>,
    /// Without one, it keeps its recording's target.
    pub label: Option<String>,
}

impl Segmentation<'_> {
    /// The pieces of every recording in turn, and notes on what was left out.
    pub fn pieces(&self, data: &Dataset) -> Result<(Vec<Piece>, Vec<String>)> {
        let (mut pieces, mut notes, mut short) = (Vec::new(), Vec::new(), 0);
        let listed = match self.boundaries {
            Boundaries::Listed(steps) => steps::of_each(steps, data, &mut notes)?,
            _ => Vec::new(),
        };
        for (recording, id) in data.ids.iter().enumerate() {
            let times = &data.times.grids[recording].0;
            ensure!(times.is_sorted(), "the times of `{id}` go backwards, so it cannot be cut");
            let (first, last) = (times[0], times[times.len() - 1]);
            let steps = match self.boundaries {
                Boundaries::None => vec![Step::from(first)],
                Boundaries::Listed(_) => listed[recording].clone(),
                Boundaries::Detected(detection) => detection.steps(data, recording)?,
            };
            for (step, end) in steps::with_ends(&steps) {
                let position = |bound: f64| times.partition_point(|&time| time < bound);
                let points = position(step.start + self.skip)..position(end);
                ensure!(
                    !points.is_empty(),
                    "the step of `{id}` that starts at {} holds no points: the recording runs \
                     from {first} to {last}. Are both in the same unit?",
                    step.start
                );
                let (length, stride) = self.windows.unwrap_or((points.len(), 1));
                short += usize::from(points.len() < length);
                let starts =
                    (points.start..(points.end + 1).saturating_sub(length)).step_by(stride);
                let label = || step.label.clone();
                pieces.extend(starts.map(|at| Piece {
                    recording,
                    points: at..at + length,
                    label: label(),
                }));
            }
        }
        ensure!(!pieces.is_empty(), "`length` is more points than any recording or step has");
        if short > 0 {
            notes.push(format!(
                "{short} recordings or steps are shorter than one window, and give none"
            ));
        }
        Ok((pieces, notes))
    }
}

/// A sample for each piece, with the id `recording#1` and so on. Its times start from 0.
pub fn cut(data: &Dataset, pieces: &[Piece]) -> Dataset {
    let width = data.values.width();
    let parents: Vec<_> = pieces.iter().map(|piece| piece.recording).collect();
    let numbers = pieces.iter().map(|Piece { recording, points, .. }| {
        data.values.numbers[*recording][points.start * width..points.end * width].iter().copied()
    });
    let mut segments = data.derive(&parents, numbers.collect());
    let times = |piece: &Piece| &data.times.grids[piece.recording].0[piece.points.clone()];
    let from_zero = |times: &[f64]| Grid(times.iter().map(|time| time - times[0]).collect());
    segments.times.grids = pieces.iter().map(times).map(from_zero).collect();

    let mut number = 0;
    for (at, piece) in pieces.iter().enumerate() {
        number = if at > 0 && parents[at - 1] == parents[at] { number + 1 } else { 1 };
        segments.ids[at] += &format!("#{number}");
        let (zero, times) = (data.times.grids[piece.recording].0[0], times(piece));
        for source in segments.lineage.sources.get_mut(at) {
            let original = |time: f64| source.start + (time - zero);
            let (start, end) = (original(times[0]), original(times[times.len() - 1]));
            *source = Source { start, end, ..*source };
        }
    }
    if pieces.iter().any(|piece| piece.label.is_some()) {
        let inherited = segments.targets.texts();
        let label =
            |(at, piece): (usize, &Piece)| piece.label.as_ref().unwrap_or(&inherited[at]).clone();
        segments.targets =
            Targets::from_texts("label", &pieces.iter().enumerate().map(label).collect());
    }
    let recordings = || parents.iter().map(|&parent| data.ids[parent].clone()).collect();
    segments.metadata.entry("recording".to_owned()).or_insert_with(recordings);
    segments
}
