//! A stand-in for a GPU, for tests. It runs the real launches and the real generated source, built
//! by the system's C++ compiler against `include/cuda_runtime.h`.
//!
//! New memory holds NaNs, and ends or starts at a page that cannot be touched.

mod build;
mod memory;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bingata_compiler::launches::{Gpu, Kernel};
use bingata_runtime::Error;
use bingata_runtime::cuda::{Address, Device, Dispatch, Function, Sequence};
use libloading::Library;

use build::build;
pub use build::{FLAGS, HEADER};
use memory::Mapping;

/// The device.
pub struct Emulator {
    /// What it says that it is.
    pub gpu: Gpu,
    /// The memory that it has.
    pub capacity: usize,
    /// Only this many of a launch's blocks run, the last ones.
    pub last_blocks: u32,
    /// Whether kernels are only listed, and cannot be run.
    pub only_lists: bool,
    /// What it has been asked to do.
    pub counts: Arc<Counts>,
    /// Every kernel that it has loaded.
    pub kernels: Mutex<Vec<Kernel>>,
    /// What it has allocated and loaded.
    pub held: Held,
}

/// Memory and libraries.
#[derive(Default)]
pub struct Held {
    mappings: Mutex<BTreeMap<Address, Mapping>>,
    libraries: Mutex<Vec<Library>>,
}

/// How often each thing has happened.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Counts {
    pub launches: AtomicUsize,
    /// Copies to the host, each of which waits for the device.
    pub reads: AtomicUsize,
    pub allocations: AtomicUsize,
}

impl Default for Emulator {
    fn default() -> Emulator {
        let (counts, kernels, held) = Default::default();
        let (gpu, capacity, last_blocks) = (Gpu::H100, 80 << 30, u32::MAX);
        Emulator { gpu, capacity, last_blocks, only_lists: false, counts, kernels, held }
    }
}

impl Emulator {
    fn launcher(&self) -> Launcher {
        Launcher { last_blocks: self.last_blocks, counts: self.counts.clone() }
    }

    fn check(&self, address: Address, bytes: usize) {
        let size = self.held.mappings.lock().unwrap()[&address].bytes;
        assert!(bytes <= size, "{bytes} bytes are copied to or from a block of {size}");
    }
}

impl Device for Emulator {
    fn gpu(&self) -> Gpu {
        self.gpu
    }

    fn identity(&self) -> u128 {
        u128::from(std::process::id()) << 64 | std::ptr::from_ref(self).addr() as u128
    }

    fn free_bytes(&self) -> Result<usize, Error> {
        Ok(self.capacity
            - self.held.mappings.lock().unwrap().values().map(|it| it.bytes).sum::<usize>())
    }

    fn allocate(&self, bytes: usize) -> Result<Address, Error> {
        assert!(bytes > 0, "the driver refuses to allocate nothing");
        let free = self.free_bytes()?;
        if bytes > free {
            return Err(Error::OutOfDeviceMemory { bytes, free });
        }
        let mapping =
            Mapping::new(bytes, self.counts.allocations.fetch_add(1, Relaxed).is_multiple_of(2));
        let address = mapping.address;
        self.held.mappings.lock().unwrap().insert(address, mapping);
        Ok(address)
    }

    unsafe fn free(&self, address: Address) {
        self.held.mappings.lock().unwrap().remove(&address).expect("it was allocated");
    }

    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error> {
        self.check(to, bytes.len());
        // SAFETY: the memory was just checked.
        unsafe { (to as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<(), Error> {
        self.check(from, bytes.len());
        self.counts.reads.fetch_add(1, Relaxed);
        // SAFETY: the memory was just checked.
        unsafe { bytes.as_mut_ptr().copy_from(from as *const u8, bytes.len()) };
        Ok(())
    }

    fn load(&self, kernels: &[Kernel]) -> Result<Vec<Function>, Error> {
        assert!(kernels.iter().all(|kernel| kernel.shared_bytes <= self.gpu.shared_bytes));
        self.kernels.lock().unwrap().extend_from_slice(kernels);
        if self.only_lists || kernels.is_empty() {
            return Ok(vec![Function(0); kernels.len()]);
        }
        let library = build(kernels)?;
        // SAFETY: only an address is taken, and the library is kept.
        let entry = |number| unsafe { *library.get::<usize>(&*format!("launch{number}")).unwrap() };
        let functions = (0..kernels.len()).map(entry).map(Function).collect();
        self.held.libraries.lock().unwrap().push(library);
        Ok(functions)
    }

    unsafe fn launch(&self, launch: &Dispatch) -> Result<(), Error> {
        // SAFETY: the caller vouches for it.
        unsafe { self.launcher().launch(launch) };
        Ok(())
    }

    fn sequence(&self) -> Box<dyn Sequence> {
        Box::new(self.launcher())
    }
}

struct Launcher {
    last_blocks: u32,
    counts: Arc<Counts>,
}

impl Launcher {
    /// # Safety
    /// The arguments suit the kernel.
    unsafe fn launch(&self, launch: &Dispatch) {
        type Entry = unsafe extern "C" fn(u32, u32, u32, u32, *const *const u64);
        let &Dispatch { function, blocks, threads, shared_bytes, ref arguments } = launch;
        assert!(blocks > 0 && size_of_val(&arguments[..]) <= 32_764, "CUDA refuses this launch");
        let pointers: Vec<_> = arguments.iter().map(std::ptr::from_ref).collect();
        let first = blocks.saturating_sub(self.last_blocks);
        // SAFETY: `build` gave the function this type, and the caller vouches for the rest.
        unsafe {
            let entry = std::mem::transmute::<usize, Entry>(function.0);
            entry(first, blocks, threads, shared_bytes, pointers.as_ptr());
        }
        self.counts.launches.fetch_add(1, Relaxed);
    }
}

impl Sequence for Launcher {
    unsafe fn run(&mut self, launches: &[Dispatch]) -> Result<(), Error> {
        for launch in launches {
            assert!(size_of_val(&launch.arguments[..]) <= 4096, "a graph node may crash CUDA");
            // SAFETY: the caller vouches for it.
            unsafe { self.launch(launch) };
        }
        Ok(())
    }
}
