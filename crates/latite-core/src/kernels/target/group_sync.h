// Synchronisation between the work-groups of one launch. No kernel does that in any other way.
//
// A work-group may wait only for one that is sure to be running. Either the launch is cooperative,
// so that all run at once, or it is chained: each work-group takes its work by ticket, and waits
// only for earlier tickets. It then waits on one of two things in global memory:
//
// A counter  starts at zero, and announces data that lies elsewhere. The writers pass a
//            FULL_BARRIER, and then one thread signals. One thread awaits the count, and then the
//            readers pass a FULL_BARRIER.
// A mailbox  has words that start with all bits set and are written once. A word is thus its own
//            signal, which saves a fence and a second trip to memory.
//
// Each target defines:
//
// take_ticket     Adds 1 to a counter with no ordering, and returns its old value.
// signal_counter  Adds 1 to a counter, as a release to the whole device.
// load_acquire    Reads a counter, as an acquire from the whole device.
// BACK_OFF        Pauses a thread that polls.

// Waits until the counter has reached `count`, and returns its value. It reads nothing for 0.
FUNCTION int await_counter(GLOBAL int* counter, int count) {
    int seen = 0;
    while (seen < count) seen = load_acquire(counter);
    return seen;
}

#define EMPTY_WORD (-1)
// Only a NaN or padding can look empty, and it is sent as another NaN.
#define NEVER_EMPTY(word) ((word) == EMPTY_WORD ? EMPTY_WORD - 1 : (word))
#define SCALAR_WORDS (1 + IS_COMPLEX)

typedef union {
    real value;
    real_bits bits;
} MailboxWord;

// Writes a scalar to SCALAR_WORDS words of a mailbox.
FUNCTION void send_scalar(volatile GLOBAL real_bits* words, scalar value) {
    for (int part = 0; part < SCALAR_WORDS; part++) {
        MailboxWord sent;
        sent.value = part ? imaginary_part(value) : real_part(value);
        words[part] = NEVER_EMPTY(sent.bits);
    }
}

// Waits for a scalar in a mailbox. Polling by many threads would delay the store that they wait
// for, so a thread backs off unless it is urgent, which is to say on the critical path.
FUNCTION scalar receive_scalar(volatile GLOBAL real_bits* words, bool is_urgent) {
    MailboxWord re, im;
    for (;;) {
        re.bits = words[0];
        im.bits = IS_COMPLEX ? words[1] : 0;
        if (re.bits != EMPTY_WORD && im.bits != EMPTY_WORD) return from_parts(re.value, im.value);
        if (!is_urgent) BACK_OFF();
    }
}
