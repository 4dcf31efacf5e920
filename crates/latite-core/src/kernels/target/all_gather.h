// An all-gather among the work-groups that share a matrix: in each round, every one of them sends
// the others a `Message`, which the kernel has declared. It follows group_sync.h, and the messages
// travel in one of three ways:
//
// IS_ALONE        There is one work-group, and nothing to send.
// IS_CLUSTER      They write into one another's local memory, where a barrier counts the bytes.
// IS_COOPERATIVE  They write into a mailbox that has fresh words for each of MAX_ROUNDS rounds.
//
// The launch is a cluster's or a cooperative one, so all run at once. Each target defines:
//
// join_groups      Gives a work-group its `Communicator`.
// await_groups     Comes once, before the first all-gather. A kernel starts its loads before it.
// all_gather       Gives each work-group's message, by rank. All threads call it, and pass a
//                  barrier before they call it again.
// OWN_THREAD       The index of a thread among the GROUP_THREADS of its work-group.
// EMULATED_GROUPS  The work-groups that a real one stands for, which is 1 except in tests.
// EMULATED_RANK    Which of those this thread belongs to.
//
// Defines: IS_CLUSTER, IS_COOPERATIVE, GROUP_THREADS, MAX_GROUPS, MAX_ROUNDS.

#define IS_ALONE (!IS_CLUSTER && !IS_COOPERATIVE)

typedef struct {
    Message messages[IS_CLUSTER ? 2 : 1][MAX_GROUPS];
    index_t arrivals[2];
} Inbox;

typedef struct {
    index_t matrix;
    int rank;
    int size;
    int round;
    LOCAL Inbox* inbox;
    GLOBAL index_t* mailbox;
} Communicator;
