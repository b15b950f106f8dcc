//! The Gram matrix of some columns: their sums of cross-products.

use crate::series::linalg::{Matrix, dot};

pub(super) fn packed_place(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// Kept as one triangle.
#[derive(Debug, Clone)]
pub struct Gram {
    pub(super) packed: Vec<f64>,
    pub rows: usize,
}

impl Gram {
    pub fn at(&self, a: usize, b: usize) -> f64 {
        self.packed[packed_place(a, b)]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.packed)
    }

    pub fn select(&self, columns: &[usize]) -> Matrix {
        let mut selected = self.upper(columns);
        selected.fill_lower_triangle_with_upper_triangle();
        selected
    }

    /// Only the upper triangle, which is all that a factorisation reads.
    pub fn upper(&self, columns: &[usize]) -> Matrix {
        let mut values = Vec::with_capacity(columns.len().pow(2));
        for (j, &b) in columns.iter().enumerate() {
            values.extend(columns[..=j].iter().map(|&a| self.at(a, b)));
            values.resize((j + 1) * columns.len(), 0.0);
        }
        Matrix::from_vec(columns.len(), columns.len(), values)
    }

    /// wᵀ G w, for a weight on every column.
    pub(super) fn quadratic_form(&self, weights: &[f64]) -> f64 {
        let of_column = |j: usize| {
            let above = &self.packed[packed_place(0, j)..][..=j];
            weights[j] * (2.0 * dot(above, weights) - weights[j] * above[j])
        };
        (0..weights.len())
            .filter(|&j| weights[j] != 0.0)
            .map(of_column)
            .sum()
    }
}
