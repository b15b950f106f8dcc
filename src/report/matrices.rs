//! A fitted model as a Level 4 MAT-file, which MATLAB, Octave and SciPy all load.

use crate::error::{Result, fail};
use crate::model::{Centre, Fitted, Input, System};
use crate::series::linalg::Matrix;
use crate::series::stats::Span;

/// The variables are described under "Exporting a model" in the manual.
pub fn mat_file(model: &Fitted, outputs: &[String]) -> Result<Vec<u8>> {
    let structure = &model.structure;
    let Some(linear) = model.linear() else {
        fail!(
            "{} is not linear, so it has no matrices",
            structure.family().name()
        )
    };
    let (System { a, b, c, d }, noise) = (
        linear.system(&model.theta),
        linear.noise_system(&model.theta),
    );
    let column = |values: &[f64]| Matrix::from_column_slice(values.len(), 1, values);
    let terms = model.terms(outputs);
    let numbers = [
        ("A", a),
        ("B", b),
        ("C", c),
        ("D", d),
        ("dt", column(&[1.0 / model.rate])),
        ("input_means", column(&model.scaling.input_means)),
        ("input_sds", column(&model.scaling.input_sds)),
        ("output_means", column(&model.scaling.output_means)),
        (
            "centred_by_song",
            column(&[f64::from(structure.centre == Centre::Song)]),
        ),
        ("noise_A", noise.a),
        ("noise_B", noise.b),
        ("noise_C", noise.c),
        ("noise_D", noise.d),
        ("noise_covariance", model.noise.clone()),
        ("coefficients", column(&model.theta)),
        ("covariance", model.covariance().unwrap_or_default()),
    ];
    let bounds = model.scaling.bounds.iter().flat_map(|bounds| {
        let (inputs, outputs) = (&bounds.inputs, &bounds.outputs);
        let ends = |spans: Vec<Span>| {
            Matrix::from_fn(2, spans.len(), |end, i| [spans[i].low, spans[i].high][end])
        };
        [
            (
                "input_bounds",
                ends(inputs.iter().map(|input| input.values).collect()),
            ),
            (
                "input_swings",
                column(&inputs.iter().map(|input| input.swing).collect::<Vec<_>>()),
            ),
            (
                "impression_bounds",
                ends(inputs.iter().map(|input| input.impressions).collect()),
            ),
            (
                "output_bounds",
                ends(outputs.iter().map(|output| output.scale).collect()),
            ),
        ]
    });
    let texts = [
        ("family", vec![structure.family().name().to_owned()]),
        (
            "inputs",
            structure.inputs.iter().map(Input::label).collect(),
        ),
        ("outputs", outputs.to_vec()),
        (
            "terms",
            terms
                .iter()
                .map(|term| {
                    format!(
                        "{} <- {} lag {}",
                        term.output.map_or("state", |output| &outputs[output]),
                        term.name,
                        term.lag
                    )
                })
                .collect(),
        ),
    ];
    let mut bytes = Vec::new();
    for (name, matrix) in numbers
        .into_iter()
        .chain(bounds)
        .chain(model.describe(outputs).matrices)
    {
        append(&mut bytes, name, &matrix, false);
    }
    for (name, lines) in texts {
        // The format has one byte per character, so anything beyond ASCII is written as an escape.
        let lines: Vec<String> = lines
            .iter()
            .map(|line| {
                line.chars()
                    .map(|c| {
                        if c.is_ascii_graphic() {
                            c.to_string()
                        } else {
                            c.escape_default().to_string()
                        }
                    })
                    .collect()
            })
            .collect();
        let width = lines.iter().map(String::len).max().unwrap_or(0);
        append(
            &mut bytes,
            name,
            &Matrix::from_fn(lines.len(), width, |line, i| {
                lines[line]
                    .as_bytes()
                    .get(i)
                    .copied()
                    .unwrap_or(b' ')
                    .into()
            }),
            true,
        );
    }
    Ok(bytes)
}

/// A header of type, rows, columns, "is complex" and the name's length; the name; then doubles, column by column.
fn append(bytes: &mut Vec<u8>, name: &str, matrix: &Matrix, is_text: bool) {
    bytes.extend(
        [
            usize::from(is_text),
            matrix.nrows(),
            matrix.ncols(),
            0,
            name.len() + 1,
        ]
        .into_iter()
        .flat_map(|field| (field as u32).to_le_bytes()),
    );
    bytes.extend(
        name.bytes()
            .chain([0])
            .chain(matrix.iter().flat_map(|value| value.to_le_bytes())),
    );
}
