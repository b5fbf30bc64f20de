//! Reads the variables of MATLAB files: versions 5 to 7, and 7.3, which is HDF5.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use hdf5_pure::{Dataset, Group, Object};
use matrw::{MatVariable, MatlabType};

use super::arrays::{Array, Entries, integers, widened};
use super::guarded;

const HEADER_BYTES: usize = 128;
const OPENING: &[u8] = b"MATLAB 5.0 MAT-file, ";
const COMPRESSED: u32 = 15;
const OBJECT: &str =
    "save tables, strings and other objects as arrays or cell arrays, or with `writetable`";
const COMPLEX: &str = "save the real and imaginary parts of complex numbers apart";

pub fn read(bytes: Vec<u8>) -> Result<Vec<Array>> {
    ensure!(
        bytes.len() > HEADER_BYTES && bytes.starts_with(b"MATLAB"),
        "this is no MATLAB file of version 5 or later; save it again with `save -v7`"
    );
    let mut arrays = Vec::new();
    if bytes.starts_with(b"MATLAB 7.3") {
        let file = hdf5_pure::File::from_bytes(bytes);
        let read = file.map_err(Into::into).and_then(|file| group(&file.root(), "", &mut arrays));
        read.context("the MATLAB file is damaged or incomplete")?;
    } else {
        variables(&bytes, &mut arrays).context("the MATLAB file is damaged or incomplete")?;
    }
    Ok(arrays)
}

/// The library takes a file that is cut short for a whole one, and gives up at the first variable
/// that it does not know. So it is handed one checked variable at a time.
fn variables(bytes: &[u8], arrays: &mut Vec<Array>) -> Result<()> {
    let (header, mut rest) = bytes.split_at(HEADER_BYTES);
    let word = |bytes: &[u8], at: usize| {
        let word = *bytes.get(at..)?.first_chunk()?;
        Some(if header.ends_with(b"IM") {
            u32::from_le_bytes(word)
        } else {
            u32::from_be_bytes(word)
        })
    };
    while !rest.is_empty() {
        let split = word(rest, 4).and_then(|size| rest.split_at_checked(8 + size as usize));
        let element;
        (element, rest) = split.context("it ends in the middle of a variable")?;
        // It also insists on a comma in the header's free text, which SciPy does not write.
        let mut alone = [OPENING, &header[OPENING.len()..]].concat();
        if word(element, 0) == Some(COMPRESSED) {
            flate2::read::ZlibDecoder::new(&element[8..]).read_to_end(&mut alone)?;
        } else {
            alone.extend(element);
        }
        // Classes 6 to 15 are plain numbers, which the library reads unless they are damaged.
        let plain =
            word(&alone, HEADER_BYTES + 16).is_none_or(|flags| (6..=15).contains(&(flags & 0xff)));
        let file = guarded(|| Ok(matrw::load_matfile_from_u8(&alone)?)).ok();
        match file.as_ref().and_then(|file| file.iter().next()) {
            Some((name, value)) if !name.is_empty() => variable(name, value, arrays)?,
            // The variable without a name is the store behind objects.
            Some(_) => {}
            None => {
                ensure!(!plain, "a variable cannot be read");
                arrays.push(Array::new("an object", &[], Entries::Unreadable(OBJECT)));
            }
        }
    }
    Ok(())
}

fn variable(name: &str, value: &MatVariable, arrays: &mut Vec<Array>) -> Result<()> {
    let array = match value {
        MatVariable::Structure(fields) => {
            let mut fields = fields.value.iter();
            return fields
                .try_for_each(|(field, it)| variable(&format!("{name}.{field}"), it, arrays));
        }
        MatVariable::NumericArray(array) if array.is_complex() => {
            Array::new(name, &[], Entries::Unreadable(COMPLEX))
        }
        MatVariable::NumericArray(array) => {
            let entries = match &array.value {
                MatlabType::UTF8(letters) | MatlabType::UTF16(letters) => {
                    arrays.push(lines(name, &array.dim, letters));
                    return Ok(());
                }
                MatlabType::F64(numbers) => widened(numbers),
                MatlabType::F32(numbers) => widened(numbers),
                MatlabType::BOOL(numbers) => widened(numbers),
                MatlabType::U8(numbers) => widened(numbers),
                MatlabType::I8(numbers) => widened(numbers),
                MatlabType::U16(numbers) => widened(numbers),
                MatlabType::I16(numbers) => widened(numbers),
                MatlabType::U32(numbers) => widened(numbers),
                MatlabType::I32(numbers) => widened(numbers),
                MatlabType::U64(numbers) => integers(numbers),
                MatlabType::I64(numbers) => integers(numbers),
            };
            Array::by_columns(name, &array.dim, entries)?
        }
        MatVariable::CellArray(array) => {
            let mut inner = Vec::new();
            array.value.iter().try_for_each(|cell| variable(name, cell, &mut inner))?;
            cells(name, &array.dim, inner)?
        }
        _ => Array::new(name, &[], Entries::Unreadable(OBJECT)),
    };
    arrays.push(array);
    Ok(())
}

/// A character array, which holds a text in each row.
fn lines(name: &str, shape: &[usize], letters: &[char]) -> Array {
    let rows = shape.first().map_or(1, |rows| letters.len().min(*rows).max(1));
    let line = |row| letters.iter().skip(row).step_by(rows).collect();
    Array::new(name, &[rows], Entries::Texts((0..rows).map(line).collect()))
}

/// A cell array of single texts or numbers, or of series, of which the shorter are padded.
fn cells(name: &str, shape: &[usize], inner: Vec<Array>) -> Result<Array> {
    let text = |array: &Array| match &array.entries {
        Entries::Texts(texts) if texts.len() == 1 => Some(texts[0].clone()),
        Entries::Numbers(numbers) if numbers.len() < 2 => {
            Some(numbers.iter().map(f64::to_string).collect())
        }
        _ => None,
    };
    fn series(array: &Array) -> Option<&Vec<f64>> {
        match &array.entries {
            Entries::Numbers(numbers) if array.shape.contains(&numbers.len()) => Some(numbers),
            _ => None,
        }
    }
    let whole = shape.iter().product::<usize>() == inner.len();
    if let Some(texts) = inner.iter().map(text).collect::<Option<_>>().filter(|_| whole) {
        return Array::by_columns(name, shape, Entries::Texts(texts));
    }
    let Some(rows) = inner.iter().map(series).collect::<Option<Vec<_>>>().filter(|_| whole) else {
        return Ok(Array::new(
            name,
            &[],
            Entries::Unreadable("its cells must be texts, numbers or vectors"),
        ));
    };
    let longest = rows.iter().map(|row| row.len()).max().unwrap_or(0);
    let padded = rows
        .iter()
        .flat_map(|row| row.iter().copied().chain(std::iter::repeat(f64::NAN)).take(longest));
    Ok(Array::new(name, &[rows.len(), longest], Entries::Numbers(padded.collect())))
}

fn group(parent: &Group, prefix: &str, arrays: &mut Vec<Array>) -> Result<()> {
    ensure!(prefix.matches('.').count() < 8, "its structures are nested too deeply");
    for name in parent.datasets()? {
        arrays.push(dataset(&format!("{prefix}{name}"), &parent.dataset(&name)?, true)?);
    }
    for name in parent.groups()?.iter().filter(|name| !name.starts_with('#')) {
        let inner = parent.group(name)?;
        match inner.attrs()?.get("MATLAB_class").and_then(|class| class.as_str()) {
            Some("struct") => group(&inner, &format!("{prefix}{name}."), arrays)?,
            _ => arrays.push(Array::new(
                &format!("{prefix}{name}"),
                &[],
                Entries::Unreadable(OBJECT),
            )),
        }
    }
    Ok(())
}

fn dataset(name: &str, stored: &Dataset, outermost: bool) -> Result<Array> {
    let attributes = stored.attrs()?;
    let shape: Vec<_> = stored.shape()?.iter().rev().map(|length| *length as usize).collect();
    let size = shape.iter().try_fold(1usize, |size, length| size.checked_mul(*length));
    ensure!(size.is_some_and(|size| size < 1 << 31), "`{name}` has more than two billion entries");
    let class = attributes.get("MATLAB_class").and_then(|class| class.as_str()).unwrap_or_default();
    let entries = match class {
        _ if attributes.contains_key("MATLAB_empty") => Entries::Numbers(Vec::new()),
        _ if matches!(stored.dtype()?, hdf5_pure::DType::Compound(_)) => {
            Entries::Unreadable(COMPLEX)
        }
        "char" => {
            let letter = |code: u32| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            let letters: Vec<_> =
                stored.read_u16()?.into_iter().map(|it| letter(it.into())).collect();
            return Ok(lines(name, &shape, &letters));
        }
        "cell" if outermost => {
            let read = |object: &Object| match object {
                Object::Dataset(inner) => dataset(name, inner, false),
                _ => Ok(Array::new(name, &[], Entries::Unreadable(OBJECT))),
            };
            return cells(
                name,
                &shape,
                stored.dereference()?.iter().map(read).collect::<Result<_>>()?,
            );
        }
        "double" | "single" => Entries::Numbers(stored.read_f64()?),
        "uint64" => integers(&stored.read_u64()?),
        _ if class == "logical" || class.starts_with("int") || class.starts_with("uint") => {
            integers(&stored.read_i64()?)
        }
        _ => Entries::Unreadable(OBJECT),
    };
    Array::by_columns(name, &shape, entries)
}
