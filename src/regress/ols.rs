//! Least squares on standardised columns, with the statistics that Friberg et al. report.

use serde::Serialize;

use super::table::Split;
use crate::series::linalg::{Cholesky, dot, products};
use crate::series::stats::{finite, student_p};

#[derive(Debug, Clone, Serialize)]
pub struct TermStatistics {
    pub name: String,
    /// The coefficient in standard deviations of input and target.
    pub beta: Option<f64>,
    /// The semipartial correlation: its square is the R² lost by leaving this input out.
    pub sr: Option<f64>,
    pub p: Option<f64>,
}

/// The adjusted R², and each input's statistics. An input that is constant or repeats the others has none.
pub(super) fn statistics(all: &Split, names: &[String]) -> (Option<f64>, Vec<TermStatistics>) {
    let factor = Cholesky::new(products(&all.inputs));
    let right: Vec<f64> = all
        .inputs
        .iter()
        .map(|column| dot(column, &all.target))
        .collect();
    let (betas, inverse) = (factor.solve(&right), factor.inverse());
    let songs = all.target.len() as f64;
    let unexplained = (1.0 - dot(&betas, &right) / songs).max(0.0);
    let degrees_of_freedom = songs
        - 1.0
        - (0..names.len())
            .filter(|&input| !factor.is_dependent(input))
            .count() as f64;
    let term = |(input, name): (usize, &String)| {
        let beta = (!factor.is_dependent(input)).then_some(betas[input]);
        let sr = beta.map(|beta| beta / (songs * inverse[(input, input)]).sqrt());
        TermStatistics {
            name: name.clone(),
            beta,
            sr,
            p: sr.and_then(|sr| {
                student_p(
                    sr * (degrees_of_freedom / unexplained).sqrt(),
                    degrees_of_freedom,
                )
            }),
        }
    };
    (
        finite(1.0 - unexplained * (songs - 1.0) / degrees_of_freedom)
            .filter(|_| degrees_of_freedom > 0.0),
        names.iter().enumerate().map(term).collect(),
    )
}
