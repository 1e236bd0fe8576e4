//! All that the back end asks of a GPU.

use bingata_compiler::launches::{Gpu, Kernel};

use crate::Error;

/// A place in a device's memory.
pub type Address = u64;

/// A loaded kernel, in a form that only its device understands. It lives as long as that does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(pub usize);

/// A launch with its addresses filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// What runs.
    pub function: Function,
    /// The blocks, along one axis.
    pub blocks: u32,
    /// The threads of each, along one axis.
    pub threads: u32,
    /// The shared memory of each.
    pub shared_bytes: u32,
    /// One word for each parameter. A narrower parameter takes the word's first bytes.
    pub arguments: Vec<u64>,
}

impl Dispatch {
    /// Whether it may be part of a [`Sequence`]. CUDA 12.1 takes up to 32,764 bytes of arguments,
    /// but crashed on a graph node with more than 4,096: <https://github.com/openxla/xla/pull/19252>.
    pub(crate) fn fits_a_sequence(&self) -> bool {
        size_of_val(&self.arguments[..]) <= 4096
    }
}

/// A GPU. Copies and launches take effect in the order that they are asked for.
pub trait Device: Send + Sync {
    /// What schedules need to know.
    fn gpu(&self) -> Gpu;

    /// A number that no other device on this machine has.
    fn identity(&self) -> u128;

    /// The memory that is not yet allocated.
    fn free_bytes(&self) -> Result<usize, Error>;

    /// New memory, or [`Error::OutOfDeviceMemory`].
    fn allocate(&self, bytes: usize) -> Result<Address, Error>;

    /// Frees memory, once the work that was asked for is done with it.
    ///
    /// # Safety
    /// [`Self::allocate`] gave the address, and it is not used again.
    unsafe fn free(&self, address: Address);

    /// Copies to the device.
    ///
    /// # Safety
    /// That many bytes are allocated there.
    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error>;

    /// Copies from the device, and so waits for it.
    ///
    /// # Safety
    /// That many bytes are allocated there.
    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<(), Error>;

    /// Builds and loads kernels.
    fn load(&self, kernels: &[Kernel]) -> Result<Vec<Function>, Error>;

    /// Starts one launch, and need not wait for it.
    ///
    /// # Safety
    /// The arguments suit the kernel.
    unsafe fn launch(&self, launch: &Dispatch) -> Result<(), Error>;

    /// A sequence that has yet to run. It must be dropped before the device.
    fn sequence(&self) -> Box<dyn Sequence>;
}

/// Launches that run again and again, with only their arguments changing.
pub trait Sequence: Send {
    /// Starts the launches, each after the one before, and need not wait for them.
    ///
    /// # Safety
    /// The arguments suit the kernels and take at most 4 KiB a launch, and but for them the
    /// list is the same at every call.
    unsafe fn run(&mut self, launches: &[Dispatch]) -> Result<(), Error>;
}
