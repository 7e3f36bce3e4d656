//! Depth-first order, with an explicit stack.

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    New,
    Open,
    Done,
}

/// Lists vertices after all that they lead to. No vertex is listed twice, over any number of visits.
#[derive(Default)]
pub(crate) struct PostOrder {
    marks: Vec<Mark>,
    pub(crate) order: Vec<usize>,
}

impl PostOrder {
    /// Lists what is new from `root` on, or returns a vertex that is on a cycle.
    pub(crate) fn visit<I: Iterator<Item = usize>>(
        &mut self,
        root: usize,
        successors: impl Fn(usize) -> I,
    ) -> Result<(), usize> {
        let (mut stack, mut next) = (Vec::new(), Some(root));
        loop {
            if let Some(vertex) = next {
                if vertex >= self.marks.len() {
                    self.marks.resize(vertex + 1, Mark::New);
                }
                match self.marks[vertex] {
                    Mark::Open => return Err(vertex),
                    Mark::Done => {}
                    Mark::New => {
                        self.marks[vertex] = Mark::Open;
                        stack.push((vertex, successors(vertex)));
                    }
                }
            }
            let Some((vertex, rest)) = stack.last_mut() else { return Ok(()) };
            next = rest.next();
            if next.is_none() {
                self.marks[*vertex] = Mark::Done;
                self.order.push(*vertex);
                stack.pop();
            }
        }
    }

    /// Like [`visit`](Self::visit), where the graph is known to have no cycle.
    pub(crate) fn descend<I: Iterator<Item = usize>>(
        &mut self,
        root: usize,
        successors: impl Fn(usize) -> I,
    ) {
        self.visit(root, successors).expect("a checked model has no cycle");
    }

    pub(crate) fn has_listed(&self, vertex: usize) -> bool {
        self.marks.get(vertex) == Some(&Mark::Done)
    }

    pub(crate) fn take_order(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.order)
    }
}
