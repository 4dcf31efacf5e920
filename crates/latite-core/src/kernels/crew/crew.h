// A crew: the work-groups, called members, that hold one panel in their registers.
//
// At each step every member tells all the others one `Message`, which the kernel has defined. How
// depends on LINK:
//
// ALONE    There is one member.
// CLUSTER  They write into one another's local memory, and an arrival counter tells of the bytes.
// GRID     They write into a mailbox in global memory whose words start with all bits set, so that
//          a word is its own signal. Each turn has fresh words.
//
// The launch runs all members at once, so none waits for one that has not started. Without CUDA,
// the members are the parts of a single work-group.

#define ALONE 0
#define CLUSTER 1
#define GRID 2

typedef struct {
    Message inboxes[LINK == CLUSTER ? 2 : 1][MAX_MEMBERS];
    index_t arrivals[2];
} Post;

typedef struct {
    index_t matrix;
    int member;
    int members;
    int turn;
    LOCAL Post* post;
    GLOBAL index_t* mailbox;
} Crew;

#ifdef __OPENCL_VERSION__

#define OWN_THREAD (THREAD % MEMBER_THREADS)
#define MEMBERS_IN_GROUP MAX_MEMBERS
#define MEMBER_IN_GROUP (THREAD / MEMBER_THREADS)

FUNCTION Crew join_crew(index_t group, int members, LOCAL Post* post, GLOBAL index_t* mailbox) {
    const Crew crew = {group, MEMBER_IN_GROUP, MAX_MEMBERS, 0, post, mailbox};
    return crew;
}

FUNCTION LOCAL const Message* exchange(Crew* crew, LOCAL const Message* own) {
    if (OWN_THREAD == 0) crew->post->inboxes[0][crew->member] = *own;
    FULL_BARRIER();
    return crew->post->inboxes[0];
}

FUNCTION void await_crew(void) {}

#else

#define OWN_THREAD THREAD
#define MEMBERS_IN_GROUP 1
#define MEMBER_IN_GROUP 0
// A message moves in these.
typedef longlong2 Parcel;
#define PARCELS ((int)(sizeof(Message) / sizeof(Parcel)))

#if LINK == CLUSTER
FUNCTION unsigned local_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

FUNCTION unsigned address_in(int member, const void* own) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(local_address(own)), "r"(member));
    return address;
}
#endif

FUNCTION Crew join_crew(index_t group, int members, Post* post, index_t* mailbox) {
#if LINK == CLUSTER
    if (THREAD < 2)
        asm volatile(
            "mbarrier.init.shared.b64 [%0], 1;" ::"r"(local_address(post->arrivals + THREAD)));
    asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;" ::
                     : "memory");
#endif
    if (LINK == ALONE) members = 1;
    const index_t matrix = LINK == ALONE ? group : (unsigned)group / members;
    if (LINK == GRID) mailbox += matrix * MAX_TURNS * members * PARCELS * 2;
    return Crew{matrix, (int)(group - matrix * members), members, 0, post, mailbox};
}

// Comes once, before the first exchange. A kernel starts its loads first.
FUNCTION void await_crew() {
#if LINK == CLUSTER
    asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

// Gives each member's message. All threads call it, and pass a barrier before they call it again.
FUNCTION const Message* exchange(Crew* crew, const Message* own) {
#if LINK != ALONE
    const int turn = crew->turn++, parcels = crew->members * PARCELS;
#endif
#if LINK == CLUSTER
    // A member is at most one turn ahead of another, so two inboxes are enough.
    Message* const inbox = crew->post->inboxes[turn % 2];
    const index_t* const arrivals = crew->post->arrivals + turn % 2;
    UNROLL
    for (int first = 0; first < MAX_MEMBERS * PARCELS; first += THREADS) {
        const unsigned n = first + THREAD;
        const Parcel parcel = ((const Parcel*)own)[n % PARCELS];
        const Parcel* const slot = (const Parcel*)(inbox + crew->member) + n % PARCELS;
        if (n < parcels)
            asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [%0], {%1, "
                         "%2}, [%3];" ::"r"(address_in(n / PARCELS, slot)),
                         "l"(parcel.x), "l"(parcel.y), "r"(address_in(n / PARCELS, arrivals))
                         : "memory");
    }
    if (THREAD == THREADS - 1)
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(local_address(arrivals)),
            "r"(parcels * (int)sizeof(Parcel))
            : "memory");
    for (int has_all = 0; !has_all;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; "
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(has_all)
                     : "r"(local_address(arrivals)), "r"(turn / 2 % 2)
                     : "memory");
    return inbox;
#elif LINK == GRID
    enum { EMPTY = -1, IN_FLIGHT = 4 };
    Parcel* const slots = (Parcel*)crew->mailbox + (index_t)turn * parcels;
    if (THREAD < 2 * PARCELS) {
        // Only a NaN or padding can look empty, and it is sent as another.
        const index_t word = ((const index_t*)own)[THREAD];
        ((volatile index_t*)(slots + crew->member * PARCELS))[THREAD] =
            word == EMPTY ? EMPTY - 1 : word;
    }
    for (int first = THREAD; first < parcels; first += IN_FLIGHT * THREADS) {
        Parcel got[IN_FLIGHT] = {};
        for (bool lacks = true; lacks;) {
            UNROLL
            for (int n = 0; n < IN_FLIGHT; n++)
                if (first + n * THREADS < parcels)
                    asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];"
                                 : "=l"(got[n].x), "=l"(got[n].y)
                                 : "l"(slots + first + n * THREADS)
                                 : "memory");
            lacks = false;
            UNROLL
            for (int n = 0; n < IN_FLIGHT; n++) lacks |= got[n].x == EMPTY || got[n].y == EMPTY;
        }
        UNROLL
        for (int n = 0; n < IN_FLIGHT; n++)
            if (first + n * THREADS < parcels)
                ((Parcel*)crew->post->inboxes)[first + n * THREADS] = got[n];
    }
    LOCAL_BARRIER();
    return crew->post->inboxes[0];
#else
    return own;
#endif
}

#endif
