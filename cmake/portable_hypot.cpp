// Binds the module's calls of hypot to the symbol's first version, which differs from GLIBC_2.35
// only in the SVID error handling. No other symbol keeps a wheel from glibc 2.34 (RHEL 9).
extern "C" double call_versioned_hypot(double x, double y);
asm(".symver call_versioned_hypot, hypot@GLIBC_2.2.5");

// The linker's --wrap=hypot redirects the calls here.
double forward_hypot(double x, double y) asm("__wrap_hypot");
double forward_hypot(double x, double y) { return call_versioned_hypot(x, y); }
