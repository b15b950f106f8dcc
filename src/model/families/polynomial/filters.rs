//! The filters of the polynomial form, on `N` signals side by side. Taps run from lag 1 on.

use std::array::from_fn;
use std::ops::Range;

/// Each row of a recursion waits for the one before, and in that time this many signals cost no more than one.
pub(super) const LANES: usize = 8;

/// x[t] += Σ tap · x[t − lag], in place.
#[inline(always)]
pub(super) fn recurse<const N: usize>(rows: &mut [[f64; N]], taps: &[f64]) {
    match *taps {
        [] => {}
        [first] => recurse_in_registers(rows, first, 0.0),
        [first, second] => recurse_in_registers(rows, first, second),
        _ => {
            for row in 1..rows.len() {
                let mut sum = rows[row];
                for lag in (1..=taps.len().min(row)).rev() {
                    sum = from_fn(|lane| sum[lane] + taps[lag - 1] * rows[row - lag][lane]);
                }
                rows[row] = sum;
            }
        }
    }
}

#[inline(always)]
fn recurse_in_registers<const N: usize>(rows: &mut [[f64; N]], first: f64, second: f64) {
    let (mut last, mut before) = ([0.0; N], [0.0; N]);
    for row in rows {
        *row = from_fn(|lane| row[lane] + second * before[lane] + first * last[lane]);
        (before, last) = (last, *row);
    }
}

/// x[t] += Σ tap · x[t + lag], which is the transpose of [`recurse`].
pub(super) fn recurse_backwards(signal: &mut [f64], taps: &[f64]) {
    if !taps.is_empty() {
        signal.reverse();
        recurse(signal.as_chunks_mut::<1>().0, taps);
        signal.reverse();
    }
}

#[inline(always)]
pub(super) fn difference<const N: usize>(rows: &mut [[f64; N]]) {
    let mut last = [0.0; N];
    for row in rows {
        (*row, last) = (from_fn(|lane| row[lane] - last[lane]), *row);
    }
}

/// Appends (D/C)·`signal` over one `segment`, in which 1/C starts afresh.
#[inline(always)]
pub(super) fn whiten<const N: usize>(
    target: &mut Vec<[f64; N]>,
    signal: &[[f64; N]],
    segment: Range<usize>,
    d: &[f64],
    inverse_c: &[f64],
) {
    let start = target.len();
    target.extend_from_slice(&signal[segment.clone()]);
    let target = &mut target[start..];
    for (lag, tap) in (1..).zip(d) {
        let earlier = signal[segment.start - lag..].as_flattened();
        for (value, earlier) in target.as_flattened_mut().iter_mut().zip(earlier) {
            *value -= tap * earlier;
        }
    }
    recurse(target, inverse_c);
}
