//! Lays named arrays side by side as one table: the main one, and those of as many rows.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use crate::read::cell::{Cell, Row, listed};
use crate::read::heading::{Heading, Kind, fold};

pub enum Entries {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    /// With the reason.
    Unreadable(&'static str),
}

pub struct Array {
    pub name: String,
    pub shape: Vec<usize>,
    /// With the last index changing fastest.
    pub entries: Entries,
}

impl Array {
    pub fn new(name: &str, shape: &[usize], entries: Entries) -> Self {
        Self { name: name.to_owned(), shape: shape.to_vec(), entries }
    }

    /// From entries whose first index changes fastest, as in MATLAB and Fortran.
    pub fn by_columns(name: &str, shape: &[usize], entries: Entries) -> Result<Self> {
        let mut array = Self::new(name, &shape.iter().rev().copied().collect::<Vec<_>>(), entries);
        array.check()?;
        array.transpose(&(0..shape.len()).rev().collect::<Vec<_>>());
        Ok(array)
    }

    fn len(&self) -> usize {
        match &self.entries {
            Entries::Numbers(numbers) => numbers.len(),
            Entries::Texts(texts) => texts.len(),
            Entries::Unreadable(_) => 0,
        }
    }

    fn check(&self) -> Result<()> {
        let size = self.shape.iter().try_fold(1usize, |size, length| size.checked_mul(*length));
        ensure!(
            size == Some(self.len()) || self.len() == 0,
            "the array `{}` is damaged",
            self.name
        );
        Ok(())
    }

    /// Puts the dimensions in this order.
    fn transpose(&mut self, order: &[usize]) {
        let stride = |&at: &usize| self.shape[at + 1..].iter().product();
        let (count, shape) =
            (self.len(), order.iter().map(|&at| self.shape[at]).collect::<Vec<_>>());
        if count > 0 {
            let strides: Vec<usize> = order.iter().map(stride).collect();
            let source = |mut at: usize| {
                let piece = |(length, stride): (&usize, &usize)| {
                    let index = at % length;
                    at /= length;
                    index * stride
                };
                shape.iter().zip(&strides).rev().map(piece).sum::<usize>()
            };
            match &mut self.entries {
                Entries::Numbers(old) => *old = (0..count).map(|at| old[source(at)]).collect(),
                Entries::Texts(old) => {
                    *old = (0..count).map(|at| std::mem::take(&mut old[source(at)])).collect()
                }
                Entries::Unreadable(_) => {}
            }
        }
        self.shape = shape;
    }

    fn is_vector(&self) -> bool {
        self.shape.iter().filter(|length| **length != 1).count() <= 1
    }

    fn cell(&self, at: usize) -> Cell {
        match &self.entries {
            Entries::Numbers(numbers) => Cell::Number(numbers[at]),
            Entries::Texts(texts) => Cell::new(&texts[at]),
            Entries::Unreadable(_) => Cell::new(""),
        }
    }

    fn describe(&self) -> String {
        let shape: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        match self.entries {
            Entries::Unreadable(reason) => format!("{} (not read: {reason})", self.name),
            _ if shape.is_empty() => self.name.clone(),
            _ => format!("{} ({})", self.name, shape.join(" × ")),
        }
    }
}

pub struct Arrays {
    /// Those with an entry, or a row of entries, for each row of the table.
    arrays: Vec<Array>,
    pub rows: usize,
    /// The columns of the main array, unless all arrays are vectors.
    pub main: Option<Range<usize>>,
    /// Vectors with an entry for each step along a row of the main array, such as its wavelengths.
    pub across: Vec<(String, Vec<Cell>)>,
    /// How many neighbouring columns make one step, in an array of three dimensions.
    pub depth: usize,
    /// Every array of the file, with its shape.
    pub contents: Vec<String>,
}

impl Arrays {
    pub fn new(mut all: Vec<Array>, variable: Option<&str>) -> Result<Self> {
        all.iter().try_for_each(Array::check)?;
        let contents: Vec<_> = all.iter().map(Array::describe).collect();
        let known = || if contents.is_empty() { "nothing".to_owned() } else { contents.join(", ") };
        all.retain(|array| array.len() > 0);
        let named = |name| {
            let alike = || all.iter().position(|it| fold(&it.name) == fold(name));
            all.iter().position(|it| it.name == name).or_else(alike)
        };
        let size = |&at: &usize| (all[at].len(), matches!(all[at].entries, Entries::Numbers(_)));
        let main = match variable {
            Some(name) => named(name).with_context(|| {
                format!("there is no array `{name}` to read; it holds {}", known())
            })?,
            None => (0..all.len())
                .rev()
                .max_by_key(size)
                .with_context(|| format!("there is no array to read; it holds {}", known()))?,
        };
        let (mut rows, mut steps, mut depth) = (all[main].len(), 0, 1);
        if !all[main].is_vector() {
            let matrices =
                || all.iter().filter(|it| !it.is_vector() && it.len() * 10 > all[main].len());
            if variable.is_none() && matrices().count() > 1 {
                bail!(
                    "several arrays hold data; write `variable:` with one of {}",
                    listed(matrices().map(|it| &it.name))
                );
            }
            all[..=main].rotate_right(1);
            // Both orders are in use for series with channels, and the longer way is the time.
            if matches!(all[0].shape[..], [_, channels, steps] if channels < steps) {
                all[0].transpose(&[0, 2, 1]);
            }
            (rows, steps, depth) = match all[0].shape[..] {
                [rows, steps] => (rows, steps, 1),
                [rows, steps, depth] => (rows, steps, depth),
                _ => bail!("{} has more than three dimensions", all[0].describe()),
            };
        }
        let across = all.iter().filter(|it| it.is_vector() && it.len() == steps);
        let across = across
            .map(|it| (it.name.clone(), (0..steps).map(|at| it.cell(at)).collect()))
            .collect();
        all.retain(|it| if it.is_vector() { it.len() == rows } else { it.shape[0] == rows });
        let main = (steps > 0).then_some(0..steps * depth);
        Ok(Self { arrays: all, rows, main, across, depth, contents })
    }

    /// The columns of a matrix `X` are `X 1`, `X 2` and so on.
    pub fn headings(&self) -> Vec<Heading> {
        let mut headings = Vec::new();
        for array in &self.arrays {
            for column in 1..=array.len() / self.rows {
                let over = (!array.is_vector()).then(|| array.name.clone());
                let title =
                    over.as_ref().map_or(array.name.clone(), |name| format!("{name} {column}"));
                headings
                    .push(Heading { over, ..Heading::new(&title, headings.len(), Kind::Numbers) });
            }
        }
        headings
    }

    pub fn row(&self, row: usize) -> Row {
        let mut cells =
            Vec::with_capacity(self.main.as_ref().map_or(0, Range::len) + self.arrays.len());
        for array in &self.arrays {
            let width = array.len() / self.rows;
            cells.extend((row * width..(row + 1) * width).map(|at| array.cell(at)));
        }
        Row { line: row + 1, cells }
    }
}

/// Whole numbers, as text if they are too long to keep their digits otherwise.
pub fn integers<T: Copy + Into<i128>>(numbers: &[T]) -> Entries {
    let wide = numbers.iter().map(|&number| number.into());
    match wide.clone().all(|number: i128| number.abs() <= 1 << 53) {
        true => Entries::Numbers(wide.map(|number| number as i64 as f64).collect()),
        false => Entries::Texts(wide.map(|number| number.to_string()).collect()),
    }
}

pub fn widened<T: Copy + Into<f64>>(numbers: &[T]) -> Entries {
    Entries::Numbers(numbers.iter().map(|&number| number.into()).collect())
}
