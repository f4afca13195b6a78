/* The binary editions of CIFAR-10 and CIFAR-100. */
#ifndef FORMATS_ARRAYS_CIFAR_CIFAR_H
#define FORMATS_ARRAYS_CIFAR_CIFAR_H

#include "formats/format.h"

extern const struct format cifar10_format, cifar100_format;

#endif
