//! A bounded cache of computed values that threads share.

use std::hash::Hash;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

pub const MEGABYTE: usize = 1 << 20;

#[derive(Clone)]
struct Scale<V>(fn(&V) -> usize);

impl<K, V> Weighter<K, V> for Scale<V> {
    fn weight(&self, _: &K, value: &V) -> u64 {
        (size_of::<(K, V)>() + self.0(value)) as u64
    }
}

/// No lock is held while a value is computed, so a refit never waits for a hint; at worst both do the work.
pub struct Memo<K, V>(Cache<K, V, Scale<V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `bytes` gives what a value holds on the heap.
    pub fn new(max_bytes: usize, bytes: fn(&V) -> usize) -> Self {
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(64)
            .weight_capacity(max_bytes as u64)
            .build();
        let options = options.expect("both capacities are given");
        Self(Cache::with_options(
            options,
            Scale(bytes),
            DefaultHashBuilder::default(),
            DefaultLifecycle::default(),
        ))
    }

    /// A failure is not remembered.
    pub fn try_get<E>(&self, key: K, compute: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(known) = self.0.get(&key) {
            return Ok(known);
        }
        compute().inspect(|value| self.0.insert(key, value.clone()))
    }

    /// Replaces any value, as one that has grown must be to count at its new size.
    pub fn put(&self, key: K, value: V) {
        self.0.insert(key, value);
    }

    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let Ok(value) = self.try_get(key, || Ok::<V, std::convert::Infallible>(compute()));
        value
    }
}
