//! What a header says that a column holds.

use serde::Deserialize;

use crate::series::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum TimeUnit {
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "ms")]
    Milliseconds,
    #[serde(rename = "min")]
    Minutes,
}

impl TimeUnit {
    pub fn to_seconds(self, time: f64) -> f64 {
        match self {
            Self::Seconds => time,
            Self::Milliseconds => time / 1000.0,
            Self::Minutes => time * 60.0,
        }
    }
}

/// What the workspace says about tables that do not describe themselves.
#[derive(Debug, Clone, Default)]
pub struct Naming {
    /// The names of all columns, in order, in place of any header.
    pub columns: Option<Vec<String>>,
    pub time_unit: Option<TimeUnit>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// With its unit, where the header states one.
    Time(Option<TimeUnit>),
    Song,
    Rater,
    /// Names the output that the row's value is for.
    Output,
    /// One moment of a wide table, such as `sample_15000ms`, in seconds.
    Moment(f64),
    /// An index, or a note that a rating program adds.
    Ignored,
    Value,
}

impl Role {
    pub fn of(header: &str) -> Self {
        let key = Name::letters(header);
        match key.as_str() {
            "song" | "songid" | "songname" | "musicid" | "clip" | "clipid" | "track" | "trackid" | "piece"
            | "stimulus" | "excerpt" | "file" | "filename" | "originalname" => Self::Song,
            "rater" | "raterid" | "participant" | "participantid" | "subject" | "subjectid" | "listener"
            | "listenerid" | "annotator" | "workerid" => Self::Rater,
            "output" | "dimension" => Self::Output,
            "" | "_" | "#" | "index" | "unnamed0" | "frameindex" | "lowerlabel" | "upperlabel" | "minimumvalue"
            | "midpointvalue" | "maximumvalue" | "numberofsteps" | "databasename" | "externalpid" | "sessionid" => {
                Self::Ignored
            }
            "videotime" => Self::Time(Some(TimeUnit::Milliseconds)),
            _ if header.starts_with("Unnamed: ") => Self::Ignored,
            _ => Self::time(&key).or_else(|| Self::moment(header)).unwrap_or(Self::Value),
        }
    }

    fn time(key: &str) -> Option<Self> {
        let stems = ["timestamp", "frametime", "time", "elapsed"];
        let unit = stems.iter().find_map(|stem| key.strip_prefix(stem));
        match (unit.map_or(key, |unit| unit.trim_start_matches("in")), unit.is_some()) {
            ("" | "mmss" | "hhmmss", true) | ("t", false) => Some(Self::Time(None)),
            ("s", true) | ("sec" | "secs" | "second" | "seconds", _) => Some(Self::Time(Some(TimeUnit::Seconds))),
            ("ms" | "msec" | "millis" | "milliseconds", _) => Some(Self::Time(Some(TimeUnit::Milliseconds))),
            ("min", true) | ("minutes", _) => Some(Self::Time(Some(TimeUnit::Minutes))),
            _ => None,
        }
    }

    fn moment(header: &str) -> Option<Self> {
        let header = header.to_lowercase().replace([' ', '_'], "");
        let stamp = header.strip_prefix("sample")?;
        let milliseconds = stamp.strip_suffix("ms").and_then(|number| number.parse::<f64>().ok());
        let seconds = milliseconds.map(|time| time / 1000.0).or_else(|| stamp.strip_suffix('s')?.parse().ok());
        seconds.filter(|seconds| seconds.is_finite()).map(Self::Moment)
    }

    /// For a time column, the unit that its header states, if any.
    pub fn time_unit(self) -> Option<Option<TimeUnit>> {
        if let Self::Time(unit) = self { Some(unit) } else { None }
    }

    /// Whether this header could hardly be anything but a header.
    pub fn is_telling(self) -> bool {
        !matches!(self, Self::Value | Self::Ignored)
    }
}

/// Whether a row's or a column's label says that it sums up the others.
pub fn is_summary(label: &str) -> bool {
    ["total", "sum", "mean", "average", "avg", "median", "sd", "std", "stdev"].contains(&Name::letters(label).as_str())
}
