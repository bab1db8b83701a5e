// How the names in checkpoints, journals and histories have changed from one format version to the next.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pl {

/// Of the checkpoints and study journals that this pliant writes.
constexpr int format_version = 4;

struct Migration {
    enum Kind {
        entry,     ///< Of a checkpoint. ENTRY:MEMBER is a member of its records.
        column,    ///< Of history.csv. One that is added or dropped needs no migration.
        scene_key, ///< The path in a line of a fingerprint. One that is added needs no migration.
    };

    int version; ///< The first that has the change.
    Kind kind;
    /// With no `from` it was added, and with no `to` it was dropped. One * stands for any text, the same in both.
    std::string_view from, to;
};

/// Those of every version, oldest first.
std::span<const Migration> all_migrations();

/// The changes since a file was stored.
class Migrations {
public:
    explicit Migrations(int stored_version, std::span<const Migration> all = all_migrations());

    /// Nothing if it has been dropped.
    std::optional<std::string> current_name(Migration::Kind kind, std::string stored_name) const;
    /// Whether an entry or a member, by its current name, is newer than the file.
    bool is_added(std::string name) const;

    int stored_version() const { return stored_version_; }

private:
    int stored_version_;
    std::vector<Migration> changes_;
};

} // namespace pl
