// Synchronisation between work-groups in CUDA. See ../group_sync.h.

FUNCTION int take_ticket(int* counter) { return atomicAdd(counter, 1); }

FUNCTION void signal_counter(int* counter) {
    asm volatile("red.release.gpu.global.add.s32 [%0], 1;" ::"l"(counter) : "memory");
}

FUNCTION int load_acquire(int* counter) {
    int value;
    asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
    return value;
}

#if __CUDA_ARCH__ >= 700
#define BACK_OFF() __nanosleep(400)
#else
#define BACK_OFF()
#endif
