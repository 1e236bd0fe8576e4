//! What every back end provides.

use std::any::Any;
use std::sync::Arc;

use bingata_machine::{Array, Datum, Elem, Graph, Grid};

use crate::{Cache, Part, Ranks};

/// A place where fields on one grid live and graphs run.
pub trait Backend: Send + Sync {
    /// Its name on the command line.
    fn name(&self) -> &'static str;

    /// The grid of every field that it holds.
    fn grid(&self) -> &Grid;

    /// Makes graphs callable, building them side by side. No operation is reordered or fused, so
    /// results have the same bits however a computation is split into graphs.
    fn compile(&self, graphs: &[&Graph]) -> Result<Vec<Box<dyn Executable>>, Error>;

    /// How many copies of `step`, each feeding the next, are worth compiling as one graph.
    fn steps_to_fuse(&self, _step: &Graph) -> usize {
        1
    }

    /// Whether calls of `graph` would have an [`Executable::alarm`] that can stay silent.
    fn has_alarm(&self, _graph: &Graph) -> bool {
        false
    }

    /// Where its tuned schedules are kept, and all besides the program and grid that their speed
    /// depends on. None if it is not to be tuned.
    fn tuning_key(&self) -> Option<(Cache, String)> {
        None
    }

    /// Copies an array in. It may be only this rank's [`Part`].
    fn upload(&self, array: &Array) -> Result<Stored, Error>;

    /// Gets the memory for these fields ready, so that the next call does not wait for it.
    fn reserve(&self, _fields: &[Elem]) -> Result<(), Error> {
        Ok(())
    }

    /// Copies a field out, whole on every rank.
    fn download(&self, field: &Stored) -> Result<Array, Error> {
        Part::join(self.download_part(field)?, self.ranks())
    }

    /// The processes that share the grid. Where there are several, all must make the same calls.
    fn ranks(&self) -> &Ranks {
        Ranks::ALONE
    }

    /// Copies out only this rank's part of a field.
    fn download_part(&self, field: &Stored) -> Result<Array, Error>;

    /// The memory that one stored field takes, on the rank where that is most.
    fn field_bytes(&self, elem: Elem) -> usize {
        self.grid().cells().saturating_mul(elem.bytes())
    }

    /// The memory left for fields, if they do not live in this process's own.
    fn free_bytes(&self) -> Option<usize> {
        None
    }
}

/// A compiled graph.
pub trait Executable: Send {
    /// The graph's outputs. Inputs are left as they are, and one that the graph does not read may
    /// be any placeholder.
    fn call(&mut self, inputs: &[Data]) -> Result<Vec<Data>, Error>;

    /// Whether the last call may have made a NaN or an infinity in some field on this rank, if the
    /// arrays that it was given held none. It means nothing without [`Backend::has_alarm`].
    fn alarm(&self) -> bool {
        true
    }

    /// The most memory that a call needs besides its inputs and outputs.
    fn scratch_bytes(&self) -> usize;

    /// From now on, measures where calls spend their time.
    fn start_profile(&mut self) {}

    /// The stages, what they store and recompute, and their measured times if there are any.
    fn explain(&self) -> String {
        String::new()
    }

    /// The generated source code, if there is any.
    fn source(&self) -> String {
        String::new()
    }
}

/// An input or output of a call.
pub type Data = Datum<Stored>;

/// A field that a back end holds. It never changes, so clones share it, and its memory is used
/// again once the last is dropped.
#[derive(Clone)]
pub struct Stored(Arc<dyn Any + Send + Sync>);

impl Stored {
    /// Wraps a back end's own kind of field.
    pub fn new(field: impl Any + Send + Sync) -> Stored {
        Stored(Arc::new(field))
    }

    /// The back end's own kind of field.
    ///
    /// # Panics
    /// If another kind of back end made it.
    pub fn get<T: Any>(&self) -> &T {
        self.0.downcast_ref().expect("a field stays on the back end that made it")
    }

    /// Whether both are clones of one field.
    pub fn is(&self, other: &Stored) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Why a back end failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("no C compiler was found (`{0}`): install gcc or clang, or name one in $CC")]
    NoCompiler(String),
    #[error("the kernels could not be built: {0}")]
    Build(String),
    #[error("out of memory: {bytes} more bytes were needed")]
    OutOfMemory { bytes: usize },
    #[error("no NVIDIA GPU can be used: {0}")]
    NoGpu(String),
    #[error(
        "NVRTC was not found ({0}): install the CUDA toolkit, or `pip install nvidia-cuda-nvrtc` \
         and name its `nvidia/cu13/lib` folder in $BINGATA_NVRTC"
    )]
    NoNvrtc(String),
    #[error("the GPU is out of memory: {bytes} more bytes were needed, and {free} are free")]
    OutOfDeviceMemory { bytes: usize, free: usize },
    #[error("{0}")]
    Device(String),
    #[error("{0}")]
    Launch(String),
    #[error("rank {0} has stopped")]
    RankLeft(usize),
    #[error("the ranks differ in {0}: give all the same program, arguments and files")]
    RanksDiffer(&'static str),
}
