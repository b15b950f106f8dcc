//! How a family's file declares its features to the catalogue.

/// A feature as its family's file declares it.
#[derive(Debug, Clone)]
pub(super) struct Declared {
    pub name: String,
    pub unit: &'static str,
    pub meaning: String,
    pub label: Option<&'static str>,
    pub is_proxy: bool,
    pub is_detail: bool,
}

pub(super) fn declare(
    name: impl Into<String>,
    unit: &'static str,
    meaning: impl Into<String>,
) -> Declared {
    Declared {
        name: name.into(),
        unit,
        meaning: meaning.into(),
        label: None,
        is_proxy: false,
        is_detail: false,
    }
}

impl Declared {
    pub fn thesis(self, label: &'static str) -> Self {
        Self {
            label: Some(label),
            ..self
        }
    }

    /// Stands in for one of the nine qualities that Friberg et al. had listeners rate.
    pub fn proxy(self) -> Self {
        Self {
            is_proxy: true,
            meaning: format!("proxy: {}", self.meaning),
            ..self
        }
    }

    /// Names a key or a pitch class. Transposing a song changes it, so no default model uses it.
    pub fn detail(self) -> Self {
        Self {
            is_detail: true,
            ..self
        }
    }

    pub fn for_midi(self) -> Self {
        Self {
            name: format!("midi_{}", self.name),
            ..self
        }
    }
}
