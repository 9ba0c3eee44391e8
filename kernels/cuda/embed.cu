#include <algorithm>
#include <vector>

#include "kernels/cuda/entries.cuh"
#include "kernels/cuda/strips.cuh"

namespace {

/* The rows that share an id. Group g has rows[starts[g]] up to rows[starts[g + 1]]. */
struct Groups {
    const int32_t *ids, *starts, *rows;
};

struct HostGroups {
    std::vector<int32_t> ids, starts, rows;
    int longest;
};

template <class T> __global__ void sum_tables(Embed op) {
    Place place = own_place(op.rows, op.width);
    if (place.available <= 0)
        return;
    Chunk sum = {};
    unrolled<EMBED_MAX_TABLES>([&](int table) {
        if (table < op.table_count)
            sum = sum +
                  place.in_row(op.ids[table][place.row]).load<float>(op.tables[table], op.width);
    });
    place.store<T>(op.y, op.width, sum);
}

/* One block owns a group's strip of columns, so nothing else adds to it. */
template <class T> __global__ void sum_groups(EmbedGradients op, Groups groups) {
    int id = groups.ids[blockIdx.x], end = groups.starts[blockIdx.x + 1];
    Place target = own_place(1, op.width, 0).in_row(id);
    Chunk sum = {};
    for (int i = groups.starts[blockIdx.x] + threadIdx.y; i < end; i += blockDim.y)
        sum = sum + target.in_row(groups.rows[i]).load<T>(op.dy, op.width);
    sum = sum_down(sum);
    if (threadIdx.y != 0)
        return;
    target.store<float>(op.d_table, op.width, sum + target.load<float>(op.d_table, op.width));
    if (op.row_states && target.column == 0)
        op.row_states[id] = ROW_HAS_GRADIENT;
}

HostGroups group_rows(const int32_t *ids, int count) {
    std::vector<uint64_t> order;
    for (int row = 0; row < count; row++)
        if (ids[row] >= 0)
            order.push_back(static_cast<uint64_t>(ids[row]) << 32 | row);
    std::sort(order.begin(), order.end());
    HostGroups groups = {};
    for (uint64_t id_and_row : order) {
        auto row = static_cast<int32_t>(id_and_row & UINT32_MAX);
        if (groups.ids.empty() || groups.ids.back() != ids[row]) {
            groups.ids.push_back(ids[row]);
            groups.starts.push_back(groups.rows.size());
        }
        groups.rows.push_back(row);
        groups.longest =
            max(groups.longest, static_cast<int>(groups.rows.size()) - groups.starts.back());
    }
    groups.starts.push_back(groups.rows.size());
    return groups;
}

/* In one copy, since each costs about as much as a launch. */
const int32_t *upload_to_scratch(Device &device, const std::vector<int32_t> &values) {
    size_t bytes = values.size() * sizeof(int32_t);
    void *memory = device_scratch(device, bytes);
    cuda_upload(&device, memory, values.data(), bytes);
    return static_cast<const int32_t *>(memory);
}

/* A token type's group holds most of the batch, so long groups get narrow, deep blocks. */
Grid grid_for(const HostGroups &groups, int width) {
    int across = groups.longest > 1024 ? 4 : WARP;
    Grid grid = strips(1, width, across);
    grid.blocks.x = groups.ids.size();
    grid.shared_bytes = down_shared_bytes(grid.threads);
    return grid;
}

} // namespace

void cuda_embed(Kernels *kernels, const Embed *op) {
    Device &device = device_of(kernels);
    std::vector<int32_t> all_ids;
    for (int table = 0; table < op->table_count; table++)
        all_ids.insert(all_ids.end(), op->ids[table], op->ids[table] + op->rows);
    const int32_t *ids = upload_to_scratch(device, all_ids);
    Embed on_device = *op;
    for (int table = 0; ids && table < EMBED_MAX_TABLES; table++)
        on_device.ids[table] = table < op->table_count ? ids + table * op->rows : nullptr;
    launch(device, FOR_PRECISION(device, sum_tables), strips(op->rows, op->width), on_device);
}

void cuda_embed_backward(Kernels *kernels, const EmbedGradients *op) {
    Device &device = device_of(kernels);
    HostGroups groups = group_rows(op->ids, op->rows);
    std::vector<int32_t> joined = groups.ids;
    joined.insert(joined.end(), groups.starts.begin(), groups.starts.end());
    joined.insert(joined.end(), groups.rows.begin(), groups.rows.end());
    size_t count = groups.ids.size();
    const int32_t *ids = upload_to_scratch(device, joined);
    EmbedGradients on_device = *op;
    on_device.ids = nullptr;
    if (ids && count > 0)
        launch(device, FOR_PRECISION(device, sum_groups), grid_for(groups, op->width), on_device,
               Groups{ids, ids + count, ids + 2 * count + 1});
}
