//! Partial least squares for one target, by NIPALS on the cross-products.

use super::table::Split;
use crate::series::linalg::{add_scaled, column, dot, products};

/// The weights of the inputs with 1, 2, … `most` components. Once nothing is left to explain they repeat.
pub(super) fn weights(split: &Split, most: usize) -> Vec<Vec<f64>> {
    let products = products(&split.inputs);
    let mut covariance: Vec<f64> = split
        .inputs
        .iter()
        .map(|input| dot(input, &split.target))
        .collect();
    let negligible = 1e-20 * dot(&covariance, &covariance);
    let mut weights = vec![0.0; covariance.len()];
    // Each component as a combination of the inputs, with its loadings.
    let mut components: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    let add_component = |_| {
        let mut direction = covariance.clone();
        for (earlier, loadings) in components.iter() {
            add_scaled(&mut direction, -dot(loadings, &covariance), earlier);
        }
        let projected: Vec<f64> = (0..direction.len())
            .map(|input| dot(&direction, column(&products, input)))
            .collect();
        let size = dot(&projected, &direction);
        if dot(&covariance, &covariance) > negligible && size > 0.0 {
            let slope = dot(&direction, &covariance) / size;
            add_scaled(&mut weights, slope, &direction);
            add_scaled(&mut covariance, -slope, &projected);
            components.push((
                direction,
                projected.iter().map(|value| value / size).collect(),
            ));
        }
        weights.clone()
    };
    (0..most).map(add_component).collect()
}
