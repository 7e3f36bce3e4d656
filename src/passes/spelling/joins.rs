//! Joins within joins, and the parts that a run of positions reaches.

use std::ops::Range;

use crate::graph::{Function, Id, Op};

/// Finding a part of a wider join than this each time would make unstacking it quadratic.
const MOST_SEARCHED: usize = 512;

/// The most parts of a join in a balanced tree.
const MOST_BRANCHES: usize = 16;

/// Makes one join of those within each other along one axis.
///
/// It starts from the outermost, since flattening each in a chain would be quadratic.
pub(super) fn flatten(function: Function) -> Function {
    let is_join = |f: &Function, id: Id| matches!(f[id].op, Op::Concat { .. });
    let mut is_inner = vec![false; function.ids().len()];
    for join in function.ids().filter(|&id| is_join(&function, id)) {
        for (part, is_own) in parts_of(&function, join) {
            is_inner[part.index()] |= is_own;
        }
    }
    function.rewrite(|f, id, original| {
        if !is_join(f, id) || is_inner[original.index()] {
            return None;
        }
        let (mut parts, mut stack) = (Vec::new(), vec![(id, true)]);
        while let Some((part, is_own)) = stack.pop() {
            if is_own { stack.extend(parts_of(f, part).rev()) } else { parts.push(part) }
        }
        (parts[..] != f[id].inputs[..]).then(|| f.apply(f[id].op.clone(), &parts))?
    })
}

/// The parts of a join, each with whether it is a join on the same axis that stands nowhere else.
fn parts_of(f: &Function, join: Id) -> impl DoubleEndedIterator<Item = (Id, bool)> {
    // Neighbouring repeats count as one use, and flattening them would make doubling exponential.
    f[join].inputs.chunk_by(|a, b| a == b).flat_map(move |repeats| {
        let is_alone = repeats.len() == 1 && f.is_used_once(repeats[0]);
        repeats.iter().map(move |&part| (part, is_alone && f[part].op == f[join].op))
    })
}

/// Joins parts of known sizes as a tree, in which a join has few parts and none that is a join of
/// more than half its size. So each of a chain of assignments finds its place in a few steps.
pub(super) fn balanced(f: &mut Function, parts: &[Id], axis: usize) -> Option<Id> {
    if let &[part] = parts {
        return Some(part);
    }
    let (join, size) = (Op::Concat { axis }, |id: Id| f.dims(id)[axis].known());
    let total = parts.iter().map(|&part| size(part)).sum::<Option<usize>>()?;
    let mut spliced = Vec::new();
    for &part in parts {
        let is_heavy = f[part].op == join && size(part)? > total / 2;
        if is_heavy { spliced.extend(&f[part].inputs) } else { spliced.push(part) }
    }
    if spliced.len() <= MOST_BRANCHES {
        return f.apply(join, &spliced);
    }
    let sizes = spliced.iter().map(|&part| size(part)).collect::<Option<Vec<_>>>()?;
    let branches = runs_below(&sizes, total / 4).into_iter();
    let branches =
        branches.map(|run| balanced(f, &spliced[run], axis)).collect::<Option<Vec<_>>>()?;
    f.apply(join, &branches)
}

/// Splits `sizes` into runs that add up to less than `limit`, or have one item.
fn runs_below(sizes: &[usize], limit: usize) -> Vec<Range<usize>> {
    let (mut runs, mut sum) = (Vec::<Range<usize>>::new(), 0);
    for (position, &size) in sizes.iter().enumerate() {
        sum += size;
        match runs.last_mut() {
            Some(run) if sum < limit => run.end += 1,
            _ => {
                runs.push(position..position + 1);
                sum = size;
            }
        }
    }
    runs
}

/// The parts of a join that a run of positions reaches, and the run within each.
pub(super) fn parts_within(
    f: &Function,
    join: Id,
    axis: usize,
    run: Range<usize>,
) -> Option<Vec<(Id, Range<usize>)>> {
    if f[join].inputs.len() > MOST_SEARCHED || !cannot_fail(f, join, axis) {
        return None;
    }
    let (mut parts, mut offset) = (Vec::new(), 0);
    for &part in &f[join].inputs {
        let end = offset + f.dims(part)[axis].known()?;
        let (start, stop) = (run.start.max(offset), run.end.min(end));
        if start < stop {
            parts.push((part, start - offset..stop - offset));
        }
        offset = end;
    }
    (!parts.is_empty()).then_some(parts)
}

/// Whether the parts are sure to agree outside the axis, which nothing but the join checks.
fn cannot_fail(f: &Function, join: Id, axis: usize) -> bool {
    let outside = |id: Id| (&f.dims(id)[..axis], &f.dims(id)[axis + 1..]);
    f[join].inputs.iter().all(|&part| outside(part) == outside(join))
}
