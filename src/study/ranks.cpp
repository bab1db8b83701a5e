#include "study/ranks.h"

#include "pliant/error.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#if PLIANT_MPI
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#endif

namespace pl::study {
namespace {

/// Open MPI's mpirun sets the first, Slurm's srun the second, and MPICH's launcher the third.
bool launched_with_others() {
    return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "PMI_SIZE"},
                               [](const char* name) {
                                   const char* value = std::getenv(name);
                                   return value != nullptr && std::strtol(value, nullptr, 10) > 1;
                               });
}

} // namespace

#if PLIANT_MPI

/// A copy of the world, so that the program's own messages are left alone.
struct Ranks::World {
    MPI_Comm all = MPI_COMM_NULL;
};

namespace {

/// MPI can start only once, so it lasts until the program ends. Ending it waits for all ranks, so one that leaves a
/// study by an exception must not: the launcher then ends the others.
struct Runtime {
    Runtime() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    }
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    ~Runtime() {
        int ended = 0;
        MPI_Finalized(&ended);
        if (ended == 0 && !broken) {
            MPI_Finalize();
        }
    }

    static inline bool broken = false;
};

} // namespace

Ranks::Ranks() {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0 && !launched_with_others()) {
        return;
    }
    if (started == 0) {
        static const Runtime runtime;
    }
    world_ = std::make_unique<World>();
    MPI_Comm_dup(MPI_COMM_WORLD, &world_->all);
    MPI_Comm_rank(world_->all, &own_);
    MPI_Comm_size(world_->all, &count_);
    MPI_Comm here = MPI_COMM_NULL;
    MPI_Comm_split_type(world_->all, MPI_COMM_TYPE_SHARED, own_, MPI_INFO_NULL, &here);
    MPI_Comm_rank(here, &own_here_);
    MPI_Comm_size(here, &count_here_);
    MPI_Comm_free(&here);
}

Ranks::~Ranks() {
    if (std::uncaught_exceptions() > 0) {
        Runtime::broken = true;
    } else if (world_) {
        MPI_Comm_free(&world_->all);
    }
}

void Ranks::send(int to, const std::string& text) {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, 0, world_->all);
}

std::optional<Ranks::Message> Ranks::receive() {
    int waiting = 0, size = 0;
    MPI_Status status;
    if (count_ == 1 || MPI_Iprobe(MPI_ANY_SOURCE, 0, world_->all, &waiting, &status) != MPI_SUCCESS || waiting == 0) {
        return {};
    }
    MPI_Get_count(&status, MPI_CHAR, &size);
    Message message{status.MPI_SOURCE, std::string(size, '\0')};
    MPI_Recv(message.text.data(), size, MPI_CHAR, message.from, 0, world_->all, MPI_STATUS_IGNORE);
    return message;
}

#else

struct Ranks::World {};

Ranks::Ranks() {
    if (launched_with_others()) {
        throw InputError(
            "", "this pliant was built without MPI; install libopenmpi-dev and build it again, or start one process");
    }
}

Ranks::~Ranks() = default;

void Ranks::send(int /*to*/, const std::string& /*text*/) {
    throw std::logic_error("there is no other rank");
}

std::optional<Ranks::Message> Ranks::receive() {
    return {};
}

#endif

} // namespace pl::study
