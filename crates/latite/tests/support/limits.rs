//! Limits on a process's memory.

pub const MIB: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Limit {
    AddressSpace,
    Data,
}

impl Limit {
    /// Sets the soft limit, and gives the one before.
    pub fn set(self, bytes: u64) -> u64 {
        let resource = [libc::RLIMIT_AS, libc::RLIMIT_DATA][self as usize];
        let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the calls only fill in and read these structs.
        unsafe {
            assert_eq!(libc::getrlimit(resource, &mut old), 0);
            assert_eq!(libc::setrlimit(resource, &libc::rlimit { rlim_cur: bytes, ..old }), 0);
        }
        old.rlim_cur
    }
}
