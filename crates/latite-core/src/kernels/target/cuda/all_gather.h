// The all-gather in CUDA. See ../all_gather.h.

#define OWN_THREAD THREAD
#define EMULATED_GROUPS 1
#define EMULATED_RANK 0
// A message moves in packets of 16 bytes.
typedef longlong2 Packet;
#define PACKETS ((int)(sizeof(Message) / sizeof(Packet)))

#if IS_CLUSTER
FUNCTION unsigned local_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

FUNCTION unsigned address_in(int rank, const void* own) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(local_address(own)), "r"(rank));
    return address;
}
#endif

FUNCTION Communicator join_groups(index_t group, int size, Inbox* inbox, index_t* mailbox) {
#if IS_CLUSTER
    if (THREAD < 2)
        asm volatile(
            "mbarrier.init.shared.b64 [%0], 1;" ::"r"(local_address(inbox->arrivals + THREAD)));
    asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;" ::
                     : "memory");
#endif
    if (IS_ALONE) size = 1;
    const index_t matrix = IS_ALONE ? group : (unsigned)group / size;
    if (IS_COOPERATIVE) mailbox += matrix * MAX_ROUNDS * size * PACKETS * 2;
    return Communicator{matrix, (int)(group - matrix * size), size, 0, inbox, mailbox};
}

FUNCTION void await_groups() {
#if IS_CLUSTER
    asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

FUNCTION const Message* all_gather(Communicator* comm, const Message* own) {
#if !IS_ALONE
    const int round = comm->round++, packets = comm->size * PACKETS;
#endif
#if IS_CLUSTER
    // A work-group is at most one round ahead of another, so two buffers are enough.
    Message* const received = comm->inbox->messages[round % 2];
    const index_t* const arrivals = comm->inbox->arrivals + round % 2;
    UNROLL
    for (int first = 0; first < MAX_GROUPS * PACKETS; first += THREADS) {
        const unsigned n = first + THREAD;
        const Packet packet = ((const Packet*)own)[n % PACKETS];
        const Packet* const slot = (const Packet*)(received + comm->rank) + n % PACKETS;
        if (n < packets)
            asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [%0], {%1, "
                         "%2}, [%3];" ::"r"(address_in(n / PACKETS, slot)),
                         "l"(packet.x), "l"(packet.y), "r"(address_in(n / PACKETS, arrivals))
                         : "memory");
    }
    if (THREAD == THREADS - 1)
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(local_address(arrivals)),
            "r"(packets * (int)sizeof(Packet))
            : "memory");
    for (int has_all = 0; !has_all;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; "
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(has_all)
                     : "r"(local_address(arrivals)), "r"(round / 2 % 2)
                     : "memory");
    return received;
#elif IS_COOPERATIVE
    enum { IN_FLIGHT = 4 };
    Packet* const slots = (Packet*)comm->mailbox + (index_t)round * packets;
    if (THREAD < 2 * PACKETS) {
        const index_t word = ((const index_t*)own)[THREAD];
        ((volatile index_t*)(slots + comm->rank * PACKETS))[THREAD] = NEVER_EMPTY(word);
    }
    for (int first = THREAD; first < packets; first += IN_FLIGHT * THREADS) {
        Packet got[IN_FLIGHT] = {};
        for (bool lacks = true; lacks;) {
            UNROLL
            for (int n = 0; n < IN_FLIGHT; n++)
                if (first + n * THREADS < packets)
                    asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];"
                                 : "=l"(got[n].x), "=l"(got[n].y)
                                 : "l"(slots + first + n * THREADS)
                                 : "memory");
            lacks = false;
            UNROLL
            for (int n = 0; n < IN_FLIGHT; n++)
                lacks |= got[n].x == EMPTY_WORD || got[n].y == EMPTY_WORD;
        }
        UNROLL
        for (int n = 0; n < IN_FLIGHT; n++)
            if (first + n * THREADS < packets)
                ((Packet*)comm->inbox->messages)[first + n * THREADS] = got[n];
    }
    LOCAL_BARRIER();
    return comm->inbox->messages[0];
#else
    return own;
#endif
}
