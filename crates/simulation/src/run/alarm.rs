//! Leaves a large state, and fleeting fields, to the back end's alarm until that first sounds.
//!
//! It may sound for no cause, so the move is then made again by steps that watch for themselves.
//! Those give the same bits, and are used from then on.

use std::time::Instant;

use bingata_runtime::Data;

use super::{Block, Compiled, Move, Simulation};
use crate::Result;
use crate::passes::{Watch, unroll};

impl Simulation {
    /// The outputs of a move, which show any field that it made NaN or infinite on the way.
    #[inline]
    pub(super) fn attempt(&mut self, taken: Move) -> Result<Vec<Data>> {
        if self.pieces.needs_alarm(taken) {
            if self.trusts_alarm {
                let outputs = self.call(taken)?;
                if !self.backend.ranks().any(self.pieces.of(taken).executable.alarm())? {
                    return Ok(outputs);
                }
                self.trusts_alarm = false;
            }
            self.pin(taken)?;
        }
        self.call(taken)
    }

    /// A NaN that is already in a constant array would reach the state in silence.
    pub(super) fn check_alarm(&mut self) -> Result<()> {
        if self.trusts_alarm {
            let watch = self.pieces.watch_constants.call(&self.store.data)?;
            self.trusts_alarm = watch.iter().all(|watch| watch.scalar() == 0.0);
        }
        Ok(())
    }

    fn pin(&mut self, taken: Move) -> Result<()> {
        let (began, depth) = (Instant::now(), self.steps_in(taken));
        let watched = Watch { by_alarm: false, ..self.pieces.watched.clone() };
        let piece = unroll(&self.program, &self.program.advance, depth, &watched);
        let steps = self.schedule.around(|| Compiled::all(&*self.backend, vec![piece]))?.remove(0);
        match taken {
            Move::Block => self.pieces.block = Some(Block { steps, depth, by_alarm: false }),
            _ => (self.pieces.single, self.pieces.watched) = (steps, watched),
        }
        self.compile_time += began.elapsed();
        Ok(())
    }
}
