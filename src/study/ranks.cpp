#include "study/ranks.h"

#include "pliant/error.h"

#include <fmt/core.h>

#include <cstdlib>

#if PLIANT_MPI
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#endif

namespace pl::study {
namespace {

/// How many processes were started together with this one. Open MPI's mpirun sets the first name, MPICH's launcher the
/// second, and Slurm's srun the third, which the other two may run under.
long launched_processes() {
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        if (const char* value = std::getenv(name)) {
            return std::strtol(value, nullptr, 10);
        }
    }
    return 1;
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

/// Under the launcher of another MPI each process finds itself alone, and would do and write the whole study.
void require_matching_launcher() {
    int count = 0, length = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    if (count == 1 && launched_processes() > 1) {
        char library[MPI_MAX_LIBRARY_VERSION_STRING] = {};
        MPI_Get_library_version(library, &length);
        const std::string_view name(library);
        throw InputError("",
                         fmt::format("the launcher started {} processes, but MPI sees this one alone; use the mpirun "
                                     "of the MPI that pliant was built with ({}), or under Slurm, srun --mpi=pmix",
                                     launched_processes(), name.substr(0, name.find_first_of(",\n"))));
    }
}

} // namespace

Ranks::Ranks() {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0 && launched_processes() <= 1) {
        return;
    }
    if (started == 0) {
        static const Runtime runtime;
    }
    require_matching_launcher();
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

int Ranks::broadcast(int value) {
    if (count_ > 1) {
        MPI_Bcast(&value, 1, MPI_INT, 0, world_->all);
    }
    return value;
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
    if (launched_processes() > 1) {
        throw InputError(
            "", "this pliant was built without MPI; install libopenmpi-dev and build it again, or start one process");
    }
}

Ranks::~Ranks() = default;

int Ranks::broadcast(int value) {
    return value;
}

void Ranks::send(int /*to*/, const std::string& /*text*/) {
    throw std::logic_error("there is no other rank");
}

std::optional<Ranks::Message> Ranks::receive() {
    return {};
}

#endif

} // namespace pl::study
