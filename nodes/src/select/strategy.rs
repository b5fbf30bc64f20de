//! Which points to try next. Each strategy works from the trials so far and nothing else, so a
//! search resumes by being replayed.

use labsweep_engine::{Bindings, Rounds};
use labsweep_search::{STARTUP, promising, random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::space::{Tried, Values};
use super::trials::{Trial, Trials};

/// After this many random draws for each trial, a space counts as having no more points.
const DRAWS_A_TRIAL: u64 = 30;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Search {
    /// Every combination of the listed values.
    Grid {},
    /// Points drawn at random, none twice.
    Random {
        /// How many points to try.
        #[serde(default = "trials")]
        #[schemars(range(min = 1, max = 10_000))]
        trials: usize,
    },
    /// Bayesian search: after ten random points, it tries where the best so far lie.
    Tpe {
        /// How many points to try.
        #[serde(default = "trials")]
        #[schemars(range(min = 1, max = 1000))]
        trials: usize,
        /// How many to propose at a time. More keeps more cores busy, and learns a little slower.
        #[serde(default = "one")]
        #[schemars(range(min = 1))]
        batch: usize,
    },
    /// Successive halving: trains all points briefly, and the better ones for ever longer.
    Halving {
        /// How many random points to start with. By default, the whole grid.
        #[schemars(range(min = 1, max = 10_000))]
        trials: Option<usize>,
        /// One in this many points goes on, and is trained this many times as long.
        #[serde(default = "three")]
        #[schemars(range(min = 2, max = 10))]
        factor: u32,
        /// How many times the field is cut before the full `epochs`.
        #[serde(default = "three")]
        #[schemars(range(min = 1, max = 10))]
        cuts: u32,
    },
}

fn trials() -> usize {
    30
}

fn one() -> usize {
    1
}

fn three() -> u32 {
    3
}

impl Default for Search {
    fn default() -> Self {
        Self::Grid {}
    }
}

impl Search {
    /// How many points it draws, unless it takes the whole grid.
    pub fn budget(&self) -> Option<usize> {
        match *self {
            Self::Grid {} => None,
            Self::Random { trials } | Self::Tpe { trials, .. } => Some(trials),
            Self::Halving { trials, .. } => trials,
        }
    }

    /// The lengths for which points are trained, shortest first.
    pub fn rungs(&self) -> Vec<Rounds> {
        let Self::Halving { factor, cuts, .. } = *self else { return vec![Rounds::AsWritten] };
        let short = (1..=cuts).rev().map(|cut| Rounds::DividedBy(u64::from(factor).pow(cut)));
        short.chain([Rounds::AsWritten]).collect()
    }

    /// The points to try now, each with its length. None once the search is over.
    pub fn further(&self, trials: &Trials, seed: u64) -> Vec<(Bindings, Rounds)> {
        let rungs = self.rungs();
        let (points, rounds) = match self.new_points(trials, rungs[0], seed) {
            new if new.is_empty() => self.promoted(trials, &rungs),
            new => (new, rungs[0]),
        };
        points.iter().map(|values| (trials.space.bindings(values), rounds)).collect()
    }

    fn new_points(&self, trials: &Trials, rounds: Rounds, seed: u64) -> Vec<Values> {
        let Some(budget) = self.budget() else { return Vec::new() };
        let (space, mut tried) = (&trials.space, Tried::default());
        let made: Vec<_> = trials.all.iter().filter(|trial| trial.rounds == rounds).collect();
        made.iter()
            .map(|it| &it.values)
            .chain(&trials.excluded)
            .for_each(|it| _ = tried.insert(it));
        // The number of draws grows with the points tried, and so does not hang on the budget.
        let mut draws = 0..;
        let mut at_random = |tried: &mut Tried, count: usize| {
            let most = 1000 + DRAWS_A_TRIAL * count as u64;
            let places = draws.by_ref().take_while(|&draw| draw < most);
            let mut places = places.map(|draw| random(space.names.len(), seed, draw));
            places.find_map(|place| Some(space.values_at(&place)).filter(|it| tried.insert(it)))
        };
        let (end, learns) = match *self {
            Self::Tpe { .. } if made.len() < STARTUP => (STARTUP, false),
            Self::Tpe { batch, .. } => (made.len() + batch - (made.len() - STARTUP) % batch, true),
            _ => (budget, false),
        };
        let seen = |trial: &&Trial| (space.place_of(&trial.values), trials.merit(trial));
        let barred = trials.excluded.iter().map(|values| (space.place_of(values), None));
        let seen = made.iter().map(seen).chain(barred).filter(|_| learns);
        let mut seen: Vec<_> =
            seen.map(|(place, merit)| labsweep_search::Trial { place, merit }).collect();

        let mut new = Vec::new();
        for count in made.len()..end.min(budget) {
            let places =
                if learns { promising(&space.dimensions, &seen, seed) } else { Vec::new() };
            let likely =
                places.iter().map(|place| space.values_at(place)).find(|it| tried.insert(it));
            let Some(values) = likely.or_else(|| at_random(&mut tried, count)) else { break };
            seen.push(labsweep_search::Trial { place: space.place_of(&values), merit: None });
            new.push(values);
        }
        new
    }

    /// The best points of the furthest rung, with the length that they go on to.
    fn promoted(&self, trials: &Trials, rungs: &[Rounds]) -> (Vec<Values>, Rounds) {
        let furthest = trials.all.last().map_or(Rounds::AsWritten, |trial| trial.rounds);
        let next = rungs.iter().skip_while(|rung| **rung != furthest).nth(1);
        let (Self::Halving { factor, .. }, Some(&next)) = (self, next) else {
            return (Vec::new(), furthest);
        };
        let field = trials.all.iter().filter(|trial| trial.rounds == furthest).count();
        let mut best = trials.ranked(furthest);
        best.truncate(field.div_ceil(*factor as usize));
        let rounds = if best.len() == 1 { Rounds::AsWritten } else { next };
        (best.into_iter().map(|trial| trial.values.clone()).collect(), rounds)
    }
}
