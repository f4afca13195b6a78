/* glibc 2.35 gave hypot a new symbol version. The linker's --wrap sends shardvet's calls here, and
 * this calls the first version, so that the packages need only glibc 2.34. */
#ifdef __x86_64__
__asm__(".symver first_hypot, hypot@GLIBC_2.2.5");
#else
__asm__(".symver first_hypot, hypot@GLIBC_2.17");
#endif
double first_hypot(double x, double y);

__attribute__((visibility("hidden"))) double __wrap_hypot(double x, double y)
{
    return first_hypot(x, y);
}
