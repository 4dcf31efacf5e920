// Synchronisation between work-groups in OpenCL C 1.2. See ../group_sync.h.
// OpenCL promises neither that a work-group makes progress, nor that it sees another's stores. So
// these serve only tests, on a processor.

FUNCTION int take_ticket(GLOBAL int* counter) { return atomic_inc(counter); }
FUNCTION void signal_counter(GLOBAL int* counter) { atomic_inc(counter); }
FUNCTION int load_acquire(GLOBAL int* counter) { return atomic_add(counter, 0); }
#define BACK_OFF()
