// A stand-in for NVIDIA's driver, compiled against its header, which so checks each signature.
//
// Memory is the host's, and kernels do nothing. It prints what a real driver would refuse, keeps a
// log of the calls that order work, and lets a test say when the card is busy or capturing.

#define _GNU_SOURCE
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every driver since 12.0 has the first versions.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

int is_busy, is_capturing, others_capture, refuses_waits, allocations, events, locked_blocks;
int graphs, updates, refuses_graphs;
// A busy card ends its work once the main thread has polled it this often in a row.
int patience = 20;
char calls[1 << 20];

static _Thread_local int depth, polls;
static _Thread_local CUstreamCaptureMode mode;

static CUresult require(int holds, const char* rule) {
    if (!holds) fprintf(stderr, "the driver refuses: %s\n", rule);
    return holds ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE;
}

static CUresult note(const char* name, CUstream stream) {
    const size_t used = strlen(calls);
    polls = 0;
    snprintf(calls + used, sizeof calls - used, "%s:%zu ", name, (size_t)stream);
    return require(depth > 0, "no context is current");
}

static CUresult outside_captures(void) {
    const int is_any = is_capturing || others_capture;
    return require(!is_any || mode == CU_STREAM_CAPTURE_MODE_RELAXED, "it spoils a capture");
}

#define GIVE(place, value) (*(place) = (value), CUDA_SUCCESS)

// NVRTC looks for the driver's cache here.
CUresult cuGetExportTable(const void** table, const CUuuid* id) { return CUDA_ERROR_NOT_FOUND; }

CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return GIVE(version, CUDA_VERSION); }
CUresult cuGetErrorName(CUresult code, const char** name) { return GIVE(name, "REFUSED"); }
CUresult cuDeviceGetCount(int* count) { return GIVE(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return GIVE(device, ordinal); }
CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
    return !strcpy(name, "Stand-in");
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return GIVE(uuid, (CUuuid){{1}}); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) { return GIVE(bytes, 1 << 30); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return GIVE(value, 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return GIVE(value, 0);
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
        return GIVE(value, 0);
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
        return GIVE(value, 2);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return GIVE(value, 132);
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        return GIVE(value, 1980000);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return GIVE(value, 1024);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
        return GIVE(value, 48 << 10);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return GIVE(value, 227 << 10);
    default:
        return require(0, "an unknown attribute");
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return GIVE(context, (CUcontext)8);
}
CUresult cuCtxPushCurrent(CUcontext context) {
    return depth++, require(context == (CUcontext)8, "a context");
}
CUresult cuCtxPopCurrent(CUcontext* context) { return require(depth-- > 0, "nothing to pop"); }
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) { return GIVE(greatest, -5); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* other) {
    const CUstreamCaptureMode own = mode;
    mode = *other;
    return GIVE(other, own);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    return *stream = (CUstream)100, require(flags == CU_STREAM_NON_BLOCKING, "a blocking stream");
}
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
    return *stream = (CUstream)200,
           require(flags == CU_STREAM_NON_BLOCKING && priority == -5, "not urgent");
}
CUresult cuStreamDestroy(CUstream stream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) {
    if (refuses_waits) return is_busy = 1, CUDA_ERROR_NOT_PERMITTED;
    is_busy = 0;
    return note("wait", stream) | require(!is_capturing, "a wait in a capture") |
           outside_captures();
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    return note("follow", stream);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
    return GIVE(status,
                is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    return events++, *event = (CUevent)8,
                     require(!(flags & ~CU_EVENT_DISABLE_TIMING), "an event's flags");
}
CUresult cuEventDestroy(CUevent event) { return events--, CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream stream) { return note("record", stream); }
CUresult cuEventQuery(CUevent event) {
    if (gettid() == getpid() && ++polls >= patience) is_busy = 0;
    return outside_captures() ?: is_busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuEventSynchronize(CUevent event) {
    return is_busy = 0, note("wait", NULL) | outside_captures();
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    return GIVE(milliseconds, 1);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
    return *address = (CUdeviceptr)calloc(bytes, 1), outside_captures();
}
CUresult cuMemFree(CUdeviceptr address) { return free((void*)address), outside_captures(); }
CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
    return locked_blocks++, *address = calloc(bytes, 1), outside_captures();
}
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* given) {
    CUmemPoolProps expected;
    memset(&expected, 0, sizeof expected);
    expected.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    expected.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    return *pool = (CUmemoryPool)8,
           require(!memcmp(given, &expected, sizeof expected), "a pool's properties");
}
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
    return require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && *(uint64_t*)value == 1 << 27,
                   "a pool's attribute");
}
CUresult cuMemGetInfo(size_t* free, size_t* total) {
    return *free = *total = (size_t)1 << 36, CUDA_SUCCESS;
}
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept) { return note("trim", NULL); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
    return allocations++, *address = (CUdeviceptr)calloc(bytes, 1), note("allocate", stream);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    return allocations--, free((void*)address), note("free", stream);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
    return memcpy((void*)to, from, bytes), note("copy", stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return memcpy(to, (void*)from, bytes), note("copy", stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return memcpy((void*)to, (void*)from, bytes), note("copy", stream);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    return memset((void*)to, value, bytes), note("copy", stream);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    if (getenv("LOADS_SLOWLY")) sleep(3);
    return *module = (CUmodule)8, require(!memcmp(image, "\177ELF", 4), "no CUBIN");
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return GIVE(function, (CUfunction)8);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    return require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
                       attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                   "a function's attribute");
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
    const int is_flat = grid_x > 0 && grid_y * grid_z * block_y * block_z == 1 && block_x <= 1024;
    return note("launch", stream) |
           require(is_flat && shared_bytes <= 227 << 10 && *(int64_t*)arguments[0] == 0,
                   "a launch's shape");
}
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
    return cuLaunchCooperativeKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                     shared_bytes, stream, arguments);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* shape, CUfunction function, void** arguments,
                          void** extra) {
    const CUlaunchAttribute* cluster = shape->attrs;
    const int is_clustered = shape->numAttrs == 1 &&
                             cluster->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
                             shape->gridDimX % cluster->value.clusterDim.x == 0 &&
                             cluster->value.clusterDim.y * cluster->value.clusterDim.z == 1;
    return note("cluster", shape->hStream) | require(is_clustered, "a cluster's shape") |
           cuLaunchCooperativeKernel(function, shape->gridDimX, shape->gridDimY, shape->gridDimZ,
                                     shape->blockDimX, shape->blockDimY, shape->blockDimZ,
                                     shape->sharedMemBytes, shape->hStream, arguments);
}

// A graph is a chain of nodes, each of which is its place in the chain.
struct CUgraph_st {
    size_t length;
};

static CUresult require_flat(const CUDA_KERNEL_NODE_PARAMS* node) {
    const int is_flat = node->gridDimY * node->gridDimZ * node->blockDimY * node->blockDimZ == 1;
    return require(is_flat && node->gridDimX > 0 && node->func && node->kernelParams &&
                       !node->extra && !node->kern && !node->ctx,
                   "a node's shape");
}

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
    return graphs++, *graph = calloc(1, sizeof **graph), outside_captures();
}
CUresult cuGraphDestroy(CUgraph graph) { return graphs--, free(graph), outside_captures(); }
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* before,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* given) {
    const int follows = graph->length ? count == 1 && (size_t)*before == graph->length : !count;
    *node = (CUgraphNode)++graph->length;
    return require(follows, "a graph that is no chain") | require_flat(given);
}
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue* value) {
    return require(id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE
                       ? value->cooperative == 1
                       : id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
                             value->clusterDim.y * value->clusterDim.z == 1,
                   "a node's attribute");
}
CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
    return graphs++, *executable = (CUgraphExec)graph, outside_captures();
}
CUresult cuGraphExecDestroy(CUgraphExec executable) { return graphs--, outside_captures(); }
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* given) {
    updates++;
    return require((size_t)node <= ((CUgraph)executable)->length, "a node of another graph") |
           require_flat(given);
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    if (refuses_graphs) return CUDA_ERROR_NOT_SUPPORTED;
    return note("graph", stream) | require(!is_capturing, "a graph in a capture");
}
