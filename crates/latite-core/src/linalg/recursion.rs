//! The parameter of every recursive algorithm: the size at which a leaf kernel takes over.

use std::marker::PhantomData;

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::plan::Family;
use crate::view::View;

/// An algorithm that halves its problem until a kernel can take it whole.
pub trait Algorithm: 'static {
    const NAME: &'static str;
    type Kernel: Family;

    /// The largest leaf that is worth having, untuned.
    fn preferred_leaf(problem: &Key, device: &Info) -> usize;

    /// The kernel's key for a leaf of this size, in such a problem.
    fn kernel_key(leaf: usize, problem: &Key) -> <Self::Kernel as Family>::Key;

    fn leaf(output: &View) -> Result<Leaf>
    where
        Self: Sized,
    {
        let (scalar, [order, cols, count]) = (output.scalar, output.buckets());
        output.device.parameters::<Recursion<Self>>(Key { scalar, order, cols, count })
    }
}

pub struct Recursion<A>(PhantomData<A>);

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        order: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Leaf {
        /// The largest problem that goes to the kernel.
        leaf: usize = [1, 2, 4, 8, 16, 32, 64, 128],
    }
}

impl Leaf {
    /// Where to halve a problem that is larger than a leaf.
    ///
    /// It is a multiple of the leaf, so blocks keep their alignment and only the last is ragged.
    pub fn split(self, size: usize) -> usize {
        size.div_ceil(self.leaf) / 2 * self.leaf
    }
}

impl<A: Algorithm> Family for Recursion<A> {
    const NAME: &'static str = A::NAME;
    type Key = Key;
    type Parameters = Leaf;

    fn check(&Leaf { leaf }: &Leaf, key: &Key, device: &Info) -> Constraint {
        if device.name.kind == latite_device::Kind::Cpu {
            return Ok(());
        }
        let key = A::kernel_key(leaf, key);
        let points = A::Kernel::model(&key, device);
        let verdicts = points.iter().map(|point| A::Kernel::check(point, &key, device));
        verdicts.reduce(Result::or).unwrap_or(Ok(()))
    }

    fn model(key: &Key, device: &Info) -> Vec<Leaf> {
        let leaves = crate::kernels::halving_from(A::preferred_leaf(key, device));
        leaves.map(|leaf| Leaf { leaf }).collect()
    }
}
