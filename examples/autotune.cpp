// An autotuner's first step: drop the tiles that cannot launch, all in one call.
//   c++ autotune.cpp $(pkg-config --cflags --libs gpuperf)
#include <gpuperf/gpuperf.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <vector>

int main()
{
    gpuperf_error error;
    gpuperf_device *opened = nullptr;
    if (gpuperf_device_open("rtx-4090", &opened, &error) != GPUPERF_OK) {
        std::cerr << error.message << '\n';
        return 1;
    }
    std::unique_ptr<gpuperf_device, decltype(&gpuperf_device_free)> gpu(opened, gpuperf_device_free);

    // Square FP16 tiles, 64 deep: each stage holds a tile of A and one of B.
    std::vector<int32_t> threads, shared_bytes;
    for (int32_t side : {64, 128, 256}) {
        for (int32_t stages : {2, 3, 4}) {
            threads.push_back(128);
            shared_bytes.push_back(stages * 2 * side * 64 * 2);
        }
    }
    std::vector<int32_t> blocks(threads.size());

    gpuperf_candidates candidates = GPUPERF_CANDIDATES_INIT;
    candidates.count = threads.size();
    candidates.threads = threads.data();
    candidates.dynamic_shared_bytes = shared_bytes.data();
    candidates.blocks_per_sm = blocks.data();
    if (gpuperf_occupancy_many(gpu.get(), nullptr, nullptr, &candidates, &error) != GPUPERF_OK) {
        std::cerr << error.message << '\n';
        return 1;
    }
    std::cout << std::count(blocks.begin(), blocks.end(), 0) << " of " << blocks.size() << " tiles cannot launch\n";
    return 0;
}
