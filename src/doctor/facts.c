#include "src/doctor/facts.h"

const struct framework_info framework_table[FRAMEWORK_COUNT] = {
    [FRAMEWORK_TORCH] = {"torch", "PyTorch",
                         "pytorch.org/get-started gives the pip command for each CUDA version"},
    [FRAMEWORK_CUPY] = {"cupy", "CuPy",
                        "the packages are cupy-cuda12x and cupy-cuda13x; keep only one"},
    [FRAMEWORK_TENSORFLOW] = {"tensorflow", "TensorFlow",
                              "`pip install 'tensorflow[and-cuda]'` brings its CUDA libraries"},
    [FRAMEWORK_JAX] = {"jax", "JAX",
                       "`pip install 'jax[cuda12]'` or 'jax[cuda13]' brings its CUDA libraries"},
};
