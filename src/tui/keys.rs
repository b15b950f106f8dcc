//! Which key does what, after the user's rebinding.

use std::collections::HashMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use indexmap::IndexMap;

use super::actions::{Action, DECLARED};
use crate::error::unknown;
use crate::report::Table;

const NAMED: [(&str, KeyCode); 15] = [
    ("space", KeyCode::Char(' ')),
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("backtab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
];

/// Without the modifiers that only served to type the character. Terminals differ in whether they report Shift, and
/// Windows reports AltGr, which many keyboards need for `[` and `]`, as Ctrl and Alt.
pub fn as_typed(key: KeyEvent) -> KeyEvent {
    let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
    let is_symbol = matches!(key.code, KeyCode::Char(c) if !c.is_ascii_alphanumeric());
    let spent = if is_symbol && key.modifiers.contains(alt_gr) {
        alt_gr
    } else {
        KeyModifiers::NONE
    };
    KeyEvent::new(key.code, key.modifiers - KeyModifiers::SHIFT - spent)
}

#[derive(Debug, Clone)]
pub struct KeyMap {
    actions: HashMap<KeyEvent, Action>,
    names: HashMap<Action, Vec<String>>,
}

impl KeyMap {
    /// As in `x`, `X`, `space`, `f5` or `ctrl-r`.
    pub fn parse(name: &str) -> Option<KeyEvent> {
        for (prefix, modifier) in [
            ("ctrl-", KeyModifiers::CONTROL),
            ("alt-", KeyModifiers::ALT),
        ] {
            if let Some(key) = name.strip_prefix(prefix).and_then(Self::parse) {
                return Some(KeyEvent::new(key.code, key.modifiers | modifier));
            }
        }
        let named = NAMED
            .iter()
            .find(|known| known.0 == name)
            .map(|known| known.1);
        let function = || name.strip_prefix('f')?.parse().ok().map(KeyCode::F);
        named
            .or_else(|| name.parse().ok().map(KeyCode::Char))
            .or_else(function)
            .map(KeyEvent::from)
    }

    /// `rebound` gives some actions' keys in place of their defaults. A fault comes with the action that it is about.
    pub fn new(rebound: &IndexMap<String, Vec<String>>) -> Result<Self, (String, String)> {
        if let Some(name) = rebound
            .keys()
            .find(|name| !DECLARED.iter().any(|declared| declared.name == *name))
        {
            return Err((
                name.clone(),
                unknown(
                    "action",
                    name,
                    DECLARED.iter().map(|declared| declared.name),
                ),
            ));
        }
        let mut map = Self {
            actions: HashMap::new(),
            names: HashMap::new(),
        };
        let (own, default): (Vec<_>, Vec<_>) = DECLARED
            .iter()
            .partition(|declared| rebound.contains_key(declared.name));
        for declared in default.into_iter().chain(own) {
            let names = rebound
                .get(declared.name)
                .cloned()
                .unwrap_or_else(|| declared.keys.iter().map(|key| (*key).to_owned()).collect());
            for name in &names {
                let key = Self::parse(name)
                    .ok_or_else(|| (declared.name.to_owned(), format!("`{name}` is not a key")))?;
                if let Some(other) = map
                    .actions
                    .insert(key, declared.action)
                    .filter(|other| *other != declared.action)
                {
                    return Err((
                        declared.name.to_owned(),
                        format!(
                            "`{name}` is also bound to `{}`; give that another key",
                            DECLARED[other as usize].name
                        ),
                    ));
                }
            }
            map.names.insert(declared.action, names);
        }
        Ok(map)
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        self.actions.get(&as_typed(key)).copied()
    }

    /// The first key of an action, or the palette's for one that has none.
    pub fn key(&self, action: Action) -> &str {
        self.names[&action]
            .first()
            .or(self.names[&Action::Palette].first())
            .map_or("", String::as_str)
    }

    pub fn keys(&self, action: Action) -> String {
        self.names[&action].join(" ")
    }

    /// A table for each group of actions.
    pub fn tables(&self) -> Vec<(&'static str, Table)> {
        let row = |declared: &super::actions::Declared| {
            vec![
                self.keys(declared.action),
                declared.name.to_owned(),
                declared.meaning.to_owned(),
            ]
        };
        DECLARED
            .chunk_by(|a, b| a.group == b.group)
            .map(|group| {
                (
                    group[0].group,
                    Table::new(3, ["keys", "action", "what it does"], group.iter().map(row)),
                )
            })
            .collect()
    }
}
