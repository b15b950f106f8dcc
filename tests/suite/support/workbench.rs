//! The workbench without a terminal: keys in, text out.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use affectid::internals::explore::{Session, Update, Workers};
use affectid::internals::store::Cache;
use affectid::internals::study::Study;
use affectid::internals::tui::{App, KeyMap, Look, LookOptions};
use affectid::internals::workspace::Workspace;
use crossterm::event::Event;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

use super::Sandbox;

pub struct Workbench {
    pub app: App,
    updates: Receiver<Update<Session>>,
}

impl Workbench {
    pub fn open(sandbox: &Sandbox) -> Self {
        let (sender, updates) = channel();
        let workers = Workers::new(2, move |update| drop(sender.send(update))).unwrap();
        let study = Study::open(Workspace::open(&sandbox.path("")).unwrap()).unwrap();
        let session = Session::open(
            study,
            None,
            Cache::default(),
            Some(&sandbox.path(".state")),
            workers,
        )
        .unwrap();
        let mut workbench = Self {
            app: App::new(session, Look::load(&LookOptions::default(), None).unwrap()),
            updates,
        };
        workbench.settle();
        workbench
    }

    pub fn settle(&mut self) {
        self.wait_for(|session| !session.is_busy());
    }

    pub fn wait_for(&mut self, is_reached: impl Fn(&Session) -> bool) {
        while !is_reached(&self.app.session) {
            assert!(self.app.session.is_busy(), "all work ended without it");
            self.updates
                .recv_timeout(Duration::from_secs(300))
                .unwrap()
                .apply(&mut self.app.session);
        }
    }

    /// Presses the keys, named as the configuration names them, without waiting for any result.
    pub fn press_quickly(&mut self, keys: &str) {
        keys.split_whitespace()
            .for_each(|key| _ = self.app.input(&Event::Key(KeyMap::parse(key).unwrap())));
    }

    pub fn press(&mut self, keys: &str) {
        for key in keys.split_whitespace() {
            self.press_quickly(key);
            self.settle();
        }
    }

    pub fn frame(&mut self, width: u16, height: u16) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| self.app.render(frame)).unwrap();
        terminal.backend().buffer().clone()
    }

    pub fn screen(&mut self, width: u16, height: u16) -> String {
        let frame = self.frame(width, height);
        frame
            .area
            .rows()
            .map(|row| {
                row.positions()
                    .map(|position| frame[position].symbol())
                    .collect::<String>()
                    .trim_end()
                    .to_owned()
                    + "\n"
            })
            .collect()
    }

    pub fn r2(&self) -> Vec<Option<f64>> {
        self.app.session.evaluation().unwrap().held_out_r2()
    }
}
