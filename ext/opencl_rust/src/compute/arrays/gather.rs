//! Collects the pending work of one flush, and writes the key under which its plan is kept.
//!
//! The key has the operations, types and layouts. It has no buffers and no numbers, and no offsets but their alignment,
//! so the next step of a loop has the same one. Nor does it tell which dead arrays the collector has taken.

use crate::compute::arrays::values::{Backend, Entry, ValueId, Values};
use crate::compute::graph::node::NumberBytes;
use crate::compute::graph::{Formula, Graph, Node, Op, Term};
use crate::compute::model::Layout;

/// No kernel is chosen by more than the rest of an offset by this.
const WIDEST_ALIGNMENT: usize = 8;

/// What is known of the values that are not asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Liveness {
    /// A temporary that is dead still looks alive, so each is taken to be.
    Unknown,
    /// A scope has just released its temporaries, so the counts are true.
    Exact,
}

/// One value of a flush.
#[derive(Clone, Copy)]
pub struct Member {
    pub id: ValueId,
    /// Of an input, or of the elements that a write changes: the index that the plan's offsets are counted from.
    pub origin: Option<usize>,
    survives: bool,
    /// Whether it may be wanted afterwards.
    is_kept: bool,
    /// The operands of the flush that read it, and the operations that those belong to, of which this is the last.
    references: u32,
    readers: u32,
    last_reader: usize,
}

/// Its vectors serve one flush after another, so that a known plan needs no memory.
#[derive(Default)]
pub struct Gathered {
    /// First the inputs, and then the pending values in the order of the program.
    pub members: Vec<Member>,
    pub inputs: usize,
    pub numbers: Vec<NumberBytes>,
    pub key: Vec<u64>,
    /// Whether any of its work was put off.
    pub is_late: bool,
    found: Vec<ValueId>,
}

impl Gathered {
    /// Collects what is pending for `roots`, each of which is pending itself.
    pub fn collect<B: Backend>(
        &mut self,
        values: &mut Values<B>,
        roots: &[ValueId],
        liveness: Liveness,
    ) {
        self.number_members(values, roots);
        self.count_readers(values);
        self.find_kept(values, liveness);
        self.numbers.clear();
        self.key.clear();
        self.key.push(self.inputs as u64);
        for index in self.inputs..self.members.len() {
            self.describe(values, index);
        }
    }

    fn number_members<B: Backend>(&mut self, values: &mut Values<B>, roots: &[ValueId]) {
        values.walk(roots, &mut self.found);
        let member = |id: &ValueId| Member {
            id: *id,
            origin: None,
            survives: false,
            is_kept: false,
            references: 0,
            readers: 0,
            last_reader: usize::MAX,
        };
        self.members.clear();
        self.members
            .extend(self.found.iter().filter(|id| values[**id].entry().is_none()).map(member));
        self.inputs = self.members.len();
        self.found.retain(|id| values[*id].entry().is_some());
        self.found.sort_unstable_by_key(|id| values[*id].serial);
        self.members.extend(self.found.iter().map(member));
        self.is_late = self.found.iter().any(|id| values[*id].is_late);
        for (index, member) in self.members.iter().enumerate() {
            values[member.id].mark.1 = index;
        }
        roots.iter().for_each(|root| self.members[values[*root].mark.1].survives = true);
    }

    /// It also takes each origin from the first operand that has an offset there.
    fn count_readers<B: Backend>(&mut self, values: &Values<B>) {
        for index in self.inputs..self.members.len() {
            let Some(entry) = values[self.members[index].id].entry() else { continue };
            for term in values.terms(entry) {
                let Some(elements) = term.elements() else { continue };
                let input = &mut self.members[values[elements.value].mark.1];
                input.references += 1;
                input.readers +=
                    u32::from(std::mem::replace(&mut input.last_reader, index) != index);
                // What a fresh write copies depends on where in the buffer it writes.
                if matches!((&entry.op, term), (Op::Write { is_fresh: true }, Term::Table(_))) {
                    input.origin = Some(0);
                }
                if let Some(owner) = self.origin_owner(values, (index, entry), term) {
                    let origin = elements.layout.offset / WIDEST_ALIGNMENT * WIDEST_ALIGNMENT;
                    self.members[owner].origin.get_or_insert(origin);
                }
            }
        }
    }

    /// The member from whose origin an operand of the entry at `index` is counted. A pending operand has none, since its
    /// offset decides how it is fused.
    fn origin_owner<B: Backend>(
        &self,
        values: &Values<B>,
        (index, entry): (usize, &Entry<B>),
        term: &Term<ValueId>,
    ) -> Option<usize> {
        let input = values[term.elements()?.value].mark.1;
        match (&entry.op, term) {
            (Op::Write { is_fresh: false }, Term::Table(_)) => Some(index),
            (Op::Matmul, _) | (_, Term::Elements(_)) => (input < self.inputs).then_some(input),
            _ => None,
        }
    }

    fn find_kept<B: Backend>(&mut self, values: &Values<B>, liveness: Liveness) {
        for index in (self.inputs..self.members.len()).rev() {
            let member = &mut self.members[index];
            let value = &values[member.id];
            member.is_kept |= liveness == Liveness::Unknown
                || value.storages > 0
                || value.holders > 0
                || value.readers > member.references;
            // What stays pending keeps its operands.
            if liveness == Liveness::Exact && member.is_kept && !member.survives {
                for input in values.inputs(member.id) {
                    self.members[values[input].mark.1].is_kept = true;
                }
            }
        }
    }

    fn other_readers<B: Backend>(&self, values: &Values<B>, index: usize) -> u32 {
        let Member { id, survives, is_kept, readers, .. } = self.members[index];
        if is_kept && !survives { values[id].reads.saturating_sub(readers).min(2) } else { 0 }
    }

    /// The offset of an operand in the plan.
    fn planned_offset<B: Backend>(
        &self,
        values: &Values<B>,
        reader: (usize, &Entry<B>),
        term: &Term<ValueId>,
        layout: &Layout,
    ) -> usize {
        let owner = self.origin_owner(values, reader, term);
        layout.offset.wrapping_sub(owner.and_then(|owner| self.members[owner].origin).unwrap_or(0))
    }

    /// Adds the operation of a member to the key, and its numbers to the arguments.
    fn describe<B: Backend>(&mut self, values: &Values<B>, index: usize) {
        let Member { id, survives, .. } = self.members[index];
        let Some(entry) = values[id].entry() else { return };
        let facts = u64::from(survives) | u64::from(self.other_readers(values, index)) << 1;
        let counts = (entry.shape.len() as u64) << 16 | (entry.operands.len() as u64) << 32;
        self.key.push(facts | (values[id].dtype as u64) << 8 | counts);
        self.key.extend(entry.shape.iter().map(|length| *length as u64));
        describe_op(&entry.op, &mut self.key);
        for term in values.terms(entry) {
            let input = term.elements().map_or(0, |elements| values[elements.value].mark.1);
            let (kind, layout) = match term {
                Term::Elements(elements) => (0, Some(&elements.layout)),
                // A map takes only the pointer of a table.
                Term::Table(_) if matches!(entry.op, Op::Elementwise { .. }) => (1, None),
                Term::Table(elements) => (1, Some(&elements.layout)),
                Term::Number(..) => (2, None),
                Term::Iota(layout) => (3, Some(layout)),
                Term::Draws(generator, _, layout) => {
                    self.key.extend([4, std::ptr::from_ref(*generator) as u64]);
                    (4, Some(layout))
                }
            };
            let rank = layout.map_or(0, |layout| layout.shape.len()) as u64;
            self.key.push(kind | (term.dtype() as u64) << 8 | rank << 16 | (input as u64) << 32);
            self.numbers.extend(term.number_bytes());
            if let Some(layout) = layout {
                self.key.push(self.planned_offset(values, (index, entry), term, layout) as u64);
                self.key.extend(layout.shape.iter().map(|length| *length as u64));
                self.key.extend(layout.strides.iter().map(|stride| *stride as u64));
            }
        }
    }

    /// All that the key stands for, and the primitive of each node. No other walk may come before this.
    pub fn graph<B: Backend>(&self, values: &Values<B>) -> (Graph, Vec<B::Primitive>) {
        let mut nodes = Vec::new();
        let mut primitives = Vec::new();
        let mut numbers = 0;
        for (index, member) in self.members.iter().enumerate() {
            let Some(entry) = values[member.id].entry() else { continue };
            let operand = |term: &Term<ValueId>| {
                let mut planned = term.renamed(|input| values[*input].mark.1);
                if let Term::Elements(elements) | Term::Table(elements) = &mut planned {
                    elements.layout.offset =
                        self.planned_offset(values, (index, entry), term, &elements.layout);
                }
                planned
            };
            nodes.push(Node {
                op: entry.op.clone(),
                dtype: values[member.id].dtype,
                shape: entry.shape.clone(),
                operands: values.terms(entry).map(operand).collect(),
                first_number: numbers,
                survives: member.survives,
                other_readers: self.other_readers(values, index),
            });
            primitives.push(entry.primitive);
            numbers += values.terms(entry).filter_map(Term::number_bytes).count();
        }
        (Graph { inputs: self.inputs, nodes }, primitives)
    }
}

/// The first word tells how many follow.
fn describe_op(op: &Op, key: &mut Vec<u64>) {
    match op {
        Op::Elementwise { formula: Formula::Builtin(operation), work } => {
            key.extend([(*work as u64) << 8, std::ptr::from_ref(*operation) as u64]);
        }
        Op::Elementwise { formula: Formula::UserExpression(expression), work } => {
            key.push(1 | (*work as u64) << 8);
            let names = expression.names.iter().map(String::as_str);
            for text in names.chain([expression.name, &expression.text]) {
                key.push(text.len() as u64);
                let word =
                    |bytes: &[u8]| bytes.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
                key.extend(text.as_bytes().chunks(8).map(word));
            }
        }
        Op::Reduce { reduction, extent, is_by_rows } => {
            key.extend([2 | u64::from(*is_by_rows) << 8, std::ptr::from_ref(*reduction) as u64]);
            key.extend([extent.outer, extent.length, extent.inner].map(|length| length as u64));
        }
        Op::Matmul => key.push(3),
        Op::Write { is_fresh } => key.push(4 | u64::from(*is_fresh) << 8),
        Op::Read => key.push(5),
    }
}
