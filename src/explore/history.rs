//! Undo and redo.

const MAX_STEPS: usize = 1000;

#[derive(Debug)]
pub struct History<T> {
    past: Vec<T>,
    future: Vec<T>,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            past: Vec::new(),
            future: Vec::new(),
        }
    }
}

impl<T> History<T> {
    /// Remembers what an edit has just replaced.
    pub fn record(&mut self, replaced: T) {
        self.future.clear();
        self.past.push(replaced);
        self.past.drain(..self.past.len().saturating_sub(MAX_STEPS));
    }

    pub fn states_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.past.iter_mut().chain(&mut self.future)
    }

    /// Whether there was a step to take.
    pub fn undo(&mut self, present: &mut T) -> bool {
        self.past
            .pop()
            .map(|state| self.future.push(std::mem::replace(present, state)))
            .is_some()
    }

    pub fn redo(&mut self, present: &mut T) -> bool {
        self.future
            .pop()
            .map(|state| self.past.push(std::mem::replace(present, state)))
            .is_some()
    }
}
