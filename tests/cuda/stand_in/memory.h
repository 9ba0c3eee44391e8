/* Device memory: pages that are mapped only while the device works, so that host code which
 * touches them crashes. New memory and the gap after each allocation hold NaN; a write to a gap is
 * found when the allocation is freed, and under ASan any access is found at once. */
#pragma once

#include <cstddef>

namespace stand_in {

constexpr int POISON = 0xff; /* NaN as a float or bf16, and -1 as an index */

/* Device memory can be touched while one of these lives. */
struct DeviceAccess {
    DeviceAccess();
    ~DeviceAccess();
};

char *reserve_pages(size_t bytes);
/* Both abort if it isn't so. The bytes must lie in one allocation. */
void require_device(const void *address, size_t bytes);
void require_aligned(const void *address, size_t alignment);

} // namespace stand_in
