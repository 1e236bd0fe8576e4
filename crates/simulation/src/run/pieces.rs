//! Compiles a program for a back end.

use bingata_machine::{Field, Op, Reduction, operate};
use bingata_runtime::Backend;

use super::footprint::bytes;
use super::store::Compiled;
use crate::Result;
use crate::passes::{Watch, are_read, fleeting, unroll, watch};
use crate::program::{Program, Role, Slot};

/// Up to this many bytes, a state is watched for NaN now and then, and a copy is kept to go back
/// to. A larger one is watched by the sweep that writes it, which needs no copy.
const SMALL_STATE: usize = 16 << 20;

/// The compiled pieces of a program, but for its constants.
pub struct Pieces {
    pub start: Compiled,
    pub observe: Compiled,
    pub finish: Compiled,
    /// It reports how many NaNs each view holds.
    pub view: Compiled,
    pub watch: Compiled,
    /// The same for each constant array that the steps read, if they need the alarm.
    pub watch_constants: Compiled,
    pub single: Compiled,
    pub block: Option<Block>,
    /// Compiled when it is first needed.
    pub careful: Option<Compiled>,
    /// How `single` and `careful` are watched.
    pub watched: Watch,
}

/// Several steps in one graph.
pub struct Block {
    pub steps: Compiled,
    pub depth: usize,
    /// As for [`Watch::by_alarm`].
    pub by_alarm: bool,
}

/// One call that moves the state on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Single,
    Block,
    Careful,
}

impl Move {
    /// The one that makes this move.
    #[inline]
    pub fn among<T>(self, single: T, block: Option<T>, careful: Option<T>) -> T {
        let chosen = match self {
            Move::Single => Some(single),
            Move::Block => block,
            Move::Careful => careful,
        };
        chosen.expect("a move is compiled before it is made")
    }
}

impl Pieces {
    /// The pieces, and the constants.
    pub fn compile(
        program: &Program,
        backend: &dyn Backend,
        trusts_alarm: bool,
    ) -> Result<(Pieces, Vec<Compiled>)> {
        let Program { slots, advance, start, observe, finish, view, .. } = program;
        let state = slots.with(&[Role::State]);
        let last_state = bytes(backend, slots, &state) > SMALL_STATE;
        let fleeting = fleeting(program);
        let by_alarm = trusts_alarm
            && (last_state || !fleeting.is_empty())
            && program.careful.is_none()
            && are_read(program, &fleeting)
            && backend.has_alarm(&advance.graph);
        let watched = Watch { fleeting, by_alarm, last_state };
        let single = unroll(program, advance, 1, &watched);
        let depth = backend.steps_to_fuse(&unroll(program, advance, 1, &Watch::default()).graph);
        let watch = slots.piece(|values| vec![watch(state.iter().map(|&slot| values[slot]))]);
        let watch_constants = slots.piece(|values| {
            let is_due = |&slot: &Slot| {
                let ty = slots.ty(slot);
                by_alarm && ty.is_field() && ty.elem.is_real() && !slots.roles[slot].varies()
            };
            let arrays = advance.reads().into_iter().filter(is_due).map(|slot| values[slot]);
            arrays.map(|it| operate(Op::Reduce(Reduction::Max, it + -it))).collect()
        });
        let view = slots.piece(|values| {
            view.apply(values);
            let views = slots.with(&[Role::View]).into_iter().map(|slot| Field::new(values[slot]));
            views.map(|field| field.ne(field).select(1.0, 0.0).sum().value()).collect()
        });

        let mut pieces = vec![single, watch, watch_constants, view];
        pieces.extend([start, observe, finish].into_iter().chain(&program.constants).cloned());
        pieces.extend((depth > 1).then(|| unroll(program, advance, depth, &watched)));
        let mut compiled = Compiled::all(backend, pieces)?.into_iter();
        let [single, watch, watch_constants, view, start, observe, finish] =
            std::array::from_fn(|_| compiled.next().expect("each piece is compiled"));
        let constants = compiled.by_ref().take(program.constants.len()).collect();
        let (block, careful) =
            (compiled.next().map(|steps| Block { steps, depth, by_alarm }), None);
        let pieces = Pieces {
            start,
            observe,
            finish,
            view,
            watch,
            watch_constants,
            single,
            block,
            careful,
            watched,
        };
        Ok((pieces, constants))
    }

    pub fn all(&self) -> impl Iterator<Item = &Compiled> {
        let Pieces { start, observe, finish, view, watch, single, block, careful, .. } = self;
        [start, observe, finish, view, watch, &self.watch_constants, single]
            .into_iter()
            .chain(block.iter().map(|it| &it.steps))
            .chain(careful)
    }

    /// The most steps in one move.
    #[inline]
    pub fn depth(&self) -> usize {
        self.block.as_ref().map_or(1, |block| block.depth)
    }

    #[inline]
    pub fn needs_alarm(&self, taken: Move) -> bool {
        let block = self.block.as_ref().map(|block| block.by_alarm);
        taken.among(self.watched.by_alarm, block, Some(false))
    }

    #[inline]
    pub fn of(&self, taken: Move) -> &Compiled {
        taken.among(&self.single, self.block.as_ref().map(|it| &it.steps), self.careful.as_ref())
    }

    #[inline]
    pub fn of_mut(&mut self, taken: Move) -> &mut Compiled {
        let block = self.block.as_mut().map(|it| &mut it.steps);
        taken.among(&mut self.single, block, self.careful.as_mut())
    }
}
