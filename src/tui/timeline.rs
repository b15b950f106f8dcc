//! The time cursor and the zoom that all plots of a song share.

/// Rows that stay in view at the closest zoom.
const MIN_ROWS: f64 = 8.0;

#[derive(Debug, Default)]
pub struct Timeline {
    /// Seconds from the audio's start.
    pub cursor: f64,
    pub window: (f64, f64),
    /// How many times the view has been halved.
    zoom: i32,
    extent: (f64, f64),
    rate: f64,
}

impl Timeline {
    /// Keeps the cursor inside the song, and the window around the cursor.
    pub fn fit(&mut self, extent: (f64, f64), rate: f64) {
        (self.extent, self.rate) = (extent, rate);
        self.cursor = self.cursor.clamp(extent.0, extent.1);
        let length = extent.1 - extent.0;
        self.zoom = self
            .zoom
            .min((length * rate / MIN_ROWS).log2() as i32)
            .max(0);
        let width = length * 0.5_f64.powi(self.zoom);
        let is_kept = (self.window.1 - self.window.0 - width).abs() < 1e-9
            && (self.window.0..=self.window.1).contains(&self.cursor);
        let start = if is_kept {
            self.window.0
        } else {
            self.cursor - width / 2.0
        }
        .min(extent.1 - width)
        .max(extent.0);
        self.window = (start, start + width);
    }

    /// By whole rows, about a hundredth of the view for each step.
    pub fn step(&mut self, steps: f64) {
        let rows = ((self.window.1 - self.window.0) * self.rate / 100.0)
            .round()
            .max(1.0);
        self.move_to(self.cursor + steps * rows / self.rate);
    }

    pub fn move_to(&mut self, seconds: f64) {
        self.cursor = (seconds * self.rate).round() / self.rate;
        self.fit(self.extent, self.rate);
    }

    pub fn zoom(&mut self, step: i32) {
        self.zoom += step;
        self.fit(self.extent, self.rate);
    }
}
