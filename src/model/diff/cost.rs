//! How much editing it takes to make the surroundings of two vertices alike.

use super::side::{LOOKAHEAD, Side};
use crate::proto::flat::Id;

pub(super) type Cost = usize;

/// The cost of adding or removing a node, or of changing its operator.
pub(super) const EDIT: Cost = 4;
/// The cost of other attributes or items.
const TWEAK: Cost = 1;
/// Vertices that take more than this have nothing to do with each other.
pub(super) const BUDGET: Cost = 2 * EDIT + TWEAK;

/// The cost of adding or removing vertices in a row, which is likelier than as many apart.
pub(super) fn detour(length: usize) -> Cost {
    if length == 0 { 0 } else { EDIT + length - 1 }
}

/// The cost of the dearest path upstream of two vertices, if it is within the budget.
pub(super) fn cost(a: &Side, b: &Side, x: Id, y: Id) -> Option<Cost> {
    within(a, b, (x, y), LOOKAHEAD, BUDGET, &mut 0)
}

/// How many pairs one estimate may look at, so that wide nodes cannot make it slow.
const MAX_STEPS: usize = 200;

fn within(
    a: &Side,
    b: &Side,
    (x, y): (Id, Id),
    depth: usize,
    budget: Cost,
    steps: &mut usize,
) -> Option<Cost> {
    *steps += 1;
    if a.near[depth][x] == b.near[depth][y] {
        return Some(0);
    }
    let (ours, theirs) = (a.labels[x], b.labels[y]);
    let own = if ours.outline != theirs.outline {
        EDIT
    } else {
        TWEAK * Cost::from(ours.content != theirs.content)
    };
    let budget = budget.checked_sub(own).filter(|_| *steps <= MAX_STEPS)?;
    let (ours, theirs) = (&a.flat.vertices[x], &b.flat.vertices[y]);
    let mut dearest = 0;
    for (p, q) in ours.sources().zip(theirs.sources()).take_while(|_| depth > 0) {
        let mut cheapest = within(a, b, (p, q), depth - 1, budget, steps);
        let added = b.flat.vertices[q].sources().take(3).map(|q| (p, q));
        let removed = a.flat.vertices[p].sources().take(3).map(|p| (p, q));
        for pair in added.chain(removed) {
            let Some(rest) =
                cheapest.map_or(budget, |cost| cost.saturating_sub(1)).checked_sub(EDIT)
            else {
                break;
            };
            cheapest =
                within(a, b, pair, depth - 1, rest, steps).map(|cost| cost + EDIT).or(cheapest);
        }
        dearest = dearest.max(cheapest?);
    }
    Some(own + dearest)
}
