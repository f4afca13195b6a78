#include "kernels/compute.h"

#ifdef __x86_64__
#include <cpuid.h>

static bool has_f16c;

/* Not every compiler's __builtin_cpu_supports knows F16C, and CPUID is slow in a VM. */
__attribute__((constructor)) static void ask_for_f16c(void)
{
    unsigned eax, ebx, ecx, edx;
    has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}
#endif

const char *simd_name(enum simd_level level)
{
    static const char *const names[SIMD_LEVELS] = {"portable", "avx2", "avx512"};
    return names[level];
}

enum simd_level simd_best(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma") || !has_f16c)
        return SIMD_PORTABLE;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vbmi") &&
                      __builtin_cpu_supports("avx512vbmi2") &&
                      __builtin_cpu_supports("avx512vpopcntdq");
    return has_avx512 ? SIMD_AVX512 : SIMD_AVX2;
#else
    return SIMD_PORTABLE;
#endif
}
