//! A driver that does nothing, for walking through an algorithm to see what it would launch.

use crate::Result;
use crate::driver::{Compiler, Driver, Memory, Stream};

#[derive(Default)]
pub struct Dry {
    pub compiler: Option<Box<dyn Compiler + Send + Sync>>,
}

impl Driver for Dry {
    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream(0))
    }
    unsafe fn destroy_stream(&self, _: Stream) {}
    fn allocate(&self, _: usize) -> Result<Option<Memory>> {
        Ok(Some(Memory(0)))
    }
    unsafe fn free(&self, _: Stream, _: Memory, _: usize) {}
    unsafe fn write(&self, _: Stream, _: Memory, _: usize, _: &[u8]) -> Result<()> {
        Ok(())
    }
    unsafe fn read(&self, _: Stream, _: Memory, _: usize, _: &mut [u8]) -> Result<()> {
        Ok(())
    }
    unsafe fn copy(&self, _: Stream, _: Memory, _: Memory, _: usize) -> Result<()> {
        Ok(())
    }
    unsafe fn fill(&self, _: Stream, _: Memory, _: usize, _: u8) -> Result<()> {
        Ok(())
    }
    unsafe fn synchronize(&self, _: Stream) -> Result<()> {
        Ok(())
    }
    fn compiler(&self) -> Option<&dyn Compiler> {
        Some(self.compiler.as_deref()?)
    }
}
