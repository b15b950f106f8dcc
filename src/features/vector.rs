//! Single-precision loops for the frame-by-frame work. They are inlined into callers that choose
//! their vector instructions at run time.

use wide::f32x8;

/// Two AVX registers of single precision.
const LANES: usize = 16;

/// Σ term(x, y), over the shorter of the two.
#[inline(always)]
pub fn sum_pairs(x: &[f32], y: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let length = x.len().min(y.len());
    let ((x, x_rest), (y, y_rest)) = (
        x[..length].as_chunks::<LANES>(),
        y[..length].as_chunks::<LANES>(),
    );
    let mut lanes = [0.0; LANES];
    for (x, y) in x.iter().zip(y) {
        lanes = std::array::from_fn(|lane| lanes[lane] + term(x[lane], y[lane]));
    }
    // The barrier keeps the compiler from narrowing the loop above to suit the sum below.
    let lanes = std::hint::black_box(lanes);
    let quarter: [f32; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    let total = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
    x_rest
        .iter()
        .zip(y_rest)
        .fold(total, |total, (&x, &y)| total + term(x, y))
}

#[inline(always)]
pub fn sum(x: &[f32]) -> f32 {
    sum_pairs(x, x, |x, _| x)
}

#[inline(always)]
pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    sum_pairs(x, y, |x, y| x * y)
}

/// y += gain · x.
#[inline(always)]
pub fn add_scaled(y: &mut [f32], gain: f32, x: &[f32]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += gain * x;
    }
}

/// Applies `operation` to eight values at a time; the length must be a multiple of eight.
#[inline(always)]
pub fn map_wide(values: &mut [f32], operation: impl Fn(f32x8) -> f32x8) {
    assert!(values.len().is_multiple_of(8));
    for chunk in values.as_chunks_mut::<8>().0.iter_mut() {
        *chunk = operation(f32x8::from(*chunk)).to_array();
    }
}

/// Replaces intensities by their levels in dB, flooring them at `floor` first.
#[inline(always)]
pub fn to_decibels(intensities: &mut [f32], floor: f32) {
    map_wide(intensities, |x| {
        x.max(f32x8::splat(floor)).ln() * (10.0 / std::f32::consts::LN_10)
    });
}

/// The first index at which the running sum of `values` reaches `target`.
#[inline(always)]
pub fn reach(values: &[f32], target: f32) -> usize {
    let mut left = target;
    let mut index = 0;
    for chunk in values.as_chunks::<8>().0 {
        let total = ((chunk[0] + chunk[4]) + (chunk[1] + chunk[5]))
            + ((chunk[2] + chunk[6]) + (chunk[3] + chunk[7]));
        if total >= left {
            break;
        }
        (left, index) = (left - total, index + 8);
    }
    while index + 1 < values.len() && values[index] < left {
        (left, index) = (left - values[index], index + 1);
    }
    index.min(values.len() - 1)
}
