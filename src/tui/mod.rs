//! The screens. A key becomes an action, an action changes the state, and the state is drawn; each can be tested alone.

mod abilities;
mod actions;
#[cfg(unix)]
mod answers;
mod app;
mod chrome;
mod config;
mod correlations;
mod dispatch;
mod editor;
mod export;
mod footer;
mod frame;
mod glyphs;
mod header;
mod input;
mod keys;
mod layout;
mod list;
mod mouse;
mod overlay;
mod panes;
mod pictures;
mod plot;
mod rate;
mod rate_view;
mod raters;
mod rating;
mod song_list;
mod terminal;
mod text;
mod theme;
mod timeline;
mod workbench;

pub use actions::Action;
pub use app::App;
pub use config::{Look, LookOptions};
pub use keys::KeyMap;
pub use layout::{Page, Pane};
pub use rate::run as rate;
pub use terminal::check_terminal;
pub use workbench::run as workbench;
