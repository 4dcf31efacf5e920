// A stand-in for XLA on a card, compiled against its header, which so checks the handler's layouts.

#include <xla/ffi/api/c_api.h>

#include <cstdlib>
#include <cstring>
#include <vector>

extern "C" {
int has_room, loans, outstanding;
char message[1000];

// Solves a system of this order, with as many statuses as are asked for. Returns whether it failed.
int solve(XLA_FFI_Handler* handler, size_t stream, int64_t order, int64_t statuses) {
    XLA_FFI_Api api = {XLA_FFI_Api_STRUCT_SIZE};
    api.XLA_FFI_Error_Create = [](XLA_FFI_Error_Create_Args* given) {
        return (XLA_FFI_Error*)strncpy(message, given->message, sizeof message - 1);
    };
    api.XLA_FFI_Error_Destroy = [](XLA_FFI_Error_Destroy_Args*) {};
    api.XLA_FFI_DeviceOrdinal_Get = [](XLA_FFI_DeviceOrdinal_Get_Args* given) -> XLA_FFI_Error* {
        return given->device_ordinal = 0, nullptr;
    };
    api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* given) -> XLA_FFI_Error* {
        return given->stream = given->ctx, nullptr;
    };
    api.XLA_FFI_DeviceMemory_Allocate = [](XLA_FFI_DeviceMemory_Allocate_Args* given) {
        if (!has_room) return (XLA_FFI_Error*)message;
        loans++, outstanding++, given->data = calloc(given->size, 1);
        return (XLA_FFI_Error*)nullptr;
    };
    api.XLA_FFI_DeviceMemory_Free = [](XLA_FFI_DeviceMemory_Free_Args* given) -> XLA_FFI_Error* {
        return outstanding--, free(given->data), nullptr;
    };

    int64_t square[] = {1, order, order};
    std::vector<double> memory(order * order);
    const auto buffer = [&](XLA_FFI_DataType type, int64_t rank, int64_t* extents) {
        return XLA_FFI_Buffer{
            XLA_FFI_Buffer_STRUCT_SIZE, nullptr, type, memory.data(), rank, extents};
    };
    XLA_FFI_Buffer matrix = buffer(XLA_FFI_DataType_F64, 3, square);
    XLA_FFI_Buffer info = buffer(XLA_FFI_DataType_S32, 1, &statuses);
    void *inputs[] = {&matrix, &matrix}, *results[] = {&matrix, &info};

    const auto span = [](const char* text) { return XLA_FFI_ByteSpan{text, strlen(text)}; };
    XLA_FFI_ByteSpan texts[] = {span("options"), span("routine"), span(""), span("solve")};
    XLA_FFI_ByteSpan* names[] = {&texts[0], &texts[1]};
    void* values[] = {&texts[2], &texts[3]};
    XLA_FFI_AttrType kinds[] = {XLA_FFI_AttrType_STRING, XLA_FFI_AttrType_STRING};

    XLA_FFI_CallFrame frame = {XLA_FFI_CallFrame_STRUCT_SIZE, nullptr, &api};
    frame.ctx = (XLA_FFI_ExecutionContext*)stream;
    frame.stage = XLA_FFI_ExecutionStage_EXECUTE;
    frame.args = {XLA_FFI_Args_STRUCT_SIZE, nullptr, 2, nullptr, inputs};
    frame.rets = {XLA_FFI_Rets_STRUCT_SIZE, nullptr, 2, nullptr, results};
    frame.attrs = {XLA_FFI_Attrs_STRUCT_SIZE, nullptr, 2, kinds, names, values};
    return handler(&frame) != nullptr;
}
}
