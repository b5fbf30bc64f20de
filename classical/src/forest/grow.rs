//! Growing one tree: at each node, the best threshold on any of a few random features.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::criterion::{Criterion, Member};
use super::ranks::{Ranks, Sorter};
use super::trees::{Grown, Node};
use crate::Host;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub depth: usize,
    /// The fewest samples in a leaf.
    pub leaf: usize,
    /// How many features are tried. More are, until one is not constant.
    pub features: usize,
}

struct Split {
    score: f64,
    feature: usize,
    /// The last sample on the left and the first on the right.
    between: [usize; 2],
}

struct Search<'a, C> {
    ranks: &'a Ranks<'a>,
    criterion: C,
    limits: Limits,
    random: ChaCha8Rng,
    features: Vec<usize>,
    sorter: Sorter,
    host: &'a dyn Host,
}

pub(super) fn grow<C: Criterion>(
    ranks: &Ranks,
    targets: &[C::Target],
    weights: &[f64],
    criterion: C,
    limits: Limits,
    random: ChaCha8Rng,
    host: &dyn Host,
) -> Result<Grown> {
    let all = (0..).zip(targets).zip(weights);
    let all = all.map(|((sample, &target), &weight)| Member { sample, target, weight });
    let mut members: Vec<_> = all.filter(|member| member.weight > 0.0).collect();
    let (features, sorter) = ((0..ranks.columns.len()).collect(), Sorter::default());
    let mut search = Search { ranks, criterion, limits, random, features, sorter, host };
    let mut tree = Grown { nodes: vec![Node::default()], shares: Vec::new() };
    let mut pending = vec![(0, 0, &mut members[..])];
    while let Some((node, depth, members)) = pending.pop() {
        let weight = search.criterion.enter(members);
        let may_split = depth < limits.depth
            && members.len() / 2 >= limits.leaf
            && members.iter().any(|member| member.target != members[0].target);
        let split = if may_split { search.best_split(members, weight)? } else { None };
        let Some(Split { feature, between, .. }) = split else {
            tree.nodes[node].value = search.criterion.answer(&mut tree.shares);
            continue;
        };
        let [low, high] = between.map(|sample| ranks.samples.row(sample)[feature]);
        // Between neighbouring numbers, the middle may round up.
        let value = Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low);
        let left = tree.nodes.len();
        tree.nodes[node] = Node { value, feature: feature as u32, left: left as u32 };
        tree.nodes.extend([Node::default(); 2]);

        let (column, mut count) = (&ranks.columns[feature], 0);
        let last = column[between[0]];
        for at in 0..members.len() {
            let goes_left = column[members[at].sample as usize] <= last;
            members.swap(count, at);
            count += usize::from(goes_left);
        }
        let (lower, upper) = members.split_at_mut(count);
        pending.extend([(left + 1, depth + 1, upper), (left, depth + 1, lower)]);
    }
    tree.nodes.shrink_to_fit();
    Ok(tree)
}

impl<C: Criterion> Search<'_, C> {
    fn best_split(&mut self, members: &[Member<C::Target>], weight: f64) -> Result<Option<Split>> {
        let (mut best, mut any_varies) = (None::<Split>, false);
        for tried in 0..self.features.len() {
            if tried >= self.limits.features && any_varies {
                break;
            }
            self.host.check()?;
            let drawn = self.random.random_range(tried as u32..self.features.len() as u32);
            self.features.swap(tried, drawn as usize);
            let feature = self.features[tried];
            let column = &self.ranks.columns[feature][..];
            let ranks = members.iter().map(|member| column[member.sample as usize]);
            let Some(order) = self.sorter.sort(ranks) else { continue };
            any_varies = true;
            let to_beat = best.as_ref().map_or(-1.0, |best| best.score);
            let (score, at) =
                best_cut(members, order, weight, self.limits.leaf, self.criterion.sweep());
            if score > to_beat {
                let between =
                    [at, at + 1].map(|at| members[order[at] as u32 as usize].sample as usize);
                best = Some(Split { score, feature, between });
            }
            // Every feature that varies parts two samples alike.
            if members.len() == 2 {
                break;
            }
        }
        Ok(best)
    }
}

/// The best score, or −1 if no cut is allowed, and the last place in `order` that goes left.
#[inline(always)]
fn best_cut<T>(
    members: &[Member<T>],
    order: &[u64],
    weight: f64,
    leaf: usize,
    mut move_left: impl FnMut(&Member<T>) -> [f64; 2],
) -> (f64, usize) {
    // Scores are not negative, so their bits compare as they do, and with no branch to mispredict.
    let (mut best, mut place, mut left) = ((-1.0_f64).to_bits() as i64, 0, 0.0);
    for (at, pair) in order[..=order.len() - leaf].windows(2).enumerate() {
        let member = &members[pair[0] as u32 as usize];
        let [left_square, right_square] = move_left(member);
        left += member.weight;
        let right = weight - left;
        let score = ((left_square * right + right_square * left) / (left * right)).to_bits() as i64;
        let is_allowed = ((pair[0] ^ pair[1]) >> 32 != 0) & (at + 1 >= leaf) & (right > 0.0);
        (best, place) = std::hint::select_unpredictable(
            is_allowed & (score > best),
            (score, at),
            (best, place),
        );
    }
    (f64::from_bits(best as u64), place)
}
