//! What a header says that a column holds.

use super::TimeUnit;

use crate::series::Name;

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
    /// The bounds of an episode or a frame.
    Start,
    End,
    Duration,
    /// Tells apart the times that one rater rated one song.
    Pass,
    /// An index, a note that a rating program adds, or what the workspace leaves out.
    Unused,
    /// Says something about the row that no model takes, such as a remark or an age.
    Attribute,
    Value,
}

const SONG_WORDS: [&str; 14] = [
    "song", "clip", "track", "piece", "stimulus", "stim", "excerpt", "title", "video", "music",
    "audio", "sound", "media", "file",
];
pub const RATER_WORDS: [&str; 12] = [
    "rater",
    "participant",
    "subject",
    "subj",
    "sub",
    "listener",
    "annotator",
    "worker",
    "user",
    "judge",
    "respondent",
    "coder",
];

impl Role {
    pub fn of(header: &str) -> Self {
        let key = Name::letters(header);
        match key.as_str() {
            "song" | "songid" | "songname" | "musicid" | "clip" | "clipid" | "track"
            | "trackid" | "piece" | "stimulus" | "excerpt" | "file" | "filename"
            | "originalname" => Self::Song,
            "rater" | "raterid" | "participant" | "participantid" | "subject" | "subjectid"
            | "listener" | "listenerid" | "annotator" | "workerid" => Self::Rater,
            "output" | "dimension" => Self::Output,
            "" | "_" | "#" | "index" | "unnamed0" | "frameindex" | "lowerlabel" | "upperlabel"
            | "minimumvalue" | "midpointvalue" | "maximumvalue" | "numberofsteps"
            | "databasename" | "externalpid" => Self::Unused,
            "sessionid" => Self::Pass,
            "videotime" => Self::Time(Some(TimeUnit::Milliseconds)),
            _ if header.starts_with("Unnamed: ") || is_psychopy_s_own(header) => Self::Unused,
            _ if header.ends_with(".time") => Self::Time(Some(TimeUnit::Seconds)),
            _ => Self::time(&key)
                .or_else(|| Self::moment(header))
                .unwrap_or(Self::Value),
        }
    }

    /// What a header suggests, for a role that nothing else fills.
    pub fn hinted(header: &str) -> Self {
        let key = Name::letters(header);
        let ends = [
            "", "id", "no", "nr", "num", "number", "name", "code", "title", "file", "path",
        ];
        let is = |stems: &[&str]| {
            stems.iter().any(|stem| {
                key.strip_prefix(stem)
                    .is_some_and(|end| ends.contains(&end))
            })
        };
        match key.trim_end_matches("time") {
            "start" | "onset" | "begin" | "from" => Self::Start,
            "end" | "offset" | "stop" | "to" => Self::End,
            "duration" => Self::Duration,
            "pid" | "responseid" => Self::Rater,
            _ if is(&SONG_WORDS) => Self::Song,
            _ if is(&RATER_WORDS) => Self::Rater,
            _ if is(&["session", "pass", "repetition", "run", "take"]) => Self::Pass,
            "age" | "gender" | "sex" => Self::Attribute,
            _ => Self::Value,
        }
    }

    fn time(key: &str) -> Option<Self> {
        let stems = ["timestamp", "frametime", "time", "elapsed"];
        let unit = stems.iter().find_map(|stem| key.strip_prefix(stem));
        match (
            unit.map_or(key, |unit| unit.trim_start_matches("in")),
            unit.is_some(),
        ) {
            ("" | "mmss" | "hhmmss", true) | ("t", false) => Some(Self::Time(None)),
            ("s", true) | ("sec" | "secs" | "second" | "seconds", _) => {
                Some(Self::Time(Some(TimeUnit::Seconds)))
            }
            ("ms" | "msec" | "millis" | "milliseconds", _) => {
                Some(Self::Time(Some(TimeUnit::Milliseconds)))
            }
            ("min", true) | ("minutes", _) => Some(Self::Time(Some(TimeUnit::Minutes))),
            _ => None,
        }
    }

    fn moment(header: &str) -> Option<Self> {
        let header = header.to_lowercase().replace([' ', '_'], "");
        let stamp = header.strip_prefix("sample")?;
        let milliseconds = stamp
            .strip_suffix("ms")
            .and_then(|number| number.parse::<f64>().ok());
        let seconds = milliseconds
            .map(|time| time / 1000.0)
            .or_else(|| stamp.strip_suffix('s')?.parse().ok());
        seconds
            .filter(|seconds| seconds.is_finite())
            .map(Self::Moment)
    }

    /// For a time column, the unit that its header states, if any.
    pub fn time_unit(self) -> Option<Option<TimeUnit>> {
        if let Self::Time(unit) = self {
            Some(unit)
        } else {
            None
        }
    }

    /// Whether this header could hardly be anything but a header.
    pub fn is_telling(self) -> bool {
        !matches!(self, Self::Value | Self::Unused | Self::Pass)
    }
}

/// In lower case.
pub fn words(label: &str) -> Vec<String> {
    label
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub fn is_mean(word: &str) -> bool {
    ["mean", "average", "avg", "median"].contains(&word)
}

pub fn is_spread(word: &str) -> bool {
    ["sd", "std", "stdev", "stddev", "sem", "var", "variance"].contains(&word)
}

/// Whether a row's or a column's label says that it sums up the others.
pub fn is_summary(label: &str) -> bool {
    let word = Name::letters(label);
    is_mean(&word) || is_spread(&word) || word == "total" || word == "sum"
}

/// Whether a word names what listeners rate, and hardly what a program measures.
pub fn is_rating_name(word: &str) -> bool {
    [
        "valence",
        "arousal",
        "tension",
        "dominance",
        "liking",
        "pleasantness",
        "rating",
    ]
    .contains(&word)
}

pub fn is_timelike(header: &str) -> bool {
    let is_unit =
        |word: &str| ["ms", "msec", "sec", "secs", "seconds", "elapsed", "clock"].contains(&word);
    words(header)
        .iter()
        .any(|word| word.starts_with("time") || word.ends_with("time") || is_unit(word))
}

/// The columns in which PsychoPy keeps its loops, buttons and settings.
fn is_psychopy_s_own(header: &str) -> bool {
    let property = header.rsplit_once('.').map_or("", |(_, property)| property);
    [
        "frameRate",
        "psychopyVersion",
        "expName",
        "expStart",
        "thisN",
        "thisTrialN",
        "thisRepN",
        "thisRow.t",
    ]
    .contains(&header)
        || [
            "thisN",
            "thisRepN",
            "thisTrialN",
            "thisIndex",
            "ran",
            "order",
            "started",
            "stopped",
        ]
        .contains(&property)
        || property.ends_with("Button")
}
