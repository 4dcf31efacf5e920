//! What a routine takes where it reads or writes a matrix.

use super::owned::Mat;
use super::views::{MatMut, MatRef};
use crate::base::Element;

/// A matrix or a batch that a routine reads: a [`MatRef`], a `&Mat` or a `&MatMut`.
///
/// A constructor that keeps the borrow takes the same types, as `impl Into<MatRef<'a, T>>`.
pub trait AsMatRef<T> {
    /// The view to read.
    fn into_view<'a>(self) -> MatRef<'a, T>
    where
        Self: 'a;
}

/// A matrix or a batch that a routine writes: a [`MatMut`], a `&mut Mat` or a `&mut MatMut`.
///
/// A constructor that keeps the borrow takes the same types, as `impl Into<MatMut<'a, T>>`.
pub trait AsMatMut<T> {
    /// The view to write.
    fn into_view_mut<'a>(self) -> MatMut<'a, T>
    where
        Self: 'a;
}

/// Implements one of the traits, and `From`, for a view and for the references that can lend one.
macro_rules! lend {
    ($view:ident, $trait:ident::$method:ident, $lend:ident from $($lender:ty),*) => {
        impl<T: Element> $trait<T> for $view<'_, T> {
            fn $method<'a>(self) -> $view<'a, T> where Self: 'a {
                self
            }
        }
        $(
            impl<'r, T: Element> $trait<T> for $lender {
                fn $method<'a>(self) -> $view<'a, T> where Self: 'a {
                    self.$lend()
                }
            }

            impl<'r, T: Element> From<$lender> for $view<'r, T> {
                fn from(matrix: $lender) -> Self {
                    matrix.$lend()
                }
            }
        )*
    };
}

lend!(MatRef, AsMatRef::into_view, view from &'r Mat<T>, &'r MatMut<'_, T>);
lend!(MatMut, AsMatMut::into_view_mut, view_mut from &'r mut Mat<T>, &'r mut MatMut<'_, T>);
