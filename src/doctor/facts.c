#include "src/doctor/facts.h"

const struct framework_info framework_table[FRAMEWORK_COUNT] = {
    [FRAMEWORK_TORCH] = {.module = "torch",
                         .title = "PyTorch",
                         .installation =
                             "pytorch.org/get-started gives the pip command for each CUDA version"},
    [FRAMEWORK_CUPY] = {.module = "cupy",
                        .title = "CuPy",
                        .installation =
                            "the packages are cupy-cuda12x and cupy-cuda13x; keep only one"},
    [FRAMEWORK_TENSORFLOW] = {.module = "tensorflow",
                              .title = "TensorFlow",
                              .installation =
                                  "`pip install 'tensorflow[and-cuda]'` brings its CUDA libraries"},
    [FRAMEWORK_JAX] =
        {.module = "jax",
         .title = "JAX",
         .installation = "`pip install 'jax[cuda12]'` or 'jax[cuda13]' brings its CUDA libraries"},
};
