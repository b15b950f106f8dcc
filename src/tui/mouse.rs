//! Clicks, drags and the wheel.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Margin, Position, Rect};

use super::app::{App, Content, Request};
use super::{Action, Pane, header, panes, plot};

impl App {
    pub(super) fn mouse(&mut self, mouse: MouseEvent) -> Request {
        let point = Position::new(mouse.column, mouse.row);
        let under = self
            .areas
            .iter()
            .find(|(_, area)| area.contains(point))
            .copied();
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) | MouseEventKind::Drag(MouseButton::Left) => 0,
            _ => return Request::Nothing,
        };
        let is_click = matches!(mouse.kind, MouseEventKind::Down(_));
        let is_on_time =
            under.is_some_and(|(pane, area)| self.time_at(pane, area, point).is_some());
        match (&mut self.overlay, under) {
            (Some(_), _) if is_click => self.overlay = None,
            (Some(overlay), _) => overlay.scroll.step(3 * wheel),
            (None, _) if is_on_time && wheel != 0 => self.timeline.zoom(-wheel as i32),
            (None, Some((pane, _))) if wheel != 0 => self.step_in(pane, 3 * wheel),
            (None, Some((pane, area))) => return self.press(pane, area, point, is_click),
            (None, None) => {
                if let Some(page) = header::page_at(self, point).filter(|_| is_click) {
                    self.open_page(page);
                }
            }
        }
        Request::Draw
    }

    fn time_at(&self, pane: Pane, area: Rect, point: Position) -> Option<f64> {
        let Content::Figure(figure) = self.contents.get(&pane)? else {
            return None;
        };
        let (start, end) = figure.cursor.map(|_| self.timeline.window)?;
        Some(start + (end - start) * plot::share_across(area.inner(Margin::new(1, 1)), point.x))
    }

    /// A click on the cell that already has the cursor acts on it.
    fn press(&mut self, pane: Pane, area: Rect, point: Position, is_click: bool) -> Request {
        let before = (self.focus, self.scroll(pane).cursor, self.editor.output);
        self.set_focus(pane);
        if let Some(time) = self.time_at(pane, area, point) {
            self.player = None;
            self.timeline.move_to(time);
        }
        let scroll = self.scroll(pane);
        let row = point
            .y
            .checked_sub(area.y + 1 + pane.header_rows(area))
            .map(|line| scroll.offset + usize::from(line))
            .filter(|row| scroll.shown().contains(row));
        let Some(row) = row.filter(|_| !self.contents.contains_key(&pane)) else {
            return Request::Draw;
        };
        self.step_in(pane, row as isize - scroll.cursor as isize);
        if pane == Pane::Model {
            self.editor.output = panes::output_at(self, area, point.x);
        }
        match pane {
            _ if !is_click || before != (pane, row, self.editor.output) => Request::Draw,
            Pane::Model | Pane::Predictors => self.act(Action::Toggle),
            Pane::Board => self.act(Action::Choose),
            _ => Request::Draw,
        }
    }
}
