//! What each diagnostic suggests, in a few plain words.

use super::words::{percent, significant};
use crate::analysis::NamedModel;
use crate::error::some_of;
use crate::model::{Family, Fitted};
use crate::validate::{Correlogram, Evaluation, Interval};

/// Above this share of interpolated rows, they shape the residuals at short lags.
const MUCH_INTERPOLATED: f64 = 0.1;

pub fn on_autocorrelation(acf: &Correlogram, family: Family) -> String {
    let is_white = acf.ljung_box.is_none_or(|(_, p)| p > 0.02);
    match (family.traits().whitening_advice, acf.standout()) {
        _ if is_white => "white, as they should be".to_owned(),
        (None, _) => "slow, as is usual without a noise model".to_owned(),
        (Some(advice), Some((lag @ ..=4, _))) => format!("left at lag {lag}: {advice}"),
        (_, Some((lag, _))) => format!("something repeats after {lag} rows"),
        (_, None) => "faintly correlated at many lags".to_owned(),
    }
}

pub fn on_interpolation(share: f64) -> Option<String> {
    (share > MUCH_INTERPOLATED).then(|| {
        format!(
            "{} of rows are interpolated, which shapes short lags",
            percent(share)
        )
    })
}

pub fn on_leftover(input: &str, lag: isize) -> String {
    match lag {
        0.. => format!("{input} is left in the residuals at lag {lag}"),
        _ => format!(
            "the residuals lead {input} by {} rows: listeners expect it, or the clocks differ",
            -lag
        ),
    }
}

pub fn on_poles(model: &Fitted) -> String {
    let Some(slowest) = model.poles().first().copied() else {
        return "no feedback, so the model is always stable".to_owned();
    };
    let modulus = slowest.norm();
    if modulus >= 1.0 {
        return format!(
            "unstable: a pole of modulus {modulus:.4} makes simulations grow; lower the order or change the centring"
        );
    }
    let swing = if slowest.arg().abs() > 0.05 {
        format!(
            ", swinging every {} s",
            significant(std::f64::consts::TAU / slowest.arg().abs() / model.rate, 2)
        )
    } else {
        String::new()
    };
    format!(
        "stable: the slowest pole ({modulus:.3}) forgets in {} s{swing}",
        significant(-1.0 / (modulus.ln() * model.rate), 2)
    )
}

pub fn on_singular_values(values: &[f64]) -> String {
    let falls = values
        .windows(2)
        .take(6)
        .map(|pair| pair[0] / pair[1].max(1e-6 * values[0]));
    crate::series::stats::argmax(falls).map_or(String::new(), |index| {
        format!(
            "the steepest fall comes after {0}, which suggests order {0}",
            index + 1
        )
    })
}

pub fn on_gain(interval: Option<Interval>) -> &'static str {
    match interval {
        Some(interval) if interval.low > 0.0 => "a gain beyond chance",
        Some(interval) if interval.high < 0.0 => "a loss beyond chance",
        _ => "within chance",
    }
}

/// Reasons to distrust a fit.
pub fn warnings(model: &NamedModel, evaluation: &Evaluation) -> Vec<String> {
    let mut warnings = Vec::from_iter(super::origin::warning(model));
    let unsettled = evaluation
        .fold_models
        .iter()
        .filter(|model| !model.converged)
        .count();
    if !evaluation.model.converged {
        warnings.push("the fit did not converge; lower the orders".to_owned());
    } else if unsettled > 0 {
        warnings.push(format!(
            "the fit did not converge in {unsettled} of {} folds",
            evaluation.fold_models.len()
        ));
    }
    let redundant = evaluation.redundant_inputs();
    if !redundant.is_empty() {
        warnings.push(format!(
            "constant or collinear with other inputs, so left at 0: {}",
            some_of(&redundant)
        ));
    }
    warnings
}
