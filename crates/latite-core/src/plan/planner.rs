//! Maps a problem's key to its parameters and compiled kernel.
//!
//! The first call with a key consults the look-up and compiles. Later ones find the plan in a map
//! that they read without a lock, which also keeps the `cpu` device safe across a fork.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwap;
use latite_device::{Kernel, Source, room};
use latite_tune::{Choice, Parameters, Trial, Tunable, TuningContext};
use rustc_hash::FxHashMap;

use super::family::{Family, OnDevice};
use super::step::Step;
use super::stopwatch::Stopwatch;
use super::{Device, Variant};
use crate::base::{Error, Result};

pub(crate) struct Plan<F: Family> {
    pub key: F::Key,
    pub parameters: F::Parameters,
    /// The compiled kernel, or `None` for an algorithm and in a dry run.
    pub kernel: Option<Kernel>,
    /// The plan's index among the look-up's choices.
    rank: usize,
    /// The plan's index in a dry run's journal.
    step: usize,
}

type Plans<F> = FxHashMap<(<F as Family>::Key, Variant), Arc<Plan<F>>>;
type AnyPlans = Arc<dyn Any + Send + Sync>;

#[derive(Clone, Default)]
struct Table {
    context: Arc<TuningContext>,
    /// Holds the name and a `Plans<F>` for each family `F`.
    families: FxHashMap<TypeId, (&'static str, AnyPlans)>,
}

impl Table {
    fn plans<F: Family>(&self) -> Option<&Plans<F>> {
        self.families.get(&TypeId::of::<F>())?.1.downcast_ref()
    }
}

/// A device's tuning context, and the plans that it has made from that.
#[derive(Default)]
pub struct Planner {
    table: ArcSwap<Table>,
    /// The plans in the order of first use. Only a dry run records them.
    journal: Option<Mutex<Vec<Step>>>,
    pub(super) stopwatch: Stopwatch,
    fallbacks: AtomicUsize,
    is_frozen: AtomicBool,
}

impl Planner {
    pub(super) fn new(context: TuningContext, is_dry: bool) -> Self {
        let table = Table { context: Arc::new(context), ..Table::default() };
        Self {
            table: ArcSwap::from_pointee(table),
            journal: is_dry.then(Mutex::default),
            ..Self::default()
        }
    }

    /// The records and the overrides that plans are made from.
    pub fn context(&self) -> Arc<TuningContext> {
        self.table.load().context.clone()
    }

    /// Changes the tuning context, and forgets the plans that were made from the old one.
    pub fn revise(&self, change: impl Fn(&mut TuningContext)) {
        self.table.rcu(|table| {
            let mut context = TuningContext::clone(&table.context);
            change(&mut context);
            Table { context: Arc::new(context), ..Table::default() }
        });
    }

    /// Replaces the tuner's candidates. The plans of other families stay, since planning a
    /// factorization takes longer than running it.
    pub fn try_out(&self, trial: &Trial) {
        self.table.rcu(|table| {
            let (old, mut families) = (&table.context.trial, table.families.clone());
            let changed = old.records.iter().chain(&trial.records).filter(|_| old != trial);
            families.retain(|_, (name, _)| changed.clone().all(|record| record.family != *name));
            let context =
                TuningContext { trial: trial.clone(), ..TuningContext::clone(&table.context) };
            Table { context: Arc::new(context), families }
        });
    }

    pub(super) fn freeze(&self, frozen: &TuningContext) {
        self.is_frozen.store(true, Ordering::Relaxed);
        self.revise(|context| {
            (context.user, context.shipped) = (frozen.user.clone(), frozen.shipped.clone())
        });
    }

    /// Whether [`Device::freeze`] has fixed the records.
    pub fn is_frozen(&self) -> bool {
        self.is_frozen.load(Ordering::Relaxed)
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.journal.is_some()
    }

    /// The plans that a dry run has used, in the order of their first use.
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

    fn remember<F: Family>(
        &self,
        variant: Variant,
        plan: &Arc<Plan<F>>,
        context: &Arc<TuningContext>,
    ) {
        self.replace_plans(TypeId::of::<F>(), context, &|table| {
            let mut plans = table.plans::<F>().cloned().unwrap_or_default();
            plans.insert((plan.key, variant), plan.clone());
            (F::NAME, Arc::new(plans))
        });
    }

    /// Replaces one family's plans. This is not generic, so that it is compiled only once.
    fn replace_plans(
        &self,
        family: TypeId,
        context: &Arc<TuningContext>,
        plans: &dyn Fn(&Table) -> (&'static str, AnyPlans),
    ) {
        self.table.rcu(|table| {
            let mut table = Table::clone(table);
            // A plan made from a context that has since been revised is used only once.
            if Arc::ptr_eq(&table.context, context) {
                table.families.insert(family, plans(&table));
            }
            table
        });
    }
}

/// The index of a choice that the driver has rejected, and its reason.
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
        let known = self
            .planner()
            .table
            .load()
            .plans::<F>()
            .and_then(|plans| plans.get(&(key, self.variant())).cloned());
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
        room::require_headroom()?;
        let (planner, info) = (self.planner(), self.info());
        let (context, rules) = (planner.context(), || OnDevice::<F>(info.clone(), PhantomData));
        let choices = context
            .look_up(&rules(), &key)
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
            let source = F::source(&parameters, &key, info).map(|own| self.variant().apply_to(own));
            let step = planner.write_journal(|steps| {
                let tunable = Tunable::new(rules(), key, parameters, context.clone());
                steps.push(Step::new::<F>(tunable, parameters.settings(), origin, source.clone()));
                steps.len() - 1
            });
            let compile = |source: Source| {
                self.queue().kernel_or_else(source.clone(), &|| self.prefetch(source.clone()))
            };
            match source.filter(|_| step.is_none()).map(compile).transpose() {
                Err(reason @ latite_device::Error::Rejected { .. }) => {
                    rejection = Some((rank, reason))
                }
                kernel => {
                    let step = step.unwrap_or_default();
                    let plan = Arc::new(Plan { key, parameters, kernel: kernel?, rank, step });
                    planner.remember(self.variant(), &plan, &context);
                    return Ok(plan);
                }
            }
        }
        let (_, reason) = rejection.expect("the look-up gives at least one choice");
        Err(reason.into())
    }
}
