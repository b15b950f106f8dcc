//! What the tests share.

pub mod crowd;
#[cfg(unix)]
pub mod pty;
pub mod sandbox;
pub mod systems;
pub mod workbench;

pub use sandbox::Sandbox;

#[track_caller]
pub fn assert_near(value: impl Number, expected: f64, tolerance: f64) {
    let value = value.number();
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not {expected} ± {tolerance}"
    );
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "not all of {parts:?} are in:\n{text}"
    );
}

/// Whatever a test reads a number from; NaN where there is none.
pub trait Number {
    fn number(self) -> f64;
}

impl Number for f64 {
    fn number(self) -> f64 {
        self
    }
}

impl Number for Option<f64> {
    fn number(self) -> f64 {
        self.unwrap_or(f64::NAN)
    }
}

impl Number for &serde_json::Value {
    fn number(self) -> f64 {
        self.as_f64().number()
    }
}

/// One column of CSV that has no quoted cells, with NaN for an empty one.
pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let place = csv
        .lines()
        .next()
        .unwrap()
        .split(',')
        .position(|header| header == name)
        .unwrap_or_else(|| panic!("no {name} in {csv}"));
    csv.lines()
        .skip(1)
        .map(|line| {
            line.split(',')
                .nth(place)
                .unwrap()
                .parse()
                .unwrap_or(f64::NAN)
        })
        .collect()
}
