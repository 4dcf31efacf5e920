// The all-gather in OpenCL C 1.2. See ../all_gather.h.

// The work-groups are emulated by the parts of a single one.
#define OWN_THREAD (THREAD % GROUP_THREADS)
#define EMULATED_GROUPS MAX_GROUPS
#define EMULATED_RANK (THREAD / GROUP_THREADS)

FUNCTION Communicator join_groups(index_t group, int size, LOCAL Inbox* inbox,
                                  GLOBAL index_t* mailbox) {
    const Communicator comm = {group, EMULATED_RANK, MAX_GROUPS, 0, inbox, mailbox};
    return comm;
}

FUNCTION LOCAL const Message* all_gather(Communicator* comm, LOCAL const Message* own) {
    if (OWN_THREAD == 0) comm->inbox->messages[0][comm->rank] = *own;
    FULL_BARRIER();
    return comm->inbox->messages[0];
}

FUNCTION void await_groups(void) {}
