//! Makes launches runnable. All that one call compiles shares one build of its kernels.

use std::sync::{Arc, OnceLock};

use bingata_compiler::launches::{Argument, BoxCopy, Kernel, Kernels, Launch, Target};
use bingata_machine::Grid;

use super::memory::Heap;
use super::{Address, Dispatch, Function, Sequence};
use crate::Error;

type Loaded = Arc<OnceLock<Vec<(Kernel, Function)>>>;

pub struct Workshop {
    pub heap: Arc<Heap>,
    pub target: Target,
    pub kernels: Kernels,
    loaded: Loaded,
}

/// Launches that can run once their workshop has finished.
pub struct Launches {
    /// First, so that it is dropped before the device.
    sequence: Box<dyn Sequence>,
    pub list: Vec<Launch>,
    dispatches: Vec<Dispatch>,
    loaded: Loaded,
    heap: Arc<Heap>,
}

impl Workshop {
    pub fn new(heap: &Arc<Heap>) -> Workshop {
        let (target, (kernels, loaded)) = (Target::Gpu(heap.device.gpu()), Default::default());
        Workshop { heap: heap.clone(), target, kernels, loaded }
    }

    /// The `list`, whose kernels are among this workshop's.
    pub fn launches(&self, list: Vec<Launch>) -> Result<Launches, Error> {
        let dispatch = |launch: &Launch| {
            let kernel = &self.kernels.all()[launch.kernel];
            let too_many = |_| Error::Device("the grid has too many cells for one GPU".into());
            Ok(Dispatch {
                function: Function(0),
                blocks: i32::try_from(launch.blocks).map_err(too_many)? as u32,
                threads: kernel.threads as u32,
                shared_bytes: kernel.shared_bytes as u32,
                arguments: vec![0; launch.arguments.len()],
            })
        };
        Ok(Launches {
            sequence: self.heap.device.sequence(),
            dispatches: list.iter().map(dispatch).collect::<Result<_, Error>>()?,
            list,
            loaded: self.loaded.clone(),
            heap: self.heap.clone(),
        })
    }

    /// A launch for each of `copies`, between arrays of any part of `grid`.
    pub fn copies(&mut self, copies: &[BoxCopy], grid: &Grid) -> Result<Launches, Error> {
        let list = BoxCopy::launches(copies, grid, self.target, &mut self.kernels);
        self.launches(list)
    }

    /// Builds and loads the kernels.
    pub fn finish(self) -> Result<(), Error> {
        let functions = self.heap.device.load(self.kernels.all())?;
        self.loaded.get_or_init(|| self.kernels.all().iter().cloned().zip(functions).collect());
        Ok(())
    }
}

impl Launches {
    /// The kernel at this position.
    pub fn kernel(&self, position: usize) -> &Kernel {
        &self.loaded.get().expect("the workshop has finished")[position].0
    }

    /// Starts them, with the addresses of their `arrays` and of their first scalar.
    ///
    /// # Safety
    /// The memory there is as the launches describe it.
    pub unsafe fn start(&mut self, arrays: &[Address], scalars: Address) -> Result<(), Error> {
        if self.list.is_empty() {
            return Ok(());
        }
        let loaded = self.loaded.get().expect("the workshop has finished");
        for (launch, dispatch) in self.list.iter().zip(&mut self.dispatches) {
            dispatch.function = loaded[launch.kernel].1;
            for (word, argument) in dispatch.arguments.iter_mut().zip(&launch.arguments) {
                *word = match *argument {
                    Argument::Array(position) => arrays[position],
                    Argument::Scalar(position) => scalars + 8 * position as u64,
                    Argument::Number(number) => number as u64,
                };
            }
        }
        // SAFETY: the caller vouches for the memory, and only arguments have changed.
        unsafe {
            match self.dispatches.iter().all(Dispatch::fits_a_sequence) {
                true => self.sequence.run(&self.dispatches),
                false => self.dispatches.iter().try_for_each(|it| self.heap.device.launch(it)),
            }
        }
    }
}
