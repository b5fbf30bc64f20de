//! Reads the columns of a Parquet file. A column of lists is a matrix.

use anyhow::{Context, Result, ensure};
use parquet::basic::{LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use super::arrays::{Array, Entries};
use super::{clock, moment};
use crate::read::cell::Cell;

pub fn read(file: std::fs::File) -> Result<Vec<Array>> {
    let read = || {
        let reader = SerializedFileReader::new(file)?;
        let columns = reader.metadata().file_metadata().schema_descr().columns();
        let rows = reader.metadata().file_metadata().num_rows() as usize;
        let read = |(at, column)| {
            let mut values = Values { column, cells: Vec::new(), starts: Vec::new() };
            for group in 0..reader.num_row_groups() {
                values.read(reader.get_row_group(group)?.get_column_reader(at)?)?;
            }
            values.array(rows)
        };
        columns.iter().enumerate().map(read).collect::<Result<_>>()
    };
    read().context("the Parquet file is damaged or incomplete")
}

struct Values<'a> {
    column: &'a ColumnDescPtr,
    cells: Vec<Cell>,
    /// In a column of lists, where each row's list starts.
    starts: Vec<usize>,
}

impl Values<'_> {
    fn read(&mut self, reader: ColumnReader) -> Result<()> {
        let column = self.column;
        let nanos = matches!(column.logical_type_ref(), Some(LogicalType::Timestamp(it)) if it.unit == TimeUnit::NANOS);
        match reader {
            ColumnReader::BoolColumnReader(it) => self.take(it, |it| Ok(Field::Bool(it))),
            ColumnReader::FloatColumnReader(it) => self.take(it, |it| Ok(Field::Float(it))),
            ColumnReader::DoubleColumnReader(it) => self.take(it, |it| Ok(Field::Double(it))),
            ColumnReader::Int32ColumnReader(it) => {
                self.take(it, |it| Ok(Field::convert_int32(column, it)))
            }
            ColumnReader::Int64ColumnReader(it) if nanos => {
                self.take(it, |it| Ok(Field::TimestampMicros(it / 1000)))
            }
            ColumnReader::Int64ColumnReader(it) => {
                self.take(it, |it| Ok(Field::convert_int64(column, it)))
            }
            ColumnReader::Int96ColumnReader(it) => {
                self.take(it, |it| Ok(Field::convert_int96(column, it)))
            }
            ColumnReader::ByteArrayColumnReader(it) => {
                self.take(it, |it| Ok(Field::convert_byte_array(column, it)?))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                self.take(it, |it| Ok(Field::convert_byte_array(column, it.into())?))
            }
        }
    }

    fn take<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        field: impl Fn(T::T) -> Result<Field>,
    ) -> Result<()> {
        let present = self.column.max_def_level();
        loop {
            let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
            let (_, _, levels) =
                reader.read_records(8192, Some(&mut defined), Some(&mut repeated), &mut values)?;
            if levels == 0 {
                return Ok(());
            }
            let mut values = values.into_iter();
            for at in 0..levels {
                self.starts
                    .extend(repeated.get(at).filter(|it| **it == 0).map(|_| self.cells.len()));
                let value = defined
                    .get(at)
                    .is_none_or(|it| *it == present)
                    .then(|| values.next())
                    .flatten();
                self.cells.push(cell(value.map_or(Ok(Field::Null), &field)?));
            }
        }
    }

    fn array(mut self, rows: usize) -> Result<Array> {
        let (mut name, mut shape) = (self.column.path().string(), vec![rows]);
        if self.column.max_rep_level() > 0 {
            name = name.trim_end_matches(".list.element").trim_end_matches(".list.item").to_owned();
            self.starts.push(self.cells.len());
            let lists = || self.starts.windows(2).map(|pair| &self.cells[pair[0]..pair[1]]);
            let longest = lists().map(<[Cell]>::len).max().unwrap_or(0);
            let padding = std::iter::repeat(&Cell::Number(f64::NAN));
            self.cells = lists()
                .flat_map(|list| list.iter().chain(padding.clone()).take(longest))
                .cloned()
                .collect();
            shape.push(longest);
        }
        ensure!(self.cells.len() == shape.iter().product::<usize>(), "`{name}` lacks rows");
        let number =
            |cell: &Cell| if let Cell::Number(number) = cell { Some(*number) } else { None };
        let texts =
            || Entries::Texts(self.cells.iter().map(|cell| cell.text().into_owned()).collect());
        let numbers = self.cells.iter().map(number).collect::<Option<_>>();
        Ok(Array::new(&name, &shape, numbers.map_or_else(texts, Entries::Numbers)))
    }
}

fn cell(field: Field) -> Cell {
    Cell::Number(match field {
        Field::Null => f64::NAN,
        Field::Double(number) => number,
        Field::Float(number) => number.into(),
        Field::Float16(number) => number.into(),
        Field::Int(number) => number.into(),
        Field::Long(number) if number.unsigned_abs() <= 1 << 53 => number as f64,
        Field::Str(text) => return Cell::new(&text),
        Field::Bool(truth) => return Cell::new(if truth { "TRUE" } else { "FALSE" }),
        Field::TimestampMicros(micros) => return Cell::Text(moment(micros)),
        Field::TimestampMillis(millis) => return Cell::Text(moment(millis.saturating_mul(1000))),
        Field::TimeMicros(micros) => return Cell::Text(clock(micros)),
        other => return Cell::Text(other.to_string()),
    })
}
