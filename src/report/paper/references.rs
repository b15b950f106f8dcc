//! The works that a report cites.

use std::collections::BTreeSet;

use crate::report::Document;

/// As it is listed, and then its authors and year as they are cited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work(&'static str, &'static str, u16);

pub const DEAM: Work = Work(
    "Aljanaki, A., Yang, Y.-H., & Soleymani, M. (2017). Developing a benchmark for emotional analysis of music. PLoS ONE, 12(3), e0173392.",
    "Aljanaki, Yang & Soleymani",
    2017,
);
pub const VGMIDI: Work = Work(
    "Ferreira, L. N., & Whitehead, J. (2019). Learning to generate music with sentiment. Proceedings of the 20th ISMIR Conference, 384–390.",
    "Ferreira & Whitehead",
    2019,
);
pub const FRIBERG: Work = Work(
    "Friberg, A., Schoonderwaldt, E., Hedblad, A., Fabiani, M., & Elowsson, A. (2014). Using perceptually defined music features in music information retrieval. arXiv:1403.7923.",
    "Friberg et al.",
    2014,
);
pub const SIGN_FLIPS: Work = Work(
    "Hemerik, J., Goeman, J. J., & Finos, L. (2020). Robust testing in generalized linear models by sign flipping score contributions. Journal of the Royal Statistical Society B, 82(3), 841–864.",
    "Hemerik, Goeman & Finos",
    2020,
);
pub const KORHONEN: Work = Work(
    "Korhonen, M. D. (2004). Modeling continuous emotional appraisals of music using system identification. Master's thesis, University of Waterloo.",
    "Korhonen",
    2004,
);
pub const LJUNG: Work = Work(
    "Ljung, L. (1999). System identification: Theory for the user (2nd ed.). Prentice Hall.",
    "Ljung",
    1999,
);
pub const SCHUBERT: Work = Work(
    "Schubert, E. (2004). Modeling perceived emotion with continuous musical features. Music Perception, 21(4), 561–585.",
    "Schubert",
    2004,
);
pub const ACTIVITY: Work = Work(
    "Upham, F., & McAdams, S. (2018). Activity analysis and coordination in continuous responses to music. Music Perception, 35(3), 253–294.",
    "Upham & McAdams",
    2018,
);
pub const STEP_DOWN: Work = Work(
    "Westfall, P. H., & Young, S. S. (1993). Resampling-based multiple testing. Wiley.",
    "Westfall & Young",
    1993,
);

/// Those that have been cited.
#[derive(Default)]
pub struct References(BTreeSet<Work>);

impl References {
    /// As in `Korhonen (2004)`.
    pub fn named(&mut self, work: Work) -> String {
        self.0.insert(work);
        format!("{} ({})", work.1, work.2)
    }

    /// As in `(Korhonen 2004)`.
    pub fn aside(&mut self, work: Work) -> String {
        self.0.insert(work);
        format!("({} {})", work.1, work.2)
    }

    pub fn write(self, page: &mut Document) {
        if !self.0.is_empty() {
            page.section("References");
            page.texts(self.0.iter().map(|work| work.0.to_owned()));
        }
    }
}
