// The fewest decimal digits that stand for a float.
#ifndef SP_SHORTEST_H
#define SP_SHORTEST_H

#include "base/compat.h"

// Returns digits that, times ten to the `exponent`, read back as the positive, finite `number`. They may end in zeros,
// but without those no others are fewer, and no others as few are nearer.
uint64_t sp_shortest_digits(double number, int *exponent);

#endif
