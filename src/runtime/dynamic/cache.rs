//! The sessions of eager evaluation, of which the most recently used are kept.

use std::collections::HashMap;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use super::settings::Memory;
use super::{LoadedModel, runtime};
use crate::error::Result;
use crate::proto::ModelProto;
use crate::runtime::SessionOptions;
use crate::tensor::Tensor;

/// The most bytes of models, which may hold tables as long as their inputs.
const CAPACITY: usize = 64 << 20;
/// What a session counts for however small its model, so that at most 1,024 are kept.
const LEAST_WEIGHT: usize = CAPACITY / 1024;

/// Null, or a leaked cache. It is a pointer so that a forked child can start afresh.
static SESSIONS: AtomicPtr<Cache<LoadedModel>> = AtomicPtr::new(ptr::null_mut());

#[cfg(test)]
thread_local! {
    /// How many sessions this thread has made, so that tests can see which calls reuse one.
    pub(crate) static SESSIONS_MADE: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Runs the model that `key` stands for on inputs in its order, and makes it only if need be.
pub(crate) fn run_cached(
    key: u128,
    model: impl FnOnce() -> Result<ModelProto>,
    inputs: &[Tensor],
) -> Result<Vec<Tensor>> {
    runtime()?;
    let sessions = sessions();
    let session = match sessions.get(key) {
        Some(session) => session,
        None => {
            let bytes = model()?.to_bytes()?;
            sessions.insert(key, load(&bytes)?, bytes.len().max(LEAST_WEIGHT))
        }
    };
    session.run_in_order(inputs)
}

fn load(model: &[u8]) -> Result<LoadedModel> {
    #[cfg(test)]
    SESSIONS_MADE.set(SESSIONS_MADE.get() + 1);
    let options = SessionOptions::default().optimize(false);
    LoadedModel::load_with(model, &options, Memory::Freed, &|_, _| Ok(()))
}

fn sessions() -> &'static Cache<LoadedModel> {
    if SESSIONS.load(Ordering::Acquire).is_null() {
        // A thread that loses this race leaks an empty cache.
        let (null, new) = (ptr::null_mut(), Box::into_raw(Box::new(Cache::new(CAPACITY))));
        let _ = SESSIONS.compare_exchange(null, new, Ordering::AcqRel, Ordering::Acquire);
    }
    // SAFETY: a cache is never freed, and the pointer is only cleared in a fork, not in this call.
    unsafe { &*SESSIONS.load(Ordering::Acquire) }
}

/// Forgets the cache after a fork: its lock may be held, and its sessions lost their threads.
#[cfg(unix)]
pub(super) fn abandon() {
    SESSIONS.store(ptr::null_mut(), Ordering::Release);
}

/// A map that drops its least recently used entries when it is too heavy. Lookups share the lock.
struct Cache<T> {
    entries: RwLock<HashMap<u128, Entry<T>>>,
    clock: AtomicU64,
    capacity: usize,
}

struct Entry<T> {
    value: Arc<T>,
    weight: usize,
    last_use: AtomicU64,
}

impl<T> Cache<T> {
    fn new(capacity: usize) -> Self {
        Self { entries: RwLock::default(), clock: AtomicU64::new(0), capacity }
    }

    fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed)
    }

    fn get(&self, key: u128) -> Option<Arc<T>> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.get(&key)?;
        entry.last_use.store(self.tick(), Ordering::Relaxed);
        Some(entry.value.clone())
    }

    fn insert(&self, key: u128, value: T, weight: usize) -> Arc<T> {
        let value = Arc::new(value);
        let entry = Entry { value: value.clone(), weight, last_use: self.tick().into() };
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        let mut displaced = Vec::from_iter(entries.insert(key, entry));
        // The scans cost far less than making the session that is being inserted.
        while entries.values().map(|own| own.weight).sum::<usize>() > self.capacity.max(weight) {
            let oldest = entries.iter().min_by_key(|(_, e)| e.last_use.load(Ordering::Relaxed));
            displaced.extend(oldest.map(|(&key, _)| key).and_then(|key| entries.remove(&key)));
        }
        // Releasing a session takes time, so the lock goes first.
        drop((entries, displaced));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_entry_goes() {
        let cache = Cache::new(2);
        cache.insert(1, "one", 1);
        let two = Arc::downgrade(&cache.insert(2, "two", 1));
        cache.get(1);
        cache.insert(3, "three", 1);
        cache.insert(3, "three again", 1);
        let kept = [1, 2, 3].map(|key| cache.get(key).map(|value| *value));
        assert_eq!(kept, [Some("one"), None, Some("three again")]);
        assert!(two.upgrade().is_none());

        cache.insert(4, "heavy", 5);
        assert_eq!([1, 3, 4].map(|key| cache.get(key).is_some()), [false, false, true]);
    }
}
