//! Reads NumPy's `.npy` and `.npz` files. Pickled objects are never loaded.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use npyz::{DType, NpyFile, Order, TypeChar};

use super::arrays::{Array, Entries, integers, widened};
use super::lines::decode;

pub fn npz(bytes: &[u8]) -> Result<Vec<Array>> {
    let read = || {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        let mut arrays = Vec::new();
        for at in 0..archive.len() {
            let (mut member, mut content) = (archive.by_index(at)?, Vec::new());
            member.read_to_end(&mut content)?;
            arrays.push(array(member.name()?.trim_end_matches(".npy"), &content)?);
        }
        anyhow::Ok(arrays)
    };
    read().context("the NumPy archive is damaged or incomplete")
}

pub fn npy(name: &str, bytes: &[u8]) -> Result<Vec<Array>> {
    Ok(vec![array(name, bytes).context("the NumPy file is damaged or incomplete")?])
}

fn array(name: &str, bytes: &[u8]) -> Result<Array> {
    let mut rest = bytes;
    let header = npyz::NpyHeader::from_reader(&mut rest)?;
    let shape: Vec<_> = header.shape().iter().map(|length| *length as usize).collect();
    let DType::Plain(kind) = header.dtype() else {
        return Ok(Array::new(
            name,
            &shape,
            Entries::Unreadable("save each field as an array of its own"),
        ));
    };
    let Some(size) = kind.num_bytes().filter(|size| *size > 0) else {
        return Ok(Array::new(
            name,
            &shape,
            Entries::Unreadable("it is pickled; convert it with `astype(float)` or `astype(str)`"),
        ));
    };
    let needed = shape.iter().try_fold(size, |size, length| size.checked_mul(*length));
    ensure!(needed == Some(rest.len()), "its size does not fit its shape {shape:?}");
    let order = header.order();
    let file = NpyFile::with_header(header, rest);
    let entries = match (kind.type_char(), size) {
        (TypeChar::Float, 8) => Entries::Numbers(file.into_vec()?),
        (TypeChar::Float, 4) => widened::<f32>(&file.into_vec()?),
        (TypeChar::Bool, _) => widened::<bool>(&file.into_vec()?),
        (TypeChar::Int, 1) => widened::<i8>(&file.into_vec()?),
        (TypeChar::Int, 2) => widened::<i16>(&file.into_vec()?),
        (TypeChar::Int, 4) => widened::<i32>(&file.into_vec()?),
        (TypeChar::Int, 8) => integers::<i64>(&file.into_vec()?),
        (TypeChar::Uint, 1) => widened::<u8>(&file.into_vec()?),
        (TypeChar::Uint, 2) => widened::<u16>(&file.into_vec()?),
        (TypeChar::Uint, 4) => widened::<u32>(&file.into_vec()?),
        (TypeChar::Uint, 8) => integers::<u64>(&file.into_vec()?),
        (TypeChar::UnicodeStr, _) => Entries::Texts(file.into_vec()?),
        (TypeChar::ByteStr, _) => {
            Entries::Texts(file.into_vec::<Vec<u8>>()?.iter().map(|it| decode(it).into()).collect())
        }
        _ => Entries::Unreadable("convert it to real numbers of 32 or 64 bits, or to text"),
    };
    match order {
        Order::C => Ok(Array::new(name, &shape, entries)),
        Order::Fortran => Array::by_columns(name, &shape, entries),
    }
}
