//! A cache of computed values that threads share.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock is held while a value is computed, so a refit never waits for a hint; at worst both do the work.
#[derive(Debug)]
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let known = self.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            self.lock().entry(key).or_insert(value).clone()
        })
    }

    /// Forgets everything once there are more than `most` values.
    pub fn bound(&self, most: usize) {
        let mut values = self.lock();
        if values.len() > most {
            values.clear();
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
