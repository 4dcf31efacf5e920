//! A chain of launches as a CUDA graph.

use std::any::Any;

use super::api::*;
use super::function::CudaFunction;
use super::handle::Handle;
use crate::Result;
use crate::driver::{Executable, Groups, Launch, Stream};

pub struct CudaGraph {
    context: Handle,
    /// The `CUgraph`. It is kept since an update names a launch by its node there.
    graph: Raw,
    nodes: Vec<Raw>,
    executable: Option<Raw>,
}

fn function_of(launch: &Launch) -> Outcome<&CudaFunction> {
    (&*launch.function as &dyn Any).downcast_ref().ok_or(Code::NOT_SUPPORTED)
}

impl CudaGraph {
    /// A graph in which each launch follows the one before.
    pub fn chain(context: Handle, launches: &[Launch]) -> Outcome<Self> {
        // SAFETY: the handles come from the driver, which copies what it is shown and runs nothing.
        context.enter_beside_captures(|| unsafe {
            let graph = made(|graph| cuGraphCreate(graph, 0))?;
            let mut chain = Self { context, graph, nodes: Vec::new(), executable: None };
            for launch in launches {
                let before = chain.nodes.last();
                let node = function_of(launch)?.as_node(launch, |parameters| {
                    let count = usize::from(before.is_some());
                    made(|node| cuGraphAddKernelNode_v2(node, graph, before, count, parameters))
                })?;
                let attribute = match launch.groups {
                    Groups::Independent(_) => None,
                    Groups::Clusters { size, .. } => Some(LaunchAttribute::cluster_of(size as u32)),
                    Groups::Cooperative(_) => Some(LaunchAttribute::cooperative()),
                };
                if let Some(LaunchAttribute { id, value, .. }) = &attribute {
                    cuGraphKernelNodeSetAttribute(node, *id, value)?;
                }
                chain.nodes.push(node);
            }
            chain.executable = Some(made(|made| cuGraphInstantiateWithFlags(made, graph, 0))?);
            Ok(chain)
        })
    }

    fn executable(&self) -> Raw {
        self.executable.expect("a chain is instantiated")
    }
}

impl Executable for CudaGraph {
    fn update(&mut self, place: usize, launch: &Launch) -> Result<()> {
        let (executable, node) = (self.executable(), self.nodes[place]);
        // SAFETY: the node is this graph's, and the driver copies the parameters.
        let set = |own: &_| unsafe { cuGraphExecKernelNodeSetParams_v2(executable, node, own) };
        Ok(self.context.enter_beside_captures(|| function_of(launch)?.as_node(launch, set))?)
    }

    unsafe fn launch(&mut self, stream: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the stream and the arguments.
        let launch = || unsafe { cuGraphLaunch(self.executable(), stream.0) };
        Ok(self.context.enter_beside_captures(launch)?)
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: both are ours. The driver keeps a graph that is running until it has ended.
        let _ = self.context.enter_beside_captures(|| unsafe {
            self.executable.map_or(Ok(()), |own| cuGraphExecDestroy(own))?;
            cuGraphDestroy(self.graph)
        });
    }
}
