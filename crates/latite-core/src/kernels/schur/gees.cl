// The Schur form of each matrix of a batch, as LAPACK's gees, or its eigenvalues alone.
//
// A team takes one matrix through balancing, the reduction to Hessenberg form and the QR iteration.
// A large matrix has kernels of its own for the last two, so a launch may also run only what comes
// before them or after.
//
// Defines: those of form.h; ITERATES, whether the kernel has the middle stages; WORKSPACE, the
// scalars of local memory for each team.

KERNEL decompose_schur(index_t first_group, Problem problem, GLOBAL scalar* a,
                       ConjStrides a_strides, GLOBAL scalar* t, GLOBAL scalar* z, Strides strides,
                       GLOBAL real_pair* values, ConjStrides value_strides, GLOBAL int* statuses,
                       Strides status_strides, GLOBAL Record* records, GLOBAL const Record* earlier,
                       GLOBAL int* exponents, GLOBAL real* sums, GLOBAL real* noise,
                       GLOBAL scalar* spare_columns, GLOBAL int* spare_lists) {
    DECLARE_TEAM(team);
#if LOCAL_MATRICES
    DYNAMIC_LOCAL_ARRAY(scalar, declared, GROUP_TEAMS * WORKSPACE);
#endif
    const index_t matrix = OWN_TEAM;
    if (matrix >= problem.count) return;
    if (problem.is_retry && earlier[matrix].doubt < Doubt_Inaccurate) return;
    const int order = problem.order;
    const Results results = {t + matrix * strides.batch, z + matrix * strides.batch,
                             values_of(values, value_strides, matrix), noise + matrix * 2 * order};
    Form form = {team, 0, 0, strides.col, order, problem.has_z != 0};
#if LOCAL_MATRICES
    form.h = declared + TEAM_IN_GROUP * WORKSPACE;
    LOCAL scalar* const columns = form.h + LOCAL_MATRICES * PITCH * CAPACITY;
    LOCAL int* const lists = (LOCAL int*)(columns + 3 * CAPACITY);
#else
    form.h = results.t;
    GLOBAL scalar* const columns = spare_columns + matrix * 3 * order;
    GLOBAL int* const lists = spare_lists + matrix * 3 * order;
#endif
#if LOCAL_MATRICES > 1
    form.z = form.h + PITCH * CAPACITY;
#else
    form.z = results.z;
#endif
    const Ledger ledger = ledger_of(order, matrix, exponents, sums);

    Record record;
    if (ITERATES || problem.stage == Stage_Balance)
        record = balance(form, matrix_of(a, a_strides, matrix), problem, lists, ledger);
    else
        record = records[matrix];
    if (ITERATES && !record.info) {
        reduce_to_hessenberg(form, record.first, record.end, columns);
        if (!iterate(form, record.first, record.end, (H_SPACE ShortReflector*)columns))
            record.info = NOT_CONVERGED;
    }
    if (ITERATES || problem.stage == Stage_Store) {
        record.info = store_results(form, record, problem.is_for_vectors, ledger, results);
        if (MEMBER == 0 && problem.has_statuses)
            statuses[matrix_start(status_strides, matrix)] = record.info;
    }
    if (MEMBER == 0) records[matrix] = record;
}
