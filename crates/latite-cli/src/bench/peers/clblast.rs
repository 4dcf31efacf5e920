//! CLBlast, as it ships: gemm, trsm, syrk, gemv and trsv.

use std::ffi::{c_int, c_void};

use latite_device::Buffer;

use super::{Call, Label, Library, Peer, Runner, invoke};
use crate::prelude::*;

const NAME: &str = "CLBlast";

// CLBlast's enumerations have the values of CBLAS's.
const COLUMN_MAJOR: c_int = 102;
const NOT_TRANSPOSED: c_int = 111;
const UPPER: c_int = 121;
const NOT_UNIT: c_int = 131;
const LEFT: c_int = 141;

struct ClBlast {
    library: Library,
    queue: *mut c_void,
    device: Device,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    let library = Library::open(NAME, &["libclblast.so.1", "libclblast.dylib"])?;
    Ok(Box::new(ClBlast { library, queue: device.raw_queue(), device: device.clone() }))
}

impl Peer for ClBlast {
    fn label(&self) -> Label {
        Label::new(NAME, None)
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        if call.count > 1 || !["gemm", "trsm", "syrk", "gemv", "trsv"].contains(&call.routine) {
            return Ok(None);
        }
        let workspace = if call.routine == "gemm" { self.gemm_workspace(&call)? } else { None };
        let suffix = if call.routine == "gemm" { "WithTempBuffer" } else { "" };
        let name = format!("CLBlast{}{}{suffix}", call.letter(), call.routine);
        Ok(Some(Box::new(
            move || with_scalar!(call.scalar, T => self.enqueue::<T>(&name, &call, workspace.as_ref())),
        )))
    }
}

impl ClBlast {
    /// A large product pads its operands in a buffer, which it would otherwise allocate in each call.
    fn gemm_workspace(&self, call: &Call) -> Outcome<Option<Buffer>> {
        let name = format!("CLBlast{}GemmTempBufferSize", call.letter());
        let [trans_a, trans_b] = call.transpositions().map(|code| NOT_TRANSPOSED + code);
        let ([a, b, c], mut bytes) = ([0, 1, 2].map(|operand| call.matrices[operand]), 0usize);
        // SAFETY: these are the parameters of clblast_c.h.
        unsafe {
            invoke!(
                self.library, &name; COLUMN_MAJOR, trans_a, trans_b,
                c.rows as usize, c.cols as usize, call.depth() as usize, a.offset, a.ld as usize,
                b.offset, b.ld as usize, c.offset, c.ld as usize, &raw const self.queue, &raw mut bytes,
            )
        }?;
        Ok((bytes > 0).then(|| self.device.queue().allocate(bytes as u64)).transpose()?)
    }

    /// CLBlast takes its coefficients by value, so each type has its own signature.
    fn enqueue<T: Scalar>(&self, name: &str, call: &Call, workspace: Option<&Buffer>) -> Outcome {
        let options = &call.options;
        let [alpha, beta] = [options.alpha, options.beta].map(T::from_c64);
        let [trans_a, trans_b] = call.transpositions().map(|code| NOT_TRANSPOSED + code);
        let (side, triangle) =
            (LEFT + c_int::from(options.is_right), UPPER + c_int::from(!options.is_upper));
        let diagonal = NOT_UNIT + c_int::from(call.has_unit_diagonal);
        let (queue, no_event) = (&raw const self.queue, std::ptr::null_mut::<c_void>());
        // SAFETY: these are the parameters of clblast_c.h, and the buffers are live.
        unsafe {
            match call.matrices[..] {
                [a, x, y] if call.routine == "gemv" => invoke!(
                    self.library, name; COLUMN_MAJOR, trans_a, a.rows as usize, a.cols as usize,
                    alpha, a.buffer, a.offset, a.ld as usize, x.buffer, x.offset, 1usize, beta,
                    y.buffer, y.offset, 1usize, queue, no_event,
                ),
                [a, x] if call.routine == "trsv" => invoke!(
                    self.library, name; COLUMN_MAJOR, triangle, trans_a, diagonal, a.rows as usize,
                    a.buffer, a.offset, a.ld as usize, x.buffer, x.offset, 1usize, queue, no_event,
                ),
                [a, c] if call.routine == "syrk" => invoke!(
                    self.library, name; COLUMN_MAJOR, triangle, trans_a, c.rows as usize,
                    call.depth() as usize, alpha, a.buffer, a.offset, a.ld as usize, beta,
                    c.buffer, c.offset, c.ld as usize, queue, no_event,
                ),
                [a, b, c] => invoke!(
                    self.library, name; COLUMN_MAJOR, trans_a, trans_b,
                    c.rows as usize, c.cols as usize, call.depth() as usize, alpha,
                    a.buffer, a.offset, a.ld as usize, b.buffer, b.offset, b.ld as usize, beta,
                    c.buffer, c.offset, c.ld as usize, queue, no_event,
                    workspace.map_or(0, |buffer| buffer.memory().0),
                ),
                [a, b] => invoke!(
                    self.library, name; COLUMN_MAJOR, side, triangle, trans_a, diagonal,
                    b.rows as usize, b.cols as usize, alpha,
                    a.buffer, a.offset, a.ld as usize, b.buffer, b.offset, b.ld as usize, queue, no_event,
                ),
                _ => unreachable!("each of these has two or three operands"),
            }
        }
    }
}
