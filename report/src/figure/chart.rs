//! What all kinds of figure share: axes become series, panels and separate figures.

use super::{COLUMN_WIDTHS, Entry, Figure, Glyph, Panel, Style};
use crate::grid::{Facet, Grid, Key};
use crate::swept::Runs;
use crate::table::Mark;
use crate::{Error, Labels, Result, Selection, SpreadKind};

const MOST_SERIES: usize = 30;
const MOST_PANELS: usize = 48;
const MOST_FIGURES: usize = 60;

/// How to lay results out as figures. An axis that varies and has no place gives a figure per value.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Chart {
    /// The axes along x and y, for the kinds of figure that have them.
    pub x: Option<String>,
    pub y: Option<String>,
    /// The first sets the colour, and the others the dashes and markers.
    pub series: Vec<String>,
    pub panels: Vec<String>,
    /// How many panels stand side by side.
    pub columns: Option<usize>,
    pub selection: Selection,
    pub labels: Labels,
    pub spread: SpreadKind,
    pub x_title: Option<String>,
    pub y_title: Option<String>,
    pub x_range: Option<(f64, f64)>,
    /// In a heat map, the range of the shades.
    pub y_range: Option<(f64, f64)>,
    pub x_log: Option<bool>,
    pub y_log: Option<bool>,
    /// Lets each panel cover its own range.
    pub own_scales: bool,
    /// In millimetres. By default one column of a journal for one panel, and two for more.
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub caption: Option<String>,
    /// Leaves out the small print, apart from warnings.
    pub no_notes: bool,
}

/// The warnings that a cell carries.
pub(super) trait Marked {
    fn has(&self, mark: Mark) -> bool;
}

impl<T> Marked for Runs<'_, T> {
    fn has(&self, mark: Mark) -> bool {
        self.iter().any(|run| if mark == Mark::Leakage { run.leakage } else { run.simulated })
    }
}

/// The dimensions in each role.
pub(super) struct Roles {
    /// Those that a series runs along.
    pub inner: Vec<usize>,
    pub series: Vec<usize>,
    pub panels: Vec<usize>,
}

impl Roles {
    pub fn all(&self) -> Vec<usize> {
        [&self.inner[..], &self.series, &self.panels].concat()
    }
}

/// The cells of one panel that share a style.
pub(super) struct Series<'g, C> {
    pub name: String,
    pub style: Style,
    /// Its place among all the series of the figure, and their number.
    pub place: (usize, usize),
    pub cells: Vec<(&'g Key, &'g C)>,
}

impl<C: Marked> Series<'_, C> {
    /// Its name and any `detail` in the legend, with a dagger if it leaks.
    pub fn enter(&self, panel: &mut Panel, glyph: Glyph, detail: &str) {
        let leaks = self.cells.iter().all(|cell| cell.1.has(Mark::Leakage));
        let text = match (self.name.is_empty(), detail.is_empty()) {
            (true, true) => return,
            (false, false) => format!("{}: {detail}", self.name),
            _ => format!("{}{detail}", self.name),
        };
        panel.legend.push(Entry {
            text: text + if leaks { "†" } else { "" },
            style: self.style,
            glyph,
        });
    }
}

impl Chart {
    pub(super) fn placed(&self) -> Vec<&String> {
        self.x.iter().chain(&self.y).chain(&self.series).chain(&self.panels).collect()
    }

    pub(super) fn roles<C>(&self, grid: &Grid<C>, inner: Vec<usize>) -> Result<Roles> {
        Ok(Roles { inner, series: grid.place(&self.series)?, panels: grid.place(&self.panels)? })
    }

    /// `draw` makes a panel of its series, and `finish` adds notes, to which warnings are added.
    pub(super) fn compose<'g, C: Marked>(
        &self,
        grid: &'g Grid<C>,
        roles: &Roles,
        draw: impl Fn(&Facet<'g, C>, &[Series<'g, C>]) -> Result<Panel>,
        finish: impl Fn(&Facet<'g, C>, &mut Figure),
    ) -> Result<Vec<Figure>> {
        let facets = grid.facets(&roles.all());
        refuse_many(grid, facets.len(), MOST_FIGURES, "figures", &grid.unplaced(&roles.all()))?;
        let figure = |facet: &Facet<'g, C>| {
            let (keys, shares) = (facet.keys(&roles.series), facet.divide(&roles.panels));
            refuse_many(grid, keys.len(), MOST_SERIES, "series", &roles.series)?;
            refuse_many(grid, shares.len(), MOST_PANELS, "panels", &roles.panels)?;
            let styles = styles(&keys);
            let panels = shares.iter().map(|share| {
                let series = share.groups(&roles.series).into_iter().map(|(key, cells)| {
                    let at = keys.binary_search(&key).unwrap_or_default();
                    let name = grid.phrase(cells[0].0, &roles.series);
                    Series { name, style: styles[at], place: (at, keys.len()), cells }
                });
                let mut panel = draw(facet, &series.collect::<Vec<_>>())?;
                let named = share.at.iter().filter(|at| grid.dimensions[at.0].name != "metric");
                let title = named.map(|&(d, at)| grid.dimensions[d].phrase(at));
                panel.title = title.collect::<Vec<_>>().join(", ");
                let leaks = |it: &Facet<C>| it.cells.iter().all(|cell| cell.1.has(Mark::Leakage));
                if !panel.title.is_empty() && leaks(share) && !leaks(facet) {
                    panel.title.push(Mark::Leakage.symbol());
                }
                Ok(self.adjust(panel))
            });
            let panels = panels.collect::<Result<Vec<_>>>()?;
            let columns = self.columns(facet, roles, panels.len());
            let mut figure = Figure {
                scope: grid.scope(facet),
                caption: self.caption.clone(),
                width: self.width.unwrap_or(COLUMN_WIDTHS[if columns == 1 { 0 } else { 2 }]),
                height: self.height,
                own_scales: self.own_scales,
                panels,
                columns,
                ..Figure::default()
            };
            finish(facet, &mut figure);
            let is_warning =
                |note: &String| note.starts_with(['*']) || note.starts_with("Left out");
            figure.notes.retain(|note| !self.no_notes || is_warning(note));
            figure.notes.splice(0..0, warnings(facet));
            Ok(figure)
        };
        facets.iter().map(figure).collect()
    }

    /// With two axes or more in `panels`, the last runs across.
    fn columns<C>(&self, facet: &Facet<C>, roles: &Roles, panels: usize) -> usize {
        let across = match roles.panels[..] {
            [_, .., last] => facet.keys(&[last]).iter().filter(|key| key[0].is_some()).count(),
            _ => 0,
        };
        let is_narrow = self.width.is_some_and(|width| width < COLUMN_WIDTHS[1]);
        let usual = match panels {
            _ if (2..=4).contains(&across) => across,
            ..=3 if is_narrow => 1,
            _ if is_narrow => 2,
            4 => 2,
            10.. => 4,
            _ => 3,
        };
        self.columns.unwrap_or(usual).clamp(1, panels)
    }

    fn adjust(&self, mut panel: Panel) -> Panel {
        let wishes = [
            (&mut panel.x, &self.x_title, self.x_range, self.x_log),
            (&mut panel.y, &self.y_title, self.y_range, self.y_log),
        ];
        for (scale, title, range, log) in wishes {
            scale.title = title.clone().unwrap_or(std::mem::take(&mut scale.title));
            scale.log = log.unwrap_or(scale.log);
            scale.range = range.or(scale.range).filter(|range| range.0 > 0.0 || !scale.log);
        }
        panel
    }
}

/// The first dimension of the keys picks the colour, and the others together the dash and marker.
fn styles(keys: &[Key]) -> Vec<Style> {
    let distinct = |piece: fn(&Key) -> &[Option<usize>]| {
        let pieces: std::collections::BTreeSet<_> = keys.iter().map(piece).collect();
        keys.iter()
            .map(|key| (pieces.range(..piece(key)).count(), pieces.len()))
            .collect::<Vec<_>>()
    };
    let colours = distinct(|key| &key[..key.len().min(1)]);
    let dashes = distinct(|key| &key[key.len().min(1)..]);
    let style = |((colour, count), (dash, _)): (_, (usize, usize))| {
        let style = Style::series(colour, count);
        Style { dash, marker: style.marker + dash / 2, ..style }
    };
    colours.into_iter().zip(dashes).map(style).collect()
}

fn warnings<C: Marked>(facet: &Facet<C>) -> Vec<String> {
    let count = |mark| facet.cells.iter().filter(|cell| cell.1.has(mark)).count();
    let mut warnings = Vec::new();
    match count(Mark::Simulated) {
        0 => {}
        all if all == facet.cells.len() => warnings.push(Mark::Simulated.meaning().into()),
        _ => warnings.push("Partly simulated data.".into()),
    }
    if count(Mark::Leakage) > 0 {
        warnings.push(format!("{} {}", Mark::Leakage.symbol(), Mark::Leakage.meaning()));
    }
    warnings
}

fn refuse_many<C>(
    grid: &Grid<C>,
    count: usize,
    most: usize,
    what: &str,
    by: &[usize],
) -> Result<()> {
    if count <= most {
        return Ok(());
    }
    let names: Vec<_> = by.iter().map(|&d| format!("`{}`", grid.dimensions[d].name)).collect();
    Err(Error::new(format!("{} would give {count} {what}; the limit is {most}", names.join(", ")))
        .hint("fix some of these with `where`, or share them between `series` and `panels`"))
}
