// The positive statuses of a spectral routine, as `Failure::Spectral` reads them.
enum { OVERFLOWED = 1, NOT_CONVERGED, NOT_REORDERED, OUTSIDE_DOMAIN, SHARED_EIGENVALUE };
