// Asynchronous copies in OpenCL C 1.2. See ../async_copy.h.

#define HAS_ASYNC_COPY 0
