//! Compiled kernels on disk.
//!
//! An entry is one file, named by the hash of all that decided the binary. It holds a checksum and
//! then the binary, and appears by rename, so processes need no lock. Whatever goes wrong here
//! costs one warning and a compilation.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// The cache's size, enough for thousands of kernels. Past it, the least recently used are evicted.
const CAPACITY_BYTES: u64 = 256 << 20;
/// Evicting reads the whole folder, so a process does it only so often while it writes a cacheful.
const EVICTIONS: u64 = 64;
const EXTENSION: &str = "kernel";

/// An entry's name.
pub struct Key(String);

impl Key {
    pub fn new(fingerprint: &str, text: &str) -> Self {
        let hash = Sha256::new().chain_update(Sha256::digest(fingerprint)).chain_update(text);
        Self(format!("{:x}.{EXTENSION}", hash.finalize()))
    }

    /// The checksum of a binary. It covers the name too, so that an entry cannot pass for another.
    fn checksum(&self, binary: &[u8]) -> [u8; 32] {
        Sha256::new().chain_update(&self.0).chain_update(binary).finalize().into()
    }
}

pub struct Cache {
    folder: Option<PathBuf>,
    capacity: u64,
}

impl Cache {
    pub fn at_home() -> Self {
        Self { folder: crate::home::kernel_cache(), capacity: CAPACITY_BYTES }
    }

    /// Whether there is an entry that can be trusted. It may still be damaged.
    pub fn has(&self, key: &Key) -> bool {
        self.folder()
            .is_ok_and(|folder| require_private(folder).is_ok() && folder.join(&key.0).exists())
    }

    /// The binary, if it is there and intact.
    pub fn load(&self, key: &Key) -> Option<Vec<u8>> {
        match self.read(key) {
            Ok(binary) => return Some(binary),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => self.warn_once(&error),
        }
        None
    }

    pub fn store(&self, key: &Key, binary: &[u8]) {
        if let Err(error) = self.write(key, binary) {
            self.warn_once(&error);
        }
    }

    fn folder(&self) -> io::Result<&Path> {
        self.folder.as_deref().ok_or_else(|| io::Error::other("there is no home folder"))
    }

    fn read(&self, key: &Key) -> io::Result<Vec<u8>> {
        let folder = self.folder()?;
        require_private(folder)?;
        let path = folder.join(&key.0);
        let contents = fs::read(&path)?;
        match contents.split_first_chunk() {
            Some((checksum, binary)) if *checksum == key.checksum(binary) => {
                // Eviction goes by this time. A read-only cache is never evicted from.
                let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
                Ok(binary.to_vec())
            }
            _ => Err(io::Error::other("an entry is damaged")),
        }
    }

    fn write(&self, key: &Key, binary: &[u8]) -> io::Result<()> {
        let folder = self.folder()?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        require_private(folder)?;

        // With our extension, a file that a killed process left half written is evicted in time.
        let suffix = format!(".{EXTENSION}");
        let mut file = tempfile::Builder::new().suffix(&suffix).tempfile_in(folder)?;
        file.write_all(&key.checksum(binary))?;
        file.write_all(binary)?;
        file.persist(folder.join(&key.0))?;

        static WRITTEN: AtomicU64 = AtomicU64::new(0);
        let (bytes, period) = (binary.len() as u64, (self.capacity / EVICTIONS).max(1));
        let before = WRITTEN.fetch_add(bytes, Ordering::Relaxed);
        let is_due = before.div_ceil(period) != (before + bytes).div_ceil(period);
        if is_due { self.evict(folder) } else { Ok(()) }
    }

    fn evict(&self, folder: &Path) -> io::Result<()> {
        // Other processes evict too, so any entry may vanish meanwhile.
        let mut entries: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(folder)?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let metadata = path.metadata().ok()?;
                let last_use = metadata.modified().ok()?;
                (path.extension()? == EXTENSION).then_some((last_use, metadata.len(), path))
            })
            .collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, bytes, path) in entries.iter().rev() {
            kept += bytes;
            if kept > self.capacity {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn warn_once(&self, error: &io::Error) {
        static WARNED: AtomicBool = AtomicBool::new(false);
        if !WARNED.swap(true, Ordering::Relaxed) {
            let folder = self.folder.as_deref().unwrap_or(Path::new("the home folder")).display();
            tracing::warn!(
                "the kernel cache in {folder} did not serve ({error}), so kernels are compiled \
                 again; LATITE_HOME moves it"
            );
        }
    }
}

/// Binaries are code, so none is taken from a folder that another user could have written.
fn require_private(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // SAFETY: `geteuid` has no preconditions.
        let trusted_owners = [0, unsafe { libc::geteuid() }];
        if !trusted_owners.contains(&metadata.uid()) || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
    }
    if metadata.is_dir() { Ok(()) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn cache(home: &tempfile::TempDir, capacity: u64) -> (Cache, PathBuf) {
        let folder = home.path().join("kernels");
        (Cache { folder: Some(folder.clone()), capacity }, folder)
    }

    #[test]
    fn only_an_intact_entry_under_its_own_name_is_served() {
        let home = tempfile::tempdir().unwrap();
        let (cache, folder) = cache(&home, 1000);
        let (key, other) = (Key::new("sm_90", "text"), Key::new("sm_80", "text"));
        cache.store(&key, b"binary");
        assert_eq!(cache.load(&key).unwrap(), b"binary");
        assert_eq!(cache.load(&other), None);

        let path = folder.join(&key.0);
        let intact = fs::read(&path).unwrap();
        fs::write(folder.join(&other.0), &intact).unwrap();
        assert_eq!(cache.load(&other), None);
        for position in 0..intact.len() {
            fs::write(&path, &intact[..position]).unwrap();
            assert_eq!(cache.load(&key), None);
            let mut flipped = intact.clone();
            flipped[position] ^= 1;
            fs::write(&path, flipped).unwrap();
            assert_eq!(cache.load(&key), None);
        }
    }

    #[test]
    fn the_entry_unused_for_longest_is_evicted_and_foreign_files_stay() {
        let home = tempfile::tempdir().unwrap();
        let (cache, folder) = cache(&home, 300);
        let keys = ["a", "b", "c"].map(|text| Key::new("", text));
        for (age, key) in [(20, &keys[0]), (10, &keys[1])] {
            cache.store(key, &[0; 100]);
            let file = File::options().write(true).open(folder.join(&key.0)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        fs::write(folder.join("notes.txt"), [0; 1000]).unwrap();
        cache.load(&keys[0]).unwrap();
        cache.store(&keys[2], &[0; 100]);
        assert_eq!(keys.each_ref().map(|key| cache.load(key).is_some()), [true, false, true]);
        assert!(folder.join("notes.txt").exists());
    }

    #[cfg(unix)]
    #[test]
    fn the_folder_is_private_and_is_distrusted_once_others_can_write() {
        use std::os::unix::fs::PermissionsExt;
        let home = tempfile::tempdir().unwrap();
        let (cache, folder) = cache(&home, 1000);
        let key = Key::new("", "text");
        cache.store(&key, b"binary");
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert_eq!(cache.load(&key), None);
    }
}
