// The folder that a job writes to.
#pragma once

#include <filesystem>

namespace pl {

/// Throws InputError unless it could be made and written to.
void check_folder(const std::filesystem::path& folder);

/// Makes the folder, and keeps other jobs out of it. The system lets go if the process dies.
class FolderLock {
public:
    /// Throws InputError if another has it.
    explicit FolderLock(const std::filesystem::path& folder);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock();

private:
    int descriptor_;
};

} // namespace pl
