//! Reading and writing records and blobs.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Weak};
use std::time::Duration;

use crate::artifact::INLINE_BYTES;
use crate::{Blob, Digest, Error, Patience, Record, Result, file};

/// The folder inside the cache that holds this layout and encoding.
pub const FORMAT: &str = "v1";
/// Work that took longer than this is flushed to the disk before it counts as done.
const COSTLY_SECONDS: f64 = 2.0;

pub(crate) const RECORDS: &str = "records";
pub(crate) const BLOBS: &str = "blobs";

#[derive(Debug)]
pub struct Store {
    pub(crate) root: PathBuf,
    pub(crate) claims: Mutex<Vec<Weak<File>>>,
    patience: Patience,
}

impl Store {
    /// Nothing is created until something is written.
    pub fn at(cache: &Path) -> Self {
        Self { root: cache.join(FORMAT), claims: Mutex::default(), patience: Patience::default() }
    }

    /// Makes it wait so long for a record or blob that should be there, before that counts as lost.
    pub fn allow_latency(&mut self, latency: Duration) {
        self.patience = Patience::new(latency);
    }

    /// The cache folder, as given to [`Store::at`].
    pub fn folder(&self) -> &Path {
        self.root.parent().unwrap_or(&self.root)
    }

    pub(crate) fn path(&self, kind: &str, digest: &Digest) -> PathBuf {
        let name = digest.to_string();
        self.root.join(kind).join(&name[..2]).join(name)
    }

    /// The record of a task, unless it is absent or damaged.
    pub fn record(&self, key: &Digest) -> Result<Option<Record>> {
        let bytes = file::read(&self.path(RECORDS, key))?;
        Ok(bytes.and_then(|bytes| postcard::from_bytes(file::unseal(&bytes, key)?).ok()))
    }

    /// The same for a task that is known to have finished.
    pub fn expected_record(&self, key: &Digest) -> Result<Option<Record>> {
        self.patience.wait_for(&self.path(RECORDS, key));
        self.record(key)
    }

    fn put(&self, blob: &mut Blob, sync: bool) -> Result<()> {
        let path = self.path(BLOBS, &blob.digest());
        if blob.has_file()
            && let Some(bytes) = blob.bytes.take()
            && !path.exists()
        {
            file::publish(&path, &[&bytes], sync)?;
        }
        Ok(())
    }

    /// Writes a blob ahead of its record, so that a large output is never all in memory. One that
    /// is too short for a file of its own is padded with zeros, for [`Store::fetch`] to find it.
    pub fn spill(&self, mut bytes: Vec<u8>) -> Result<Blob> {
        bytes.resize(bytes.len().max(INLINE_BYTES as usize + 1), 0);
        let mut blob = Blob::new(bytes);
        self.put(&mut blob, false).map(|()| blob)
    }

    /// The bytes of a blob that has a file, checked against its digest.
    pub fn fetch(&self, blob: &Digest) -> Result<Vec<u8>> {
        self.patience.wait_for(&self.path(BLOBS, blob));
        self.intact(blob)?.ok_or(Error::Lost(*blob))
    }

    /// Stores a finished task and gives the record that counts: this one, or that of another
    /// process which finished first.
    pub fn commit(&self, mut record: Record) -> Result<Record> {
        let sync = record.seconds > COSTLY_SECONDS;
        for blob in record.output.0.values_mut().chain(record.report.0.values_mut()) {
            self.put(blob, sync)?;
        }
        let key = record.key();
        let path = self.path(RECORDS, &key);
        let payload = postcard::to_stdvec(&record).expect("a record is plain data");
        while !file::publish_sealed(&path, &key, &payload, sync)? {
            match self.record(&key)? {
                Some(winner) => return Ok(winner),
                None => file::remove(&path)?,
            }
        }
        Ok(record)
    }

    /// The bytes of a blob, checked against its digest.
    pub fn read<'a>(&self, blob: &'a Blob) -> Result<Cow<'a, [u8]>> {
        if let Some(bytes) = &blob.bytes {
            return Ok(Cow::Borrowed(bytes));
        }
        self.fetch(&blob.digest()).map(Cow::Owned)
    }

    pub(crate) fn intact(&self, blob: &Digest) -> Result<Option<Vec<u8>>> {
        Ok(file::read(&self.path(BLOBS, blob))?.filter(|bytes| Digest::of(bytes) == *blob))
    }

    /// Clears the way for a lost blob to be written again. Gives `false` if someone else has
    /// restored it already.
    pub fn discard_blob(&self, blob: &Digest) -> Result<bool> {
        if self.intact(blob)?.is_some() {
            return Ok(false);
        }
        file::remove(&self.path(BLOBS, blob)).map(|()| true)
    }

    /// Forgets a task, so that it runs again.
    pub fn discard_record(&self, key: &Digest) -> Result<()> {
        file::remove(&self.path(RECORDS, key))
    }
}
