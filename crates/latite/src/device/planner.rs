//! Maps a problem's key to its parameters and compiled kernel.
//!
//! The first call with a key consults the look-up and compiles. Later ones find the plan in a map
//! that they read without a lock, which also keeps the `cpu` device safe across a fork.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwap;
use latite_device::{Info, Kernel, Source};
use latite_tune::{Choice, Constraint, Key, Overrides, Parameters};
use rustc_hash::FxHashMap;

use crate::explain::Step;
use crate::{Device, Error, Result, kernels};

/// Something with parameters: a family of kernels, or an algorithm above them.
pub(crate) trait Family: 'static {
    const NAME: &'static str;
    type Key: Key;
    type Parameters: Parameters;

    /// Every point that passes computes the right result.
    fn check(parameters: &Self::Parameters, key: &Self::Key, device: &Info) -> Constraint;

    /// Promising points, best first. They need not be valid, but one must be, on any device.
    fn model(key: &Self::Key, device: &Info) -> Vec<Self::Parameters>;

    /// The kernel, if this family has one.
    fn source(_: &Self::Parameters, _: &Self::Key, _: &Info) -> Option<Source> {
        None
    }

    /// Whether this point can stand in for one that a driver has rejected.
    fn is_portable(_: &Self::Parameters) -> bool {
        true
    }
}

pub(crate) struct Plan<F: Family> {
    pub parameters: F::Parameters,
    /// `None` for an algorithm, and in a rehearsal.
    pub kernel: Option<Kernel>,
    /// Its place among the look-up's choices.
    rank: usize,
    /// Its place in a rehearsal's journal.
    step: usize,
}

type Plans<F> = FxHashMap<<F as Family>::Key, Arc<Plan<F>>>;

#[derive(Clone, Default)]
struct Table {
    overrides: Arc<Overrides>,
    /// Holds a `Plans<F>` for each family `F`.
    families: FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>,
}

impl Table {
    fn plans<F: Family>(&self) -> Option<&Plans<F>> {
        self.families.get(&TypeId::of::<F>())?.downcast_ref()
    }
}

#[derive(Default)]
pub(crate) struct Planner {
    table: ArcSwap<Table>,
    /// Only a rehearsal keeps one.
    journal: Option<Mutex<Vec<Step>>>,
    fallbacks: AtomicUsize,
}

impl Planner {
    pub fn set_overrides(&self, text: &str) -> Result<()> {
        let overrides = Overrides::parse(text, &kernels::families());
        let overrides = Arc::new(overrides.map_err(|bad| Error::invalid(bad.to_string()))?);
        self.table.store(Arc::new(Table { overrides, ..Table::default() }));
        Ok(())
    }

    pub(super) fn rehearsal(&self) -> Self {
        let table = Table { overrides: self.table.load().overrides.clone(), ..Table::default() };
        Self {
            table: ArcSwap::from_pointee(table),
            journal: Some(Mutex::default()),
            ..Self::default()
        }
    }

    /// The plans that a rehearsal has used, in the order of their first use.
    pub fn journal(&self) -> Vec<Step> {
        self.write_journal(|steps| steps.clone()).unwrap_or_default()
    }

    /// How many kernels a driver has rejected. Checks and tests require none.
    pub fn fallbacks(&self) -> usize {
        self.fallbacks.load(Ordering::Relaxed)
    }

    fn write_journal<T>(&self, write: impl FnOnce(&mut Vec<Step>) -> T) -> Option<T> {
        Some(write(&mut self.journal.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn remember<F: Family>(&self, key: F::Key, plan: &Arc<Plan<F>>, overrides: &Arc<Overrides>) {
        self.table.rcu(|table| {
            let mut table = Table::clone(table);
            // A plan made under overrides that have since been replaced is used only once.
            if Arc::ptr_eq(&table.overrides, overrides) {
                let mut plans = table.plans::<F>().cloned().unwrap_or_default();
                plans.insert(key, plan.clone());
                table.families.insert(TypeId::of::<F>(), Arc::new(plans));
            }
            table
        });
    }
}

/// A driver's refusal of the choice of this rank.
type Rejection = (usize, latite_device::Error);

impl Device {
    /// The parameters of an algorithm.
    pub(crate) fn parameters<F: Family>(&self, key: F::Key) -> Result<F::Parameters> {
        self.with_plan::<F, _>(key, |plan| Ok(plan.parameters))
    }

    /// Calls `launch` with the plan for `key`, and again with the next if the driver rejects that.
    pub(crate) fn with_plan<F: Family, T>(
        &self,
        key: F::Key,
        mut launch: impl FnMut(&Plan<F>) -> latite_device::Result<T>,
    ) -> Result<T> {
        let known =
            self.planner().table.load().plans::<F>().and_then(|plans| plans.get(&key).cloned());
        let mut plan = known.map_or_else(|| self.make_plan::<F>(key, None), Ok)?;
        self.planner().write_journal(|steps| steps[plan.step].calls += 1);
        loop {
            match launch(&plan) {
                Err(rejection @ latite_device::Error::Rejected { .. }) => {
                    plan = self.make_plan::<F>(key, Some((plan.rank, rejection)))?;
                }
                outcome => return Ok(outcome?),
            }
        }
    }

    #[cold]
    fn make_plan<F: Family>(
        &self,
        key: F::Key,
        mut rejection: Option<Rejection>,
    ) -> Result<Arc<Plan<F>>> {
        let (planner, info) = (self.planner(), self.info());
        let overrides = planner.table.load().overrides.clone();
        let check = |parameters: &F::Parameters| F::check(parameters, &key, info);
        let choices = latite_tune::look_up(F::NAME, &overrides, &F::model(&key, info), check)
            .map_err(|bad| Error::invalid(format!("on {self}, {bad}")))?;

        for (rank, Choice { parameters, origin }) in choices.into_iter().enumerate() {
            if let Some((rejected, reason)) = &rejection {
                if rank <= *rejected || !F::is_portable(&parameters) {
                    continue;
                }
                if planner.fallbacks.fetch_add(1, Ordering::Relaxed) == 0 {
                    tracing::warn!("a portable kernel stands in on {self}, because {reason}");
                }
            }
            let source = F::source(&parameters, &key, info);
            let describe = || Step::new(F::NAME, &key, &parameters, origin, source.clone());
            let step = planner.write_journal(|steps| {
                steps.push(describe());
                steps.len() - 1
            });
            let to_compile = source.filter(|_| step.is_none());
            match to_compile.map(|source| self.queue().kernel(source)).transpose() {
                Err(reason @ latite_device::Error::Rejected { .. }) => {
                    rejection = Some((rank, reason))
                }
                kernel => {
                    let step = step.unwrap_or_default();
                    let plan = Arc::new(Plan { parameters, kernel: kernel?, rank, step });
                    planner.remember(key, &plan, &overrides);
                    return Ok(plan);
                }
            }
        }
        let (_, reason) = rejection.expect("the look-up gives at least one choice");
        Err(reason.into())
    }
}
