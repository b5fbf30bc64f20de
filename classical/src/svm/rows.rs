//! The rows of a problem's kernel matrix, computed on demand and kept while there is room.

use super::kernel::{BATCH, Function, Panels, WIDTH, interleave};
use crate::Host;
use crate::error::Result;
use crate::matrix::View;

/// From here on a row costs mainly the reading of all samples, which a batch of rows can share.
const FEATURES_FOR_BATCHES: usize = 24;
const VALUES_PER_PIECE: usize = 1 << 18;
const ABSENT: u32 = u32::MAX;

pub(super) struct Rows<'a> {
    function: Function,
    samples: View<'a>,
    members: &'a [u32],
    panels: Panels,
    /// Each member's slot.
    places: Vec<u32>,
    slots: Vec<Slot>,
    capacity: usize,
    /// The next slot to consider for reuse.
    hand: usize,
    /// The member whose row was asked for last. It stays, since a step needs two rows.
    latest: usize,
}

struct Slot {
    member: usize,
    was_used: bool,
    /// In single precision, as in LIBSVM.
    row: Vec<f32>,
}

impl<'a> Rows<'a> {
    pub fn new(function: Function, samples: View<'a>, members: &'a [u32], bytes: usize) -> Self {
        let panels = Panels::new(samples.width, members.iter().map(|&it| samples.row(it as usize)));
        let capacity = (bytes / (4 * panels.places())).max(4 * BATCH);
        let places = vec![ABSENT; members.len()];
        Self {
            function,
            samples,
            members,
            panels,
            places,
            slots: vec![],
            capacity,
            hand: 0,
            latest: 0,
        }
    }

    /// The row of one of the last two members that were fetched.
    pub fn get(&self, member: usize) -> &[f32] {
        &self.slots[self.places[member] as usize].row[..self.members.len()]
    }

    /// Makes a member's row present. The rows of those with the highest positive `urgency` may be
    /// computed along with it.
    pub fn fetch(
        &mut self,
        member: usize,
        urgency: impl Fn(usize) -> f64,
        host: &dyn Host,
    ) -> Result<()> {
        if self.places[member] == ABSENT {
            let mut wanted = vec![member];
            if self.samples.width >= FEATURES_FOR_BATCHES {
                wanted.extend(self.most_urgent(member, urgency));
            }
            self.compute(&wanted, host)?;
        }
        self.slots[self.places[member] as usize].was_used = true;
        self.latest = member;
        Ok(())
    }

    fn most_urgent(&self, but: usize, urgency: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut best = [(0.0, but); BATCH - 1];
        for (member, &place) in self.places.iter().enumerate() {
            let urgency = urgency(member);
            if (urgency > best[0].0) & (place == ABSENT) && member != but {
                best[0] = (urgency, member);
                best.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        best.iter().map(|it| it.1).filter(|&member| member != but).collect()
    }

    fn compute(&mut self, wanted: &[usize], host: &dyn Host) -> Result<()> {
        let mut rows: Vec<_> = wanted.iter().map(|&member| self.claim(member, wanted)).collect();
        match wanted.len() {
            1 => self.fill::<1>(wanted, &mut rows, host)?,
            _ => self.fill::<BATCH>(wanted, &mut rows, host)?,
        }
        for (&member, row) in wanted.iter().zip(rows) {
            self.slots[self.places[member] as usize].row = row;
        }
        Ok(())
    }

    fn fill<const N: usize>(
        &self,
        wanted: &[usize],
        rows: &mut [Vec<f32>],
        host: &dyn Host,
    ) -> Result<()> {
        let features = self.samples.width;
        let samples = wanted.iter().map(|&it| self.samples.row(self.members[it] as usize));
        let few = interleave::<N>(features, samples);
        let panels = VALUES_PER_PIECE.div_ceil(features * WIDTH);
        let mut rows: Vec<_> = rows.iter_mut().map(|row| row.chunks_mut(panels * WIDTH)).collect();
        let pieces =
            self.panels.values.chunks(panels * features).map(|panels| {
                (panels, rows.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>())
            });
        host.map(pieces, |(panels, mut out)| {
            self.function.rows(&few, panels, &mut out, |value| value as f32);
            Ok(())
        })?;
        Ok(())
    }

    /// Gives `member` a slot and takes out its storage. A slot that has been used since the hand
    /// last passed is spared once.
    fn claim(&mut self, member: usize, wanted: &[usize]) -> Vec<f32> {
        if self.slots.len() < self.capacity {
            self.places[member] = self.slots.len() as u32;
            self.slots.push(Slot { member, was_used: true, row: Vec::new() });
            return vec![0.0; self.panels.places()];
        }
        loop {
            self.hand = (self.hand + 1) % self.capacity;
            let slot = &mut self.slots[self.hand];
            let is_needed = slot.member == self.latest || wanted.contains(&slot.member);
            if !std::mem::take(&mut slot.was_used) && !is_needed {
                self.places[slot.member] = ABSENT;
                self.places[member] = self.hand as u32;
                (slot.member, slot.was_used) = (member, true);
                return std::mem::take(&mut slot.row);
            }
        }
    }
}
