// tuned: still one launch a step, but queued without waiting, and in a long run replayed from a graph that is built
// inside the timed region. The limit is the rate at which the device starts kernels.
#include "queue.cuh"

namespace {

constexpr unsigned threads = 256;
constexpr uint64_t graph_steps = 64, fewest_replays = 8; // fewer would not repay building the graph

template <typename T> struct particle_arrays {
    const T *start, *velocity, *dt;
    T *position;
    uint64_t n;

    explicit particle_arrays(const gs_piece *piece)
        : start(array_of<T>(piece, GS_PARTICLES_START)), velocity(array_of<T>(piece, GS_PARTICLES_VELOCITY)),
          dt(array_of<T>(piece, GS_PARTICLES_DT)), position(array_of<T>(piece, GS_PARTICLES_POSITION)),
          n(piece->problem->size[GS_PARTICLES_N]) {
    }
};

template <typename T> __global__ void particles_naive(particle_arrays<T> all, uint64_t step) {
    uint64_t particle = blockIdx.x * uint64_t{threads} + threadIdx.x;
    if (particle >= all.n)
        return;
    const T *before = step ? all.position : all.start;
    for (uint64_t i = 3 * particle; i < 3 * particle + 3; i++)
        all.position[i] = before[i] + all.dt[step] * all.velocity[i];
}

// A graph's arguments are fixed, so there the step's number comes from `*counted`; each launch leaves the next number
// in
// `*next`, which is the other of two places.
template <typename T>
__global__ void particles_tuned(particle_arrays<T> all, uint64_t step, const uint64_t *counted, uint64_t *next) {
    if (counted)
        step = *counted;
    uint64_t first = (blockIdx.x * uint64_t{threads} + threadIdx.x) * wide<T>::count;
    if (first == 0)
        *next = step + 1;
    const T *before = counted || step ? all.position : all.start;
    T dt = all.dt[step];
    if (first + wide<T>::count > 3 * all.n) {
        for (uint64_t i = first; i < 3 * all.n; i++)
            all.position[i] = before[i] + dt * all.velocity[i];
        return;
    }
    wide<T> moved = *reinterpret_cast<const wide<T> *>(before + first);
    wide<T> velocity = *reinterpret_cast<const wide<T> *>(all.velocity + first);
    for (unsigned i = 0; i < wide<T>::count; i++)
        moved.at[i] += dt * velocity.at[i];
    *reinterpret_cast<wide<T> *>(all.position + first) = moved;
}

template <typename T> bool launch_naive(const gs_piece *piece, gs_error *error) {
    particle_arrays<T> all(piece);
    for (uint64_t step = piece->begin; step < piece->end; step++) {
        particles_naive<<<blocks_for(all.n, threads), threads, 0, piece->queue->stream>>>(all, step);
        if (!launched(error) || !CUDA_CALL(cudaStreamSynchronize, piece->queue->stream))
            return false;
    }
    return true;
}

template <typename T> void queue_step(const gs_piece *piece, uint64_t step, bool counted) {
    particle_arrays<T> all(piece);
    auto *numbers = static_cast<uint64_t *>(piece->scratch);
    particles_tuned<<<blocks_for(3 * all.n, threads * wide<T>::count), threads, 0, piece->queue->stream>>>(
        all, step, counted ? numbers + step % 2 : nullptr, numbers + (step + 1) % 2);
}

template <typename T> bool replay_graph(const gs_piece *piece, uint64_t first, uint64_t replays, gs_error *error) {
    cudaStream_t stream = piece->queue->stream;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    if (!CUDA_CALL(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal))
        return false;
    for (uint64_t step = first; step < first + graph_steps; step++)
        queue_step<T>(piece, step, true);
    bool queued = CUDA_CALL(cudaStreamEndCapture, stream, &graph) && CUDA_CALL(cudaGraphInstantiate, &ready, graph, 0);
    for (uint64_t replay = 0; queued && replay < replays; replay++)
        queued = CUDA_CALL(cudaGraphLaunch, ready, stream);
    if (ready)
        cudaGraphExecDestroy(ready); // deferred until its launches have run
    if (graph)
        cudaGraphDestroy(graph);
    return queued;
}

template <typename T> bool prepare_tuned(gs_queue *queue, const gs_problem *, gs_plan *plan, gs_error *error) {
    plan->scratch_bytes = 2 * sizeof(uint64_t);
    return load_kernel(queue, particles_tuned<T>, threads, nullptr, error) && gs_take_path(plan, "queued launches");
}

template <typename T> bool launch_tuned(const gs_piece *piece, gs_error *error) {
    uint64_t steps = piece->end - piece->begin, replays = (steps - 1) / graph_steps;
    if (replays < fewest_replays)
        replays = 0;
    uint64_t first_replayed = piece->end - replays * graph_steps;
    for (uint64_t step = piece->begin; step < first_replayed; step++)
        queue_step<T>(piece, step, false);
    return launched(error) && (!replays || replay_graph<T>(piece, first_replayed, replays, error));
}

} // namespace

const gs_kernel particles_kernels[] = {
    {"particles", "naive", nullptr, LAUNCH(launch_naive)},
    {"particles", "tuned", PREPARE(prepare_tuned), LAUNCH(launch_tuned)},
    {},
};
