//! Large blocks of memory, which a thread keeps from one training for the next. Fresh pages cost
//! a short training up to a tenth of its time.

use std::cell::RefCell;

use memmap2::MmapMut;

const HUGE_PAGE_BYTES: usize = 2 << 20;
/// The most that a thread keeps unused.
const MOST_SPARE_BYTES: usize = 256 << 20;

thread_local! {
    static SPARE: RefCell<Vec<MmapMut>> = const { RefCell::new(Vec::new()) };
}

/// Bytes that start at zero, on huge pages where the system gives them.
pub(super) struct Pages {
    map: Option<MmapMut>,
    bytes: usize,
}

impl Pages {
    /// `None` for a size that the heap serves better.
    pub fn zeros(bytes: usize) -> Option<Self> {
        if bytes < HUGE_PAGE_BYTES / 2 {
            return None;
        }
        let spare = SPARE.with_borrow_mut(|spare| {
            let fitting = (0..spare.len()).filter(|&at| spare[at].len() >= bytes);
            let best = fitting.min_by_key(|&at| spare[at].len()).map(|at| spare.swap_remove(at));
            // All are too small for what is being trained now.
            spare.retain(|_| best.is_some());
            best
        });
        let map = match spare {
            Some(mut map) => {
                map[..bytes].fill(0);
                map
            }
            None => {
                let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE_BYTES)).ok()?;
                // Only advice: small pages give the same results.
                #[cfg(target_os = "linux")]
                map.advise(memmap2::Advice::HugePage).ok();
                map
            }
        };
        Some(Self { map: Some(map), bytes })
    }

    #[inline(always)]
    pub fn floats(&self) -> &[f32] {
        self.map.as_ref().map_or(&[], |map| bytemuck::cast_slice(&map[..self.bytes]))
    }

    #[inline(always)]
    pub fn floats_mut(&mut self) -> &mut [f32] {
        self.map.as_mut().map_or(&mut [], |map| bytemuck::cast_slice_mut(&mut map[..self.bytes]))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // A thread that is ending has no spares left, and the pages go back to the system.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let room = MOST_SPARE_BYTES - spare.iter().map(|map| map.len()).sum::<usize>();
            spare.extend(self.map.take().filter(|map| map.len() <= room));
        });
    }
}
