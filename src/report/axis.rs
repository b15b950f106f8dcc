//! An axis's name, and its round ticks.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Axis {
    pub name: String,
    /// Empty for a pure number.
    pub unit: &'static str,
}

impl Axis {
    pub fn new(name: impl Into<String>, unit: &'static str) -> Self {
        Self {
            name: name.into(),
            unit,
        }
    }

    pub fn time() -> Self {
        Self::new("time", "s")
    }

    /// As in `time (s)`.
    pub fn label(&self) -> String {
        match self.unit {
            "" => self.name.clone(),
            unit => format!("{} ({unit})", self.name),
        }
    }
}

/// Multiples of 1, 2 or 5 times a power of ten, with their labels: at most `max`, and at least two.
pub fn ticks((low, high): (f64, f64), max: usize) -> Vec<(f64, String)> {
    let (max, width) = (max.max(2), high - low);
    let unit = 10f64.powf((width / (max + 1) as f64).log10().floor());
    let multiples = |step: f64| {
        let first = (low / step - 1e-9).ceil();
        let count = ((high / step + 1e-9).floor() - first + 1.0).min(1000.0) as usize;
        Vec::from_iter((0..count).map(|index| (first + index as f64) * step + 0.0))
    };
    let (mut step, mut values) = (unit, multiples(unit));
    for factor in [2.0, 5.0, 10.0, 20.0] {
        let fewer = multiples(factor * unit);
        if values.len() > max && fewer.len() >= 2 {
            (step, values) = (factor * unit, fewer);
        }
    }
    if values.len() > max {
        values = vec![values[0], values[values.len() - 1]];
    }
    let (power, size) = ((step.log10() + 1e-9).floor(), low.abs().max(high.abs()));
    let label = |value: f64| match () {
        () if value == 0.0 => "0".to_owned(),
        () if power >= -4.0 && size < 1e6 => format!("{value:.*}", (-power).max(0.0) as usize),
        () => format!(
            "{value:.*e}",
            (value.abs().log10().floor() - power).max(0.0) as usize
        ),
    };
    values
        .into_iter()
        .map(|value| (value, label(value)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_hold_zero() {
        let labels =
            |range, max| Vec::from_iter(ticks(range, max).into_iter().map(|tick| tick.1)).join(" ");
        assert_eq!(labels((-0.33, 0.118), 5), "-0.3 -0.2 -0.1 0 0.1");
        assert_eq!(labels((-0.33, 0.118), 3), "-0.2 0");
        assert_eq!(labels((0.0, 59.0), 8), "0 10 20 30 40 50");
        assert_eq!(labels((0.9, 3.1), 2), "1 3");
        assert_eq!(labels((0.0, 2.4e-7), 3), "0 1e-7 2e-7");
    }
}
