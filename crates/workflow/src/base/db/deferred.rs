//! Keeps long computations, such as comparing large schemas, out of transactions.
//!
//! A [`transaction!`] that needs one goes on with an empty result, only to learn what else it needs,
//! and cannot commit. The results are computed once it has let go of its lock, and it runs again.
//! A result is looked up by all of its input, so none is used after that has changed.

use std::any::Any;
use std::collections::HashMap;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Conn;
use crate::{Result, compute};

/// This much takes about a millisecond, which is less than a second run.
const MOST_BYTES_IN_PLACE: usize = 32 * 1024;
/// Of all the small computations in one run.
const MOST_BYTES_IN_A_RUN: usize = 1024 * 1024;
/// After that it computes in place, so that a stream of edits cannot starve it.
const MOST_RERUNS: usize = 4;

/// `transaction!(db.write(), |tx| { .. })`. The block may run several times, so it must do nothing
/// but read and write through `tx`.
macro_rules! transaction {
    ($begin:expr, |$tx:ident| $body:expr) => {{
        let deferred = std::sync::Arc::new($crate::base::Deferred::default());
        loop {
            let run = async {
                let mut $tx = $begin.await?.deferring_to(&deferred);
                $body
            };
            let outcome: $crate::Result<_> = Box::pin(run).await;
            if !deferred.catch_up().await? {
                break outcome;
            }
        }
    }};
}

type Output = Box<dyn Any + Send>;

#[derive(Default)]
struct State {
    waiting: HashMap<u64, Box<dyn FnOnce() -> Result<Output> + Send>>,
    done: HashMap<u64, Output>,
    reruns: usize,
    bytes_in_place: usize,
}

#[derive(Default)]
pub(crate) struct Deferred {
    /// Random, so that nobody can craft two inputs with one hash.
    keys: RandomState,
    state: Mutex<State>,
}

/// Also counts the bytes.
struct Measured(DefaultHasher, usize);

impl Hasher for Measured {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
        self.1 += bytes.len();
    }

    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

impl Deferred {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_behind(&self) -> bool {
        !self.state().waiting.is_empty()
    }

    /// Computes what the last run lacked, and returns whether it lacked anything.
    pub async fn catch_up(&self) -> Result<bool> {
        let waiting = std::mem::take(&mut self.state().waiting);
        let was_behind = !waiting.is_empty();
        for (key, work) in waiting {
            let output = compute(work).await??;
            self.state().done.insert(key, output);
        }
        let mut state = self.state();
        (state.reruns, state.bytes_in_place) = (state.reruns + 1, 0);
        Ok(was_behind)
    }
}

impl Conn {
    /// `work` is a plain function, so that its result depends on `input` alone.
    pub async fn compute<I, T>(&mut self, input: I, work: fn(I) -> Result<T>) -> Result<T>
    where
        I: Hash + Send + 'static,
        T: Clone + Default + Send + 'static,
    {
        if let Some(deferred) = self.deferred() {
            let mut measured = Measured(deferred.keys.build_hasher(), 0);
            (input.type_id(), &input).hash(&mut measured);
            let (key, mut state) = (measured.finish(), deferred.state());
            if let Some(known) = state.done.get(&key).and_then(|output| output.downcast_ref::<T>())
            {
                return Ok(known.clone());
            }
            let is_long = measured.1 > MOST_BYTES_IN_PLACE
                || state.bytes_in_place + measured.1 > MOST_BYTES_IN_A_RUN;
            if is_long && state.reruns < MOST_RERUNS {
                let later = move || work(input).map(|output| Box::new(output) as Output);
                state.waiting.insert(key, Box::new(later));
                return Ok(T::default());
            }
            state.bytes_in_place += measured.1;
        }
        compute(move || work(input)).await?
    }
}
