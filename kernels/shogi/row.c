#include "kernels/shogi/row.h"

void shogi_prefilter_rows(enum simd_level simd, const struct shogi_row *rows, size_t count,
                          struct shogi_row_marks *marks)
{
#ifdef __x86_64__
    if (simd >= SIMD_AVX2 && count == SHOGI_ROW_GROUP) {
        (simd >= SIMD_AVX512 ? shogi_prefilter_rows_avx512 : shogi_prefilter_rows_avx2)(rows,
                                                                                        marks);
        return;
    }
#endif
    (void)simd, (void)rows;
    memset(marks->marks, SHOGI_NEEDS_FULL_CHECK, count);
}
