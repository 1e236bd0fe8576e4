//! A real GPU, through the CUDA driver, which is loaded when it is first needed.
//!
//! Everything goes to the default stream of the GPU's primary context. The driver's plain copies
//! are ordered in that stream too, so nothing else needs to synchronise.

mod replay;

use std::ffi::{CString, c_void};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Mutex;

use bingata_compiler::launches::{Gpu, Kernel};
use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUfunction_attribute::*, CUresult};

use super::{Address, Device, Dispatch, Function, Nvrtc, Sequence};
use crate::Error;
use replay::Replay;

/// The oldest CUDA with the graph calls used here and more than 4 KiB of kernel arguments, in the
/// driver's numbering.
const OLDEST_VERSION: i32 = 12010;

pub struct Driver {
    device: sys::CUdevice,
    context: Context,
    gpu: Gpu,
    uuid: u128,
    nvrtc: Nvrtc,
    /// The addresses of the loaded modules.
    modules: Mutex<Vec<usize>>,
}

/// The address of a context, which any thread may make its current one.
#[derive(Clone, Copy)]
struct Context(usize);

impl Context {
    /// Runs calls to the driver in this context.
    fn run<R>(
        self,
        what: &str,
        calls: impl FnOnce() -> Result<R, DriverError>,
    ) -> Result<R, Error> {
        // SAFETY: the context stays retained while its `Driver` lives, and its users go first.
        let entered = unsafe { result::ctx::set_current(with_exposed_provenance_mut(self.0)) };
        entered.and_then(|()| calls()).map_err(|why| failed(what, why))
    }
}

fn failed(what: &str, why: DriverError) -> Error {
    Error::Device(format!("the GPU failed to {what}: {}", describe(why)))
}

fn describe(why: DriverError) -> String {
    let text = why.error_string().map(|text| text.to_string_lossy()).unwrap_or_default();
    format!("{text} ({:?})", why.0)
}

impl Driver {
    /// The visible GPU with this `number`, counting round and round.
    pub fn open(number: usize) -> Result<Driver, Error> {
        // SAFETY: this loads NVIDIA's library by its name. Any other call would panic without it.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoGpu("the NVIDIA driver (libcuda.so.1) is not installed".into()));
        }
        let unusable = |why| Error::NoGpu(describe(why));
        result::init().map_err(unusable)?;
        let count = result::device::get_count().map_err(unusable)?.max(1) as usize;
        let device = result::device::get((number % count) as i32).map_err(unusable)?;
        let uuid = bytemuck::cast(result::device::get_uuid(device).map_err(unusable)?.bytes);
        // SAFETY: the driver has just given this device.
        let ask = |what| unsafe { result::device::get_attribute(device, what) }.map_err(unusable);
        let gpu = Gpu {
            processors: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            shared_bytes: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
        };
        let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let nvrtc =
            Nvrtc::open((10 * major + ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?) as u32)?;
        let mut version = 0;
        // SAFETY: it writes one int.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(unusable)?;
        let needed = OLDEST_VERSION.max(1000 * nvrtc.major_version());
        if version < needed {
            let [has, needs] = [version, needed].map(|v| format!("{}.{}", v / 1000, v % 1000 / 10));
            let why = format!(
                "the driver is for CUDA {has}, and with this NVRTC it must be for {needs} or later"
            );
            return Err(Error::NoGpu(why));
        }
        // SAFETY: the driver has just given this device.
        let context = unsafe { result::primary_ctx::retain(device) }.map_err(unusable)?;
        let context = Context(context.expose_provenance());
        Ok(Driver { device, context, gpu, uuid, nvrtc, modules: Mutex::default() })
    }
}

impl Device for Driver {
    fn gpu(&self) -> Gpu {
        self.gpu
    }

    fn identity(&self) -> u128 {
        self.uuid
    }

    fn free_bytes(&self) -> Result<usize, Error> {
        Ok(self.context.run("count its memory", result::mem_get_info)?.0)
    }

    fn allocate(&self, bytes: usize) -> Result<Address, Error> {
        // SAFETY: the memory is only read after a copy or a kernel has written it.
        let allocate = || match unsafe { result::malloc_sync(bytes) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            outcome => outcome.map(Some),
        };
        match self.context.run("allocate memory", allocate)? {
            Some(address) => Ok(address),
            None => Err(Error::OutOfDeviceMemory { bytes, free: self.free_bytes()? }),
        }
    }

    unsafe fn free(&self, address: Address) {
        let _ = self.context.run("free memory", || {
            // A failure of earlier work is reported by the next call that depends on it.
            let _ = result::ctx::synchronize();
            // SAFETY: the caller gives it up, and no work is left that could use it.
            unsafe { result::free_sync(address) }
        });
    }

    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the caller vouches for the memory.
        self.context.run("take data in", || unsafe { result::memcpy_htod_sync(to, bytes) })
    }

    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<(), Error> {
        // SAFETY: the caller vouches for the memory.
        self.context.run("finish its work", || unsafe { result::memcpy_dtoh_sync(bytes, from) })
    }

    fn load(&self, kernels: &[Kernel]) -> Result<Vec<Function>, Error> {
        let binaries = self.nvrtc.build(&Vec::from_iter(kernels.iter().map(Kernel::source)))?;
        let load = |(kernel, binary): (&Kernel, super::Binary)| {
            let name =
                CString::new(&*kernel.function.name).expect("a generated name holds no zero");
            // SAFETY: the image is a whole cubin, and the module stays loaded as long as `self`.
            self.context.run("load a kernel", || unsafe {
                let module = result::module::load_data(binary.image.as_ptr().cast())?;
                self.modules.lock().expect("no holder panics").push(module.expose_provenance());
                let function = result::module::get_function(module, name)?;
                // A kernel must opt in to more than 48 KiB.
                let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                if kernel.shared_bytes > 48 << 10 {
                    result::function::set_function_attribute(
                        function,
                        limit,
                        kernel.shared_bytes as i32,
                    )?;
                }
                Ok(Function(function.expose_provenance()))
            })
        };
        kernels.iter().zip(binaries).map(load).collect()
    }

    unsafe fn launch(&self, launch: &Dispatch) -> Result<(), Error> {
        let function = with_exposed_provenance_mut(launch.function.0);
        let [grid, block] = [launch.blocks, launch.threads].map(|count| (count, 1, 1));
        let (bytes, stream) = (launch.shared_bytes, result::stream::null());
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        self.context.run("start a kernel", || unsafe {
            result::launch_kernel(function, grid, block, bytes, stream, &mut pointers(launch))
        })
    }

    fn sequence(&self) -> Box<dyn Sequence> {
        Box::new(Replay::new(self.context))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let modules = self.modules.get_mut().map(std::mem::take).unwrap_or_default();
        // SAFETY: all work is done, and no function of these modules outlives the device.
        let _ = self.context.run("unload its kernels", || unsafe {
            result::ctx::synchronize()?;
            modules
                .into_iter()
                .try_for_each(|at| result::module::unload(with_exposed_provenance_mut(at)))
        });
        // SAFETY: `open` retained it.
        let _ = unsafe { result::primary_ctx::release(self.device) };
    }
}

/// Where each of its arguments is.
fn pointers(launch: &Dispatch) -> Vec<*mut c_void> {
    launch.arguments.iter().map(|word| std::ptr::from_ref(word).cast_mut().cast()).collect()
}
