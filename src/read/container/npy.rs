//! NumPy arrays of features, which name neither their columns nor their times.

use std::path::Path;

use npyz::{DType, NpyFile, Order};

use crate::error::{Error, InFile, Result};
use crate::read::cells::Cells;
use crate::read::{self, Naming};

pub fn read(path: &Path, naming: &Naming) -> Result<Cells> {
    let bytes = read::bytes(path)?;
    let file = NpyFile::new(&bytes[..]).in_file(path)?;
    let (mut shape, is_by_rows) = (file.shape().to_vec(), file.order() == Order::C);
    // A batch of one, as models return it.
    if shape.len() == 3 && shape[0] == 1 {
        shape.remove(0);
    }
    let (mut rows, mut columns) = match shape[..] {
        [rows] => (rows as usize, 1),
        [rows, columns] => (rows as usize, columns as usize),
        _ => {
            return Err(Error::in_file(
                path,
                format!("has {} dimensions, and a table has two", shape.len()),
            ));
        }
    };
    if rows.saturating_mul(columns) > bytes.len() || rows == 0 || columns == 0 {
        return Err(Error::in_file(
            path,
            format!("does not hold the values of a {rows} × {columns} table"),
        ));
    }
    let values = values(file).in_file(path)?;
    let is_transposed = naming.transposed && shape.len() == 2;
    if is_transposed {
        (rows, columns) = (columns, rows);
    }
    if rows > 1 && naming.rate.is_none() && naming.columns.is_none() {
        let cause =
            format!("has no times, and may have {rows} rows of {columns} features, one a second");
        return Err(naming
            .doubt(Error::in_file(path, cause), "rate", 1.0)
            .otherwise("your own `rate`, with `transposed = true` if each row is a feature"));
    }
    let place = |row, column| {
        if is_by_rows != is_transposed {
            row * columns + column
        } else {
            column * rows + row
        }
    };
    let mut cells = Cells::with_header(
        &(1..=columns)
            .map(|column| format!("x{column}"))
            .collect::<Vec<_>>(),
    );
    for row in 0..rows {
        cells.push(
            row + 1,
            (0..columns).map(|column| &values[place(row, column)]),
        );
    }
    Ok(cells)
}

fn values(file: NpyFile<&[u8]>) -> std::io::Result<Vec<String>> {
    fn all<T: npyz::Deserialize + ToString>(file: NpyFile<&[u8]>) -> std::io::Result<Vec<String>> {
        Ok(file.into_vec::<T>()?.iter().map(T::to_string).collect())
    }
    let kind = if let DType::Plain(kind) = file.dtype() {
        kind.to_string()
    } else {
        String::new()
    };
    match kind.get(1..) {
        Some("f4") => all::<f32>(file),
        Some("f8") => all::<f64>(file),
        Some("u1") => all::<u8>(file),
        Some("i2") => all::<i16>(file),
        Some("i4") => all::<i32>(file),
        Some("i8") => all::<i64>(file),
        _ => Err(std::io::Error::other(format!(
            "holds {}; save it as float32 or float64",
            file.dtype().descr()
        ))),
    }
}
