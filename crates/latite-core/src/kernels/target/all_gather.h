// An all-gather among the work-groups that share a matrix: in each round, every one of them sends
// the others a `Message`, which the kernel has declared. It follows group_sync.h, and SCOPE says
// how the messages travel:
//
// ONE_GROUP  There is one work-group, and nothing to send.
// CLUSTER    They write into one another's local memory, where a barrier counts the bytes.
// GRID       They write into a mailbox that has fresh words for each of MAX_ROUNDS rounds.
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
// Defines: SCOPE, GROUP_THREADS, MAX_GROUPS, MAX_ROUNDS.

#define ONE_GROUP 0
#define CLUSTER 1
#define GRID 2

typedef struct {
    Message messages[SCOPE == CLUSTER ? 2 : 1][MAX_GROUPS];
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
