//! Arrays inside `queue.record`.
//!
//! A replay finds an array from outside in its own buffer, its home, and must leave it there. In between, the recording
//! works on a shadow of its storage, whose writes are nodes like any other. At the end it knows what survives.

use crate::cl::base::lock;
use crate::cl::memory::Mem;
use crate::compute::exec::{
    Block, Contents, Dense, Elements, Engine, State, Storage, WeakList, map, runner,
};
use crate::compute::graph::Survivors;
use crate::compute::model::Layout;
use crate::runtime::{PutOff, recorder};
use crate::vm::{Result, pressure};
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// What one Compute has put off in an open recording.
pub(super) struct OpenArrays {
    engine: Arc<Engine>,
    pending: Mutex<WeakList<Contents>>,
    /// By the address of the storage from outside.
    shadows: Mutex<BTreeMap<usize, Shadow>>,
}

#[derive(Clone)]
struct Shadow {
    storage: Arc<Storage>,
    home: Arc<Block>,
    /// Keeps the storage from outside at its address, and lent.
    _outside: (Arc<Storage>, Option<Arc<Mem>>),
}

impl OpenArrays {
    /// Those of the recording that the running fiber is making, if it is making one.
    pub fn current(engine: &Arc<Engine>) -> Option<Arc<Self>> {
        if !engine.is_recording() {
            return None;
        }
        let mut found = None;
        recorder::edit(&engine.queue, |open| {
            let mut known = open.put_off.iter().filter_map(|each| {
                (each.clone() as Arc<dyn Any + Send + Sync>).downcast::<Self>().ok()
            });
            found = known.find(|each| Arc::ptr_eq(&each.engine, engine));
            if found.is_none() {
                let new = Arc::new(Self {
                    engine: engine.clone(),
                    pending: Mutex::default(),
                    shadows: Mutex::default(),
                });
                open.put_off.push(found.insert(new).clone());
            }
        });
        found
    }

    pub fn add(&self, contents: &Arc<Contents>) {
        lock(&self.pending).push(contents);
        recorder::edit(&self.engine.queue, |open| open.script.computes_arrays = true);
    }

    /// What stands for `outside` in the recording.
    pub fn shadow(&self, outside: &Arc<Storage>) -> Result<Arc<Storage>> {
        let Self { engine, shadows, .. } = self;
        let address = Arc::as_ptr(outside) as usize;
        if let Some(known) = lock(shadows).get(&address) {
            return Ok(known.storage.clone());
        }
        let nothing = Layout::point(0);
        let is_shared = outside.has_other_writers.load(Relaxed)
            && outside.read(engine, &nothing, outside.dtype).loan.is_some();
        let (Elements { loan, .. }, home) =
            recorder::set_aside(&engine.queue, || outside.lend(engine, &nothing, outside.dtype))?;
        let contents = Contents::new(State::Ready(home.clone()));
        let storage =
            Storage::new(contents, outside.size, outside.dtype, recorder::replays(&engine.queue));
        storage.has_other_writers.store(is_shared, Relaxed);
        recorder::edit(&engine.queue, |open| {
            open.used_storages.insert(address);
            outside.awaited_replay().into_iter().for_each(|awaited| open.depend_on(awaited));
        });
        lock(shadows).insert(
            address,
            Shadow { storage: storage.clone(), home, _outside: (outside.clone(), loan) },
        );
        Ok(storage)
    }
}

impl PutOff for OpenArrays {
    /// Records the work for the arrays that are still alive, and brings each shadow home.
    fn record(&self) -> Result<()> {
        let engine = &self.engine;
        let shadows: Vec<_> = lock(&self.shadows).values().cloned().collect();
        if lock(&self.pending).living().iter().any(|contents| contents.pending().is_some()) {
            pressure::collect_young_objects()?;
            let homes = shadows
                .iter()
                .map(|shadow| (shadow.storage.contents().serial, shadow.home.clone()))
                .collect();
            let pending = std::mem::take(&mut *lock(&self.pending)).living();
            runner::compute(engine, pending, Survivors::Held, &homes)?;
        }
        for Shadow { storage, home, .. } in shadows {
            let last = map::densify(
                engine,
                storage.read(engine, &Layout::dense(&[storage.size]), storage.dtype),
            )?;
            if !Arc::ptr_eq(&last.block, &home) {
                let at_home = Dense::of_block(home, &[storage.size], storage.dtype);
                last.copy_to(engine, &at_home)?;
                storage.replace(at_home.elements.contents);
            }
        }
        Ok(())
    }
}
