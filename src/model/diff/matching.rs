//! Which vertex of one model corresponds to which of another.
//!
//! The fewest edits between two graphs are NP-hard to find, so this is a heuristic with bounded
//! work for each vertex. It goes from the outputs upstream. The readers of a vertex propose its
//! partner, and where they leave doubt, a look further upstream decides whether a node was changed,
//! added or removed. A poor choice lengthens the report, but never makes it wrong.

use std::collections::HashMap;
use std::mem::discriminant;

use super::cost::{BUDGET, Cost, EDIT, cost, detour};
use super::side::{LOOKAHEAD, Side};
use crate::proto::flat::{Id, MAIN, identity};

/// How many added or removed vertices in a row are looked through.
const REACH: usize = 16;
/// How many different proposals are weighed for one vertex.
const PROPOSALS: usize = 4;

/// Partners in both directions.
pub(in crate::model) struct Matching {
    pub(in crate::model) forward: Vec<Option<Id>>,
    pub(super) backward: Vec<Option<Id>>,
}

/// What decides when a vertex's readers and its upstream point to different partners.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trust {
    /// The readers, if they agree on a vertex that has the right label.
    Labels,
    /// The cheaper account, and the readers in a tie.
    Readers,
    /// The cheaper account, and the upstream in a tie.
    Upstream,
}

impl Matching {
    fn empty(a: &Side, b: &Side) -> Self {
        Self { forward: vec![None; a.order.len()], backward: vec![None; b.order.len()] }
    }

    fn join(&mut self, x: Id, y: Id) {
        (self.forward[x], self.backward[y]) = (Some(y), Some(x));
    }

    /// Pairs by canonical order, if that pairs like with like. It is exact for equal graphs.
    pub(super) fn by_rank(a: &Side, b: &Side) -> Option<Self> {
        let pairs = || a.order.iter().zip(&b.order);
        let (mut forward, mut backward) = (HashMap::new(), HashMap::new());
        let alike = |(&x, &y): (&Id, &Id)| {
            let (ours, theirs) = (&a.flat.vertices[x], &b.flat.vertices[y]);
            discriminant(&ours.kind) == discriminant(&theirs.kind)
                && a.labels[x].outline == b.labels[y].outline
                && *forward.entry(ours.scope).or_insert(theirs.scope) == theirs.scope
                && *backward.entry(theirs.scope).or_insert(ours.scope) == ours.scope
        };
        (a.order.len() == b.order.len() && pairs().all(alike)).then(|| {
            let mut matching = Self::empty(a, b);
            pairs().for_each(|(&x, &y)| matching.join(x, y));
            matching
        })
    }

    pub(super) fn search(a: &Side, b: &Side, trust: Trust) -> Self {
        let mut search = Search {
            a,
            b,
            trust,
            matching: Self::empty(a, b),
            scopes: vec![None; a.flat.scopes.len()],
            proposals: vec![Vec::new(); a.order.len()],
        };
        search.join_scopes(MAIN, MAIN);
        for &(function, scope) in &a.flat.functions {
            let theirs = &b.flat.functions;
            if let Ok(index) =
                theirs.binary_search_by_key(&identity(function), |entry| identity(entry.0))
            {
                search.join_scopes(scope, theirs[index].1);
            }
        }
        a.flat.order.iter().rev().for_each(|&x| search.settle(x));
        search.matching
    }
}

/// A vertex of the second model, and how many vertices were skipped to propose it.
type Proposal = (Id, usize);

struct Search<'a> {
    a: &'a Side<'a>,
    b: &'a Side<'a>,
    trust: Trust,
    matching: Matching,
    scopes: Vec<Option<usize>>,
    proposals: Vec<Vec<Proposal>>,
}

impl Search<'_> {
    /// Pairs the ends of two scopes: their inputs and outputs, and what nothing reads.
    fn join_scopes(&mut self, ours: usize, theirs: usize) {
        self.scopes[ours] = Some(theirs);
        let (a, b) = (self.a, self.b);
        let (first, second) = (&a.flat.scopes[ours], &b.flat.scopes[theirs]);
        for (xs, ys) in [(&first.inputs, &second.inputs), (&first.outputs, &second.outputs)] {
            if ours == MAIN {
                self.join_by(xs, ys, |side, id| side.flat.name(id.into()).to_owned());
            }
            self.join_by(xs, ys, |side, id| side.flat.vertices[id].position);
        }
        let unread = |side: &Side, members: &[Id]| -> Vec<Id> {
            let is_unread =
                |&id: &Id| side.uses[id] == 0 && side.flat.vertices[id].terminal().is_none();
            members.iter().copied().filter(is_unread).collect()
        };
        let (xs, ys) = (unread(a, &first.members), unread(b, &second.members));
        self.join_by(&xs, &ys, |side, id| side.deep[id]);
        (0..=LOOKAHEAD)
            .rev()
            .for_each(|depth| self.join_by(&xs, &ys, |side, id| side.near[depth][id]));
        self.join_by(&xs, &ys, |side, id| side.labels[id].outline);
    }

    /// Pairs vertices that are still free and have equal keys, in their order.
    fn join_by<K: Eq + std::hash::Hash>(
        &mut self,
        xs: &[Id],
        ys: &[Id],
        key: impl Fn(&Side, Id) -> K,
    ) {
        let mut free: HashMap<K, Vec<Id>> = HashMap::new();
        for &y in ys.iter().rev().filter(|&&y| self.matching.backward[y].is_none()) {
            free.entry(key(self.b, y)).or_default().push(y);
        }
        for &x in xs {
            if self.matching.forward[x].is_none()
                && let Some(y) = free.get_mut(&key(self.a, x)).and_then(Vec::pop)
            {
                self.matching.join(x, y);
            }
        }
    }

    /// Decides on a vertex, all of whose readers are decided, and passes proposals upstream.
    fn settle(&mut self, x: Id) {
        let mut proposals = std::mem::take(&mut self.proposals[x]);
        if self.matching.forward[x].is_none()
            && let Some((ours, theirs)) = self.choose(x, &mut proposals)
        {
            self.matching.join(ours, theirs);
            if ours != x {
                return;
            }
        }
        let (a, b) = (self.a.flat, self.b.flat);
        let Some(y) = self.matching.forward[x] else {
            proposals.retain(|&(_, skipped)| skipped < REACH);
            for source in a.vertices[x].sources() {
                let passed = proposals.iter().take(PROPOSALS).map(|&(y, skipped)| (y, skipped + 1));
                self.proposals[source].extend(passed);
            }
            return;
        };
        for inputs in a.vertices[x].inputs.iter().zip(&b.vertices[y].inputs) {
            if let (Some(ours), Some(theirs)) = inputs {
                self.proposals[ours.vertex].push((theirs.vertex, 0));
            }
        }
        let place = |side: &Side<'_>, body: usize| {
            side.flat.scopes[body].owner.map(|owner| (owner.attribute.to_owned(), owner.index))
        };
        for &ours in &a.vertices[x].bodies {
            let theirs = &b.vertices[y].bodies;
            let found =
                theirs.binary_search_by_key(&place(self.a, ours), |&body| place(self.b, body));
            found.into_iter().for_each(|index| self.join_scopes(ours, theirs[index]));
        }
    }

    fn can_join(&self, x: Id, y: Id) -> bool {
        let (ours, theirs) = (&self.a.flat.vertices[x], &self.b.flat.vertices[y]);
        let is_free = self.matching.forward[x].is_none() && self.matching.backward[y].is_none();
        is_free
            && ours.terminal().is_none()
            && discriminant(&ours.kind) == discriminant(&theirs.kind)
            && self.scopes[ours.scope] == Some(theirs.scope)
    }

    /// The pair that best accounts for `x`: itself and its partner, or, if it was removed, a vertex
    /// upstream of it and the partner of that.
    fn choose(&self, x: Id, proposals: &mut Vec<Proposal>) -> Option<(Id, Id)> {
        let (a, b) = (self.a, self.b);
        let votes = proposals.len();
        proposals.sort_unstable_by_key(|&(y, skipped)| (skipped, y));
        proposals.dedup();
        let agreed = match proposals[..] {
            [(y, 0)] if self.can_join(x, y) && votes == b.uses[y] => Some(y),
            _ => None,
        };
        let depth = if self.trust == Trust::Labels { 0 } else { LOOKAHEAD };
        if agreed.is_some_and(|y| a.near[depth][x] == b.near[depth][y]) {
            return agreed.map(|y| (x, y));
        }

        let mut best = None;
        let mut weigh = |ours: Id, theirs: Id, detour: Cost| {
            if !self.can_join(ours, theirs) {
                return;
            }
            let is_plausible = a.labels[ours].outline == b.labels[theirs].outline && detour == 0;
            let Some(cost) = cost(a, b, ours, theirs).or(is_plausible.then_some(BUDGET)) else {
                return;
            };
            let is_favoured =
                (ours == x && agreed == Some(theirs)) != (self.trust == Trust::Upstream);
            let doubts = [a.deep[ours] != b.deep[theirs], a.uses[ours] != b.uses[theirs]];
            let account = ((cost + detour, !is_favoured, doubts), (ours, theirs));
            if best.as_ref().is_none_or(|(rating, _)| account.0 < *rating) {
                best = Some(account);
            }
        };
        let removed = upstream_of(a, x, &self.matching.forward);
        for &(y, skipped) in proposals.iter().take(PROPOSALS) {
            for (theirs, steps) in upstream_of(b, y, &self.matching.backward) {
                weigh(x, theirs, detour(skipped + steps));
            }
            removed
                .iter()
                .skip(1)
                .for_each(|&(ours, steps)| weigh(ours, y, detour(skipped + steps)));
        }
        a.twins(x, b).for_each(|y| weigh(x, y, EDIT));
        best.map(|(_, pair)| pair)
    }
}

/// A vertex and the nearest ones upstream of it, with their distances, up to those with partners.
pub(super) fn upstream_of(side: &Side, start: Id, partners: &[Option<Id>]) -> Vec<Proposal> {
    let (mut found, mut next) = (vec![(start, 0)], 0);
    while let Some(&(id, steps)) = found.get(next) {
        if partners[id].is_none() {
            let sources = side.flat.vertices[id].sources().map(|source| (source, steps + 1));
            found.extend(sources.take(REACH - found.len()));
        }
        next += 1;
    }
    found
}
