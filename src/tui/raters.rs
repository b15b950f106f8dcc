//! What the keys do with raters, and with the moments that they share.

use super::overlay::{Overlay, Purpose};
use super::{App, Page, Pane};
use crate::error::{Result, fail};
use crate::listeners::Moment;

impl App {
    /// `(song, output, moment)`, in order of song and time, of all songs or `only` one.
    pub(super) fn moments(&self, only: Option<usize>) -> Vec<(usize, usize, &Moment)> {
        let Some(Ok(together)) = &self.session.analyses.together.result else {
            return Vec::new();
        };
        let place = |song: usize| {
            self.session
                .study
                .song_index(&together.audience.songs[song].0)
        };
        let only = only.map(|song| {
            together
                .audience
                .song(self.session.study.songs.get(song)?.name())
        });
        let mut all = Vec::from_iter(
            together
                .moments()
                .filter(|(piece, _)| only.is_none_or(|song| song == Some(piece.song)))
                .filter_map(|(piece, moment)| Some((place(piece.song)?, piece.output, moment))),
        );
        all.sort_by(|a, b| a.0.cmp(&b.0).then(a.2.peak.total_cmp(&b.2.peak)));
        all
    }

    /// Goes to the next moment, and plays it from a little before if there is sound.
    pub(super) fn next_moment(&mut self, is_repeated: bool) -> Result<()> {
        /// In seconds. Listeners answer what they heard this long before.
        const LEAD: f64 = 5.0;
        if self.page != Page::Ratings {
            self.open_page(Page::Ratings);
            return Ok(());
        }
        let (all, now) = (
            self.moments(None),
            (self.songs.chosen, self.timeline.cursor),
        );
        let now = self.last_moment.filter(|_| is_repeated).unwrap_or(now);
        let Some(&(song, _, moment)) = all
            .iter()
            .find(|(song, _, moment)| (*song, moment.peak) > now)
            .or(all.first())
        else {
            fail!("no moment has been found in which the listeners move together");
        };
        let peak = moment.peak;
        (
            self.songs.chosen,
            self.timeline.cursor,
            self.last_moment,
            self.player,
        ) = (song, peak, Some((song, peak)), None);
        self.songs.filter.clear();
        if let Some(audio) = &self.session.study.songs[song].files.audio {
            self.player = Some((
                crate::listen::Player::start(audio, (peak - LEAD).max(0.0))?,
                song,
            ));
        }
        Ok(())
    }

    pub(super) fn sort_raters(&mut self) -> String {
        let attributes = &self.session.study.attributes;
        self.rater_order = self.rater_order.next(attributes);
        format!("listeners by {}", self.rater_order.name(attributes))
    }

    pub(super) fn one_listener(&mut self) {
        let rater = self
            .chosen_rater()
            .filter(|_| self.focus == Pane::Raters)
            .cloned();
        match self.session.draft.selection.only_rater.clone() {
            None if rater.is_none() => {
                self.overlay = Some(Overlay::picker(Purpose::OneListener, self.raters.clone()))
            }
            current => self.session.select(|selection| {
                selection.only_rater = rater.filter(|rater| Some(rater) != current.as_ref())
            }),
        }
    }
}
