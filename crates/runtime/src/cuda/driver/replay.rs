//! Launches as one CUDA graph, built at the first run. Later ones update the nodes that differ.

use std::ptr::{null_mut, with_exposed_provenance_mut};

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUresult};

use super::{Context, pointers};
use crate::Error;
use crate::cuda::{Dispatch, Sequence};

pub(super) struct Replay {
    context: Context,
    graph: Option<Graph>,
}

struct Graph {
    /// It must outlive its instance, for its nodes to be updated there.
    template: sys::CUgraph,
    instance: sys::CUgraphExec,
    nodes: Vec<(sys::CUgraphNode, Dispatch)>,
}

// SAFETY: a graph may be used from any thread, one at a time.
unsafe impl Send for Graph {}

impl Replay {
    pub fn new(context: Context) -> Replay {
        Replay { context, graph: None }
    }
}

impl Sequence for Replay {
    unsafe fn run(&mut self, launches: &[Dispatch]) -> Result<(), Error> {
        // SAFETY: the caller vouches for the launches, and each node keeps its function.
        self.context.run("start its kernels", || unsafe {
            let graph = match &mut self.graph {
                Some(graph) => graph,
                none => none.insert(Graph::new(launches)?),
            };
            for ((node, held), launch) in graph.nodes.iter_mut().zip(launches) {
                if held != launch {
                    with_parameters(launch, |parameters| {
                        sys::cuGraphExecKernelNodeSetParams_v2(graph.instance, *node, parameters)
                    })?;
                    held.clone_from(launch);
                }
            }
            result::graph::launch(graph.instance, result::stream::null())
        })
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let _ = self.context.run("free a graph", || Ok(self.graph.take().is_some()));
    }
}

impl Graph {
    /// A chain of kernel nodes.
    unsafe fn new(launches: &[Dispatch]) -> Result<Graph, DriverError> {
        let mut graph = Graph { template: null_mut(), instance: null_mut(), nodes: vec![] };
        // SAFETY: each call writes one handle, and reads `count` nodes of the same graph.
        unsafe {
            sys::cuGraphCreate(&mut graph.template, 0).result()?;
            for launch in launches {
                let (mut node, before) = (null_mut(), graph.nodes.last().map(|(node, _)| node));
                let count = usize::from(before.is_some());
                let before = before.map_or(std::ptr::null(), std::ptr::from_ref);
                with_parameters(launch, |parameters| {
                    sys::cuGraphAddKernelNode_v2(
                        &mut node,
                        graph.template,
                        before,
                        count,
                        parameters,
                    )
                })?;
                graph.nodes.push((node, launch.clone()));
            }
            sys::cuGraphInstantiateWithFlags(&mut graph.instance, graph.template, 0).result()?;
        }
        Ok(graph)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: neither is used again, and an instance that is running is freed when it ends.
        unsafe {
            if !self.instance.is_null() {
                let _ = result::graph::exec_destroy(self.instance);
            }
            if !self.template.is_null() {
                let _ = result::graph::destroy(self.template);
            }
        }
    }
}

/// Describes a launch to a call of the driver, which copies the arguments before it returns.
fn with_parameters(
    launch: &Dispatch,
    call: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> CUresult,
) -> Result<(), DriverError> {
    let mut arguments = pointers(launch);
    let parameters = sys::CUDA_KERNEL_NODE_PARAMS {
        func: with_exposed_provenance_mut(launch.function.0),
        gridDimX: launch.blocks,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: launch.threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: launch.shared_bytes,
        kernelParams: arguments.as_mut_ptr(),
        extra: null_mut(),
        kern: null_mut(),
        ctx: null_mut(),
    };
    call(&parameters).result()
}
