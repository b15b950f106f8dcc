//! The few dense kernels that refits spend their time in.
//!
//! Vector instructions are chosen at run time. Every sum is taken in one fixed order and without fused
//! multiply-adds, so a product has the same bits on every processor and whatever was computed beside it.

use multiversion::multiversion;
use nalgebra::DMatrix;

pub type Matrix = DMatrix<f64>;

/// Rows that are multiplied at once: 64 columns of them fit a second-level cache.
pub const CHUNK_ROWS: usize = 256;
/// Doubles in an AVX2 register.
const LANES: usize = 4;

/// A column whose unexplained share of variance is below this repeats the columns before it.
const DEPENDENT: f64 = 1e-11;

pub fn sum(values: &[f64]) -> f64 {
    sum_of(values, |value| value)
}

#[inline(always)]
pub fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    sum_of_pairs(values, values, |value, _| term(value))
}

/// `x` and `y` must be of one length.
#[inline(always)]
pub fn sum_of_pairs(x: &[f64], y: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<8>(), y.as_chunks::<8>());
    let lanes = x.iter().zip(y).fold([0.0; 8], |lanes, (x, y)| {
        std::array::from_fn(|lane| lanes[lane] + term(x[lane], y[lane]))
    });
    let [a, b, c, d] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    let rest = x_rest.iter().zip(y_rest);
    rest.fold((a + c) + (b + d), |total, (&x, &y)| total + term(x, y))
}

/// The products of `A` columns with `B` columns, over the length of the first.
#[inline(always)]
fn tile<const A: usize, const B: usize>(left: [&[f64]; A], right: [&[f64]; B]) -> [[f64; B]; A] {
    let length = left[0].len();
    let chunks = length / LANES;
    let left_chunks: [&[[f64; LANES]]; A] =
        std::array::from_fn(|a| &left[a].as_chunks().0[..chunks]);
    let right_chunks: [&[[f64; LANES]]; B] =
        std::array::from_fn(|b| &right[b].as_chunks().0[..chunks]);
    let mut lanes = [[[0.0; LANES]; B]; A];
    for chunk in 0..chunks {
        for a in 0..A {
            for b in 0..B {
                let (x, y, total) = (left_chunks[a][chunk], right_chunks[b][chunk], lanes[a][b]);
                lanes[a][b] = std::array::from_fn(|lane| total[lane] + x[lane] * y[lane]);
            }
        }
    }
    // Without this barrier the compiler vectorises across the tile, to suit the sums below, and not along the rows.
    let lanes = std::hint::black_box(lanes);
    let mut products = [[0.0; B]; A];
    for a in 0..A {
        for b in 0..B {
            let [p, q, r, s] = lanes[a][b];
            products[a][b] = (chunks * LANES..length).fold((p + r) + (q + s), |total, i| {
                total + left[a][i] * right[b][i]
            });
        }
    }
    products
}

#[multiversion(targets("x86_64+avx2"))]
pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    tile([x], [y])[0][0]
}

/// y += gain · x, over the shorter of the two.
#[multiversion(targets("x86_64+avx2"))]
pub fn add_scaled(y: &mut [f64], gain: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += gain * x;
    }
}

/// Adds the cross-products of `columns` to the upper triangle of `products`, in its columns from `first` on.
#[multiversion(targets("x86_64+avx2"))]
pub fn add_products(products: &mut Matrix, columns: &[&[f64]], first: usize) {
    let count = columns.len();
    let at = |index: usize| columns[index.min(count - 1)];
    for j in (first..count).step_by(2) {
        for i in (0..(j + 2).min(count)).step_by(4) {
            let block = tile([at(j), at(j + 1)], [at(i), at(i + 1), at(i + 2), at(i + 3)]);
            for column in j..(j + 2).min(count) {
                for row in i..(i + 4).min(column + 1) {
                    products[(row, column)] += block[column - j][row - i];
                }
            }
        }
    }
}

/// The symmetric matrix of cross-products of `columns`.
pub fn products(columns: &[impl AsRef<[f64]>]) -> Matrix {
    let mut products = Matrix::zeros(columns.len(), columns.len());
    add_products(
        &mut products,
        &columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        0,
    );
    products.fill_lower_triangle_with_upper_triangle();
    products
}

pub fn column(matrix: &Matrix, index: usize) -> &[f64] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

/// xᵀ M x.
pub fn quadratic_form(matrix: &Matrix, x: &[f64]) -> f64 {
    (0..x.len())
        .filter(|&j| x[j] != 0.0)
        .map(|j| x[j] * dot(column(matrix, j), x))
        .sum()
}

/// The Cholesky factor UᵀU of cross-products, which sets aside constant and collinear columns instead of failing.
///
/// Each pivot is judged against its own column's size, so the columns' scales do not matter.
#[derive(Debug, Clone)]
pub struct Cholesky {
    upper: Matrix,
    /// 1/U[j, j], and 0 for a column that is set aside.
    reciprocal: Vec<f64>,
}

impl Cholesky {
    /// Reads the upper triangle only.
    pub fn new(mut products: Matrix) -> Self {
        let size = products.nrows();
        let reciprocal = factorise(products.as_mut_slice(), size);
        Self {
            upper: products,
            reciprocal,
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.upper.as_slice())
    }

    pub fn is_dependent(&self, column: usize) -> bool {
        self.reciprocal[column] == 0.0
    }

    /// ln det, over the columns that are not set aside.
    pub fn ln_determinant(&self) -> f64 {
        self.reciprocal
            .iter()
            .filter(|&&reciprocal| reciprocal > 0.0)
            .map(|reciprocal| -2.0 * reciprocal.ln())
            .sum()
    }

    /// Solves the normal equations; a column that is set aside gets 0.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut x = right.to_vec();
        for j in 0..x.len() {
            x[j] = (x[j] - dot(&x[..j], column(&self.upper, j))) * self.reciprocal[j];
        }
        self.back_substitute(x)
    }

    /// The rows of U, with 0 for those that are set aside.
    pub fn rows(&self) -> Vec<Vec<f64>> {
        let size = self.reciprocal.len();
        let at = |i: usize, j: usize| {
            if j < i || self.is_dependent(i) {
                0.0
            } else {
                self.upper[(i, j)]
            }
        };
        (0..size)
            .map(|i| (0..size).map(|j| at(i, j)).collect())
            .collect()
    }

    /// U⁻¹ x.
    pub fn back_substitute(&self, mut x: Vec<f64>) -> Vec<f64> {
        for j in (0..x.len()).rev() {
            x[j] *= self.reciprocal[j];
            let solved = x[j];
            if solved != 0.0 {
                add_scaled(&mut x[..j], -solved, column(&self.upper, j));
            }
        }
        x
    }

    fn units(&self) -> impl Iterator<Item = Vec<f64>> {
        let size = self.reciprocal.len();
        (0..size).map(move |j| (0..size).map(|i| f64::from(i == j)).collect())
    }

    pub fn inverse(&self) -> Matrix {
        let size = self.reciprocal.len();
        Matrix::from_iterator(size, size, self.units().flat_map(|unit| self.solve(&unit)))
    }

    /// Vectors whose outer products add up to the inverse.
    pub fn inverse_roots(&self) -> Vec<Vec<f64>> {
        self.units()
            .map(|unit| self.back_substitute(unit))
            .collect()
    }
}

/// Works on four columns at a time, so that each earlier column is read once for all four.
#[multiversion(targets("x86_64+avx2"))]
fn factorise(matrix: &mut [f64], size: usize) -> Vec<f64> {
    let mut reciprocal = vec![0.0; size];
    for first in (0..size).step_by(4) {
        let (done, block) = matrix.split_at_mut(first * size);
        let width = (size - first).min(4);
        for i in (0..first).step_by(2) {
            let (upper, lower) = (&done[i * size..], &done[(i + 1) * size..]);
            let of = |k: usize| &block[k.min(width - 1) * size..];
            let known = tile([&upper[..i], lower], [of(0), of(1), of(2), of(3)]);
            for k in 0..width {
                let column = &mut block[k * size..];
                column[i] = (column[i] - known[0][k]) * reciprocal[i];
                column[i + 1] =
                    (column[i + 1] - known[1][k] - lower[i] * column[i]) * reciprocal[i + 1];
            }
        }
        for j in first..first + width {
            let (earlier, column) = matrix.split_at_mut(j * size);
            for i in first..j {
                column[i] = (column[i] - tile([&column[..i]], [&earlier[i * size..]])[0][0])
                    * reciprocal[i];
            }
            let unexplained = column[j] - tile([&column[..j]], [column])[0][0];
            if unexplained > DEPENDENT * column[j] && unexplained > 0.0 {
                column[j] = unexplained.sqrt();
                reciprocal[j] = 1.0 / column[j];
            }
        }
    }
    reciprocal
}

/// The least-squares weights of `columns` for `target`.
pub fn least_squares(columns: &[impl AsRef<[f64]>], target: &[f64]) -> Vec<f64> {
    let right: Vec<f64> = columns
        .iter()
        .map(|column| dot(target, column.as_ref()))
        .collect();
    Cholesky::new(products(columns)).solve(&right)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::stats::gaussian;

    #[test]
    fn normal_equations_agree_with_qr_on_badly_conditioned_columns() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in 1..=13 {
            let common: Vec<f64> = (0..203).map(|_| gaussian(&mut rng)).collect();
            let mut near = |scale: f64| {
                common
                    .iter()
                    .map(|x| scale * (x + 1e-3 * gaussian(&mut rng)))
                    .collect::<Vec<_>>()
            };
            let columns: Vec<Vec<f64>> = (0..width).map(|j| near(10f64.powi(j - 6))).collect();
            let target = near(1.0);
            let qr = Matrix::from_iterator(203, columns.len(), columns.concat()).qr();
            let projected = qr.q().transpose() * Matrix::from_column_slice(203, 1, &target);
            let expected = qr.r().solve_upper_triangular(&projected).unwrap();
            for (j, weight) in least_squares(&columns, &target).iter().enumerate() {
                assert!(
                    (weight - expected[j]).abs() * 10f64.powi(j as i32 - 6) < 1e-7,
                    "{width} columns, weight {j}"
                );
            }
        }
    }

    #[test]
    fn repeated_and_empty_columns_are_set_aside() {
        let columns = [
            vec![1.0, 2.0, 4.0],
            vec![0.0; 3],
            vec![3.0, 6.0, 12.0],
            vec![1.0, 0.0, 0.0],
        ];
        let factor = Cholesky::new(products(&columns));
        assert_eq!(
            [0, 1, 2, 3].map(|j| factor.is_dependent(j)),
            [false, true, true, false]
        );
        let weights = least_squares(&columns, &[5.0, 4.0, 8.0]);
        assert!(
            weights
                .iter()
                .zip([2.0, 0.0, 0.0, 3.0])
                .all(|(a, b)| (a - b).abs() < 1e-12)
        );
    }
}
