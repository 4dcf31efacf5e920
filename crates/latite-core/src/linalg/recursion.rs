//! The parameter of every recursive algorithm: the size at which a leaf kernel takes over.

use std::marker::PhantomData;

use super::common::*;

/// An algorithm that halves its problem until a kernel can take it whole.
pub trait Algorithm: Sized + 'static {
    const NAME: &'static str;
    type Kernel: Family;

    /// The leaf size that the cost model prefers.
    fn preferred_leaf(_: &Key, _: &Info) -> usize {
        32
    }

    /// The kernel's key for a leaf of this size, in such a problem.
    fn kernel_key(leaf: usize, problem: &Key) -> <Self::Kernel as Family>::Key;

    fn leaf(output: &View) -> Result<Leaf> {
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
    /// The split is at a multiple of the leaf, so blocks keep their alignment and only the last is
    /// ragged.
    pub fn split(self, size: usize) -> usize {
        size.div_ceil(self.leaf) / 2 * self.leaf
    }
}

impl<A: Algorithm> Family for Recursion<A> {
    const NAME: &'static str = A::NAME;
    type Key = Key;
    type Parameters = Leaf;

    fn check(&Leaf { leaf }: &Leaf, key: &Key, device: &Info) -> Constraint {
        let on_host = device.name.kind == Kind::Cpu;
        if on_host { Ok(()) } else { A::Kernel::check_any(&A::kernel_key(leaf, key), device) }
    }

    fn model(key: &Key, device: &Info) -> Vec<Leaf> {
        halving_from(A::preferred_leaf(key, device)).map(|leaf| Leaf { leaf }).collect()
    }
}
